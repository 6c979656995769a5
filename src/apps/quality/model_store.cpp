#include "apps/quality/model_store.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "apps/quality/feature.h"
#include "apps/quality/input/byte_stream.h"
#include "apps/quality/input/child_process.h"
#include "lockstep/models.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

constexpr std::string_view kUpstream =
    "https://raw.githubusercontent.com/Netflix/vmaf/f85a853692a8c730d0270cd733c8bb30b5b93b7c/model";
constexpr std::size_t kMaxFetchedBytes = std::size_t{16} << 20;

struct PublishedModel {
  std::string_view name;
  std::string_view upstream_folder;
  std::string_view sha256;
};

constexpr PublishedModel kPublished[] = {
    {"vmaf_v0.6.1", "", "5950d61fa1f861bd45d8149d80539ed9f3376cfc2495b8f0fa8e9f57cb131ee3"},
    {"vmaf_v0.6.1neg", "", "1fcda193aaa2a3136471b7516b3c5dc344546c05fcde2d58609f8c60a2387392"},
    {"vmaf_4k_v0.6.1", "", "73b187001309703c89d57cf58baab01660bd11e4ea6fac62bc064c5f5da6dac8"},
    {"vmaf_b_v0.6.3", "", "34f620dbaff662fe7d33dd80326553c2cc3910e4135349ba4c367171d3a3cfbd"},
    {"vmaf_v1.0.16_3d0h", "vmaf_v1.0.16/",
     "e4cf8c147e1368b35497d772920bc92f98c1ad7853c1033d8a836947f427140e"},
    {"vmaf_v1.0.16_5d0h", "vmaf_v1.0.16/",
     "64e12d9c1e4ed5d79da7fa515b82fac7247a9e2ccc91e0ebce31d05489500385"},
    {"vmaf_v1.0.16_1d5h_2160", "vmaf_v1.0.16/",
     "634d36e0502cb797384726cdd1a106a2c207827595a9e4958d3dae1bd517b139"},
    {"vmaf_v1.0.16_3d0h_2160", "vmaf_v1.0.16/",
     "77f552fd8d5b6c6a2166bfc4470c9368ec68d2425ed40f1cc235b0cc500f33c2"},
    {"vmaf_v1.0.16_hfr_3d0h", "vmaf_v1.0.16_hfr/",
     "dcfdfab1c00685c1e5f75b6f1078bb4a44c722654e4de090fa5c66784c75241b"},
    {"vmaf_v1.0.16_hfr_5d0h", "vmaf_v1.0.16_hfr/",
     "590f612c87df94badca58e563b318fa9958eac631ab8aadd73bff8cc1adfc515"},
    {"vmaf_v1.0.16_hfr_1d5h_2160", "vmaf_v1.0.16_hfr/",
     "0371db55d3de81a760125f6d65eb4386f1d38af6cf1d00c2f48158e3596246d4"},
    {"vmaf_v1.0.16_hfr_3d0h_2160", "vmaf_v1.0.16_hfr/",
     "1bc502f00aeee11433e2d09468186bbf1bbce56ee650c9bade06c7435ebdd4db"},
};

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Empty if the user has no home.
std::string data_folder() {
  if (environment("XDG_DATA_HOME").starts_with('/')) {
    return fmt::format("{}/lockstep/models", environment("XDG_DATA_HOME"));
  }
  if (environment("HOME").empty()) return {};
  return fmt::format("{}/.local/share/lockstep/models", environment("HOME"));
}

std::vector<std::string> model_folders() {
  std::vector<std::string> folders;
  for (const std::string_view folder : split(environment("LOCKSTEP_MODEL_PATH"), ':')) {
    folders.emplace_back(folder);
  }
  folders.push_back(data_folder());
  std::erase(folders, "");
  return folders;
}

const PublishedModel* find_published(std::string_view name) {
  const auto* found = std::ranges::find(kPublished, name, &PublishedModel::name);
  return found == std::end(kPublished) ? nullptr : found;
}

std::string read_small_file(const std::string& path) {
  return std::string(ByteStream(path).peek(kMaxFetchedBytes));
}

bool is_published(const PublishedModel& model, std::string_view bytes) {
  return run_program({"sha256sum"}, bytes).starts_with(model.sha256);
}

bool holds(const std::string& path, const PublishedModel& model) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0 &&
         is_published(model, read_small_file(path));
}

std::string fetch_one(const std::string& address) {
  if (address.find("://") == std::string::npos) return read_small_file(address);
  return run_program({"curl", "--fail", "--silent", "--show-error", "--location", "--globoff",
                      "--connect-timeout", "20", "--max-time", "300", "--max-filesize",
                      std::to_string(kMaxFetchedBytes), "--url", address});
}

std::string fetch(const PublishedModel& model, std::string_view source) {
  while (source.ends_with('/')) source.remove_suffix(1);
  std::vector<std::string_view> folders = {model.upstream_folder};
  if (!model.upstream_folder.empty() && source != kUpstream) folders.emplace_back();
  std::string cause;
  for (const std::string_view folder : folders) {
    const std::string address = fmt::format("{}/{}{}.json", source, folder, model.name);
    try {
      std::string bytes = fetch_one(address);
      if (is_published(model, bytes)) return bytes;
      cause = address + " has the wrong SHA-256";
    } catch (const Error& error) {
      if (!cause.ends_with("SHA-256")) cause = error.what();
    }
  }
  throw_error(ErrorKind::Io,
              "cannot get {}.json from {}: {}; nothing was installed, so try again or use another "
              "source (--from)",
              model.name, source, cause);
}

[[noreturn]] void throw_unwritable(const std::string& path, const std::string& cause) {
  throw_error(ErrorKind::Io, "cannot write {}: {}; choose another folder (--to)", path, cause);
}

void write_whole(const std::string& path, std::string_view bytes) {
  std::string temporary = path + ".XXXXXX";
  const runtime::Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file.number() < 0) throw_unwritable(path, runtime::describe_errno(errno));
  errno = ENOSPC;  // For a short write, which sets none.
  if (write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
      fchmod(file.number(), 0644) == 0 && fsync(file.number()) == 0 &&
      rename(temporary.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = runtime::describe_errno(errno);
  unlink(temporary.c_str());
  throw_unwritable(path, cause);
}

std::vector<const PublishedModel*> chosen_models(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (find_published(name) != nullptr) continue;
    throw_error(ErrorKind::InvalidArgument,
                "there is no model '{}' to install; 'lockstep models list' names them", name);
  }
  std::vector<const PublishedModel*> chosen;
  for (const PublishedModel& model : kPublished) {
    if (names.empty() || std::ranges::count(names, model.name) != 0) chosen.push_back(&model);
  }
  return chosen;
}

}  // namespace

std::optional<std::string> find_version(std::string_view version) {
  for (const std::string& folder : model_folders()) {
    std::string path = fmt::format("{}/{}.json", folder, version);
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

void throw_missing_version(std::string_view version) {
  throw_error(ErrorKind::Io,
              "the model {}.json is not in {}; {}, or add its folder to LOCKSTEP_MODEL_PATH",
              version, fmt::join(model_folders(), " or "),
              find_published(version) != nullptr
                  ? fmt::format("run 'lockstep models install {}'", version)
                  : "see 'lockstep models list' for those that 'lockstep models install' fetches");
}

}  // namespace quality

std::vector<ModelListing> list_models() {
  std::vector<ModelListing> listings;
  for (const auto& model : quality::kPublished) {
    const std::string file = quality::find_version(model.name).value_or("");
    listings.push_back({std::string(model.name), file, quality::holds(file, model)});
  }
  return listings;
}

std::vector<ModelListing> install_models(const std::vector<std::string>& names,
                                         const InstallOptions& options) {
  using namespace quality;
  const std::string folder = options.folder.empty() ? data_folder() : options.folder;
  if (folder.empty()) throw_unwritable("to the data folder", "HOME is not set");
  std::vector<ModelListing> listings;
  std::vector<std::pair<std::string, std::string>> fetched;
  for (const PublishedModel* model : chosen_models(names)) {
    const std::string path = fmt::format("{}/{}.json", folder, model->name);
    listings.push_back({std::string(model->name), path, true});
    if (holds(path, *model)) continue;
    fetched.emplace_back(path, fetch(*model, options.source.empty() ? kUpstream : options.source));
  }
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw_unwritable(folder, failure.message());
  for (const auto& [path, bytes] : fetched) write_whole(path, bytes);
  return listings;
}

}  // namespace lockstep
