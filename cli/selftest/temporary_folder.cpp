#include "selftest/temporary_folder.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "lockstep/error.h"

namespace lockstep::cli::selftest {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_unwritable(const std::error_code& cause) {
  throw Error(Error::Kind::Io, "cannot write temporary files (" + cause.message() +
                                   "); set TMPDIR to a folder with room for them");
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code error;
    fs::path parent = fs::temp_directory_path(error);
    // An index stores paths in this form.
    if (!error) parent = fs::canonical(parent, error);
    if (error) throw_unwritable(error);
    path_ = parent / "lockstep-selftest-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) throw_unwritable({errno, std::generic_category()});
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

void with_temporary_folder(const std::function<void(const std::string& folder)>& use) {
  const TemporaryFolder folder;
  try {
    use(folder.path());
  } catch (const std::exception& error) {
    throw Error(Error::Kind::Io, without_folder(error.what(), folder.path()));
  }
}

void write_file(const std::string& path, const std::string& contents) {
  std::error_code error;
  fs::create_directories(fs::path(path).parent_path(), error);
  if (error) throw_unwritable(error);
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents << std::flush)) throw_unwritable({errno, std::generic_category()});
}

std::string without_folder(std::string text, const std::string& folder) {
  const std::string stand_in = "<folder>";
  for (std::size_t at = 0; (at = text.find(folder, at)) != std::string::npos;) {
    text.replace(at, folder.size(), stand_in);
    at += stand_in.size();
  }
  return text;
}

}  // namespace lockstep::cli::selftest
