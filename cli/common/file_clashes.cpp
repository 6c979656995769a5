#include "common/file_clashes.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "common/binary_file.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

struct FileKey {
  dev_t device;
  ino_t inode;
  std::string new_name = {};  // For a file yet to be made, whose folder the numbers then identify.

  bool operator==(const FileKey&) const = default;
};

// Nothing for a terminal, a socket or /dev/null, where a write destroys nothing and is not read
// back. Nothing either for a bad name, which whoever opens it will report.
std::optional<FileKey> key_of_existing(const std::string& name, int standard_stream) {
  struct stat status {};
  if ((name == "-" ? fstat(standard_stream, &status) : stat(name.c_str(), &status)) != 0) return {};
  if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode) && !S_ISFIFO(status.st_mode)) return {};
  return FileKey{status.st_dev, status.st_ino};
}

std::optional<FileKey> key_of_output(const std::string& name) {
  const bool is_new =
      !name.empty() && name != "-" && access(name.c_str(), F_OK) != 0 && errno == ENOENT;
  if (!is_new) return key_of_existing(name, STDOUT_FILENO);
  const std::filesystem::path target = link_target(name);
  struct stat folder {};
  if (stat((target.parent_path() / ".").c_str(), &folder) != 0) return {};
  return FileKey{folder.st_dev, folder.st_ino, target.filename()};
}

}  // namespace

void refuse_file_clashes(const std::vector<std::string>& inputs,
                         const std::vector<std::string>& outputs) {
  const auto shown = [](const std::string& output) {
    return output == "-" ? "standard output" : output;
  };
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const std::optional<FileKey> key = key_of_output(*output);
    if (!key) continue;
    for (const std::string& input : inputs) {
      if (key_of_existing(input, STDIN_FILENO) != key) continue;
      const std::string alias = input == "-"       ? " (standard input)"
                                : input != *output ? fmt::format(" ({})", input)
                                                   : "";
      throw Error(
          Error::Kind::InvalidArgument,
          fmt::format("{} is also an input{}; write to another file", shown(*output), alias));
    }
    for (auto earlier = outputs.begin(); earlier != output; ++earlier) {
      if (key_of_output(*earlier) != key) continue;
      throw Error(Error::Kind::InvalidArgument,
                  fmt::format("{} and {} are the same file; the results need separate files",
                              shown(*earlier), shown(*output)));
    }
  }
}

}  // namespace lockstep::cli
