#include "runtime/choice/tuning_cache.h"

#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "runtime/cache_folder.h"
#include "runtime/errors.h"

namespace lockstep {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedVariant, name, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedSize, items, chosen, variants, cpu_seconds,
                                   one_thread_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TunedOperation, name, sizes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, device, description, software, threads, open_seconds,
                                   submit_seconds, upload_bytes_per_second,
                                   download_bytes_per_second, copy_bytes_per_second, operations,
                                   file)

std::string Tuning::json() const {
  nlohmann::json document = *this;
  for (nlohmann::json& operation : document["operations"]) {
    const nlohmann::json largest = operation["sizes"].back();
    operation["chosen"] = largest["chosen"];
    operation["variants"] = largest["variants"];
  }
  return document.dump(2, ' ', true, nlohmann::json::error_handler_t::replace);
}

namespace runtime {
namespace {

// Twenty times a real one.
constexpr std::uintmax_t kMaxTuningBytes = 256 << 10;

std::string tuning_prefix() { return fmt::format("tuning-{}-", kBuildDigest); }

std::string device_key(std::string_view name, std::string_view description) {
  return fmt::format("{} {}", name.substr(0, name.find(':')), description);
}

// So that estimates need no checks of their own. `winners_of` throws on an unknown name.
bool is_complete(const Tuning& tuning) {
  const auto is_timed = [](const TimedSize& size) {
    return size.items != 0 && size.cpu_seconds > 0 && size.one_thread_seconds > 0 &&
           std::ranges::count(size.variants, size.chosen, &TimedVariant::name) == 1;
  };
  const auto is_tuned = [&](const TunedOperation& operation, std::string_view name) {
    return operation.name == name && !operation.sizes.empty() &&
           std::ranges::all_of(operation.sizes, is_timed);
  };
  return tuning.threads != 0 && tuning.upload_bytes_per_second > 0 &&
         tuning.download_bytes_per_second > 0 &&
         std::ranges::equal(tuning.operations, kOperationNames, is_tuned) &&
         !winners_of(tuning).empty();
}

void add_if_sound(const std::filesystem::path& file, std::vector<Tuning>& tunings) {
  try {
    // This also throws for a pipe, which could block for ever.
    if (std::filesystem::file_size(file) > kMaxTuningBytes) return;
    auto tuning = nlohmann::json::parse(std::ifstream(file)).get<Tuning>();
    if (is_complete(tuning)) tunings.push_back(std::move(tuning));
  } catch (const std::exception&) {
    // Only speed depends on it.
  }
}

}  // namespace

std::string store_tuning(const Tuning& tuning) {
  if (cache_folder().empty()) throw Error(ErrorKind::Io, "neither XDG_CACHE_HOME nor HOME is set");
  make_cache_folder();
  const std::size_t key = std::hash<std::string>()(device_key(tuning.device, tuning.description));
  std::string file = cache_folder() / fmt::format("{}{:016x}.json", tuning_prefix(), key);
  const std::string part = fmt::format("{}.{}.part", file, getpid());

  std::ofstream stream(part);
  stream << tuning.json() << '\n';
  stream.close();
  if (!stream || std::rename(part.c_str(), file.c_str()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    unlink(part.c_str());
    throw_error(ErrorKind::Io, "cannot write {}: {}", file, cause);
  }
  return file;
}

std::vector<Tuning> stored_tunings() {
  std::vector<Tuning> tunings;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator entry(cache_folder(), unreadable), end; entry != end;
       entry.increment(unreadable)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(tuning_prefix()) && name.ends_with(".json")) {
      add_if_sound(entry->path(), tunings);
    }
  }
  return tunings;
}

bool is_for(const Tuning& tuning, const DeviceInfo& device) {
  return device_key(tuning.device, tuning.description) ==
         device_key(device.name, device.description);
}

std::vector<Winner> winners_of(const Tuning& tuning) {
  std::vector<Winner> winners;
  for (const TunedOperation& operation : tuning.operations) {
    for (const TimedSize& size : operation.sizes) {
      winners.push_back({variant_named(operation.name, size.chosen), size.items});
    }
  }
  return winners;
}

}  // namespace runtime
}  // namespace lockstep
