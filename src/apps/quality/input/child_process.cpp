#include "apps/quality/input/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "apps/quality/input/byte_stream.h"
#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::quality {
namespace {

std::string contents_of(runtime::Descriptor file) {
  lseek(file.number(), 0, SEEK_SET);
  ByteStream stream(std::move(file), "a temporary file");
  return std::string(stream.peek(stream.bytes_left().value_or(0)));
}

}  // namespace

ChildProcess::ChildProcess(const Arguments& words, int input, int output, int errors) {
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  // ffmpeg's messages are parsed, so they must not be coloured.
  std::vector<const char*> variables = {"AV_LOG_FORCE_NOCOLOR=1"};
  for (char** variable = runtime::os::environment(); *variable != nullptr; ++variable) {
    variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  const int failure =
      posix_spawnp(&id_, words.at(0).c_str(), &actions, nullptr,
                   const_cast<char**>(pointers.data()), const_cast<char**>(variables.data()));
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw_error(ErrorKind::Io, "this needs {}, which cannot be run ({}); install it", words[0],
                runtime::describe_errno(failure));
  }
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::string ChildProcess::wait() {
  // It stays zero if the program has the system reap its children, so that the status is lost.
  int status = 0;
  while (id_ != 0 && waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
  id_ = 0;
  if (status == 0) return {};
  if (WIFSIGNALED(status)) return fmt::format("it was ended by signal {}", WTERMSIG(status));
  return fmt::format("it exited with status {}", WEXITSTATUS(status));
}

runtime::Descriptor temporary_file() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder + "/lockstep-XXXXXX";
  runtime::Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.number() < 0) {
    throw_error(ErrorKind::Io, "cannot make a temporary file in {}: {}; set TMPDIR", folder,
                runtime::describe_errno(errno));
  }
  unlink(path.c_str());
  return file;
}

void append(const runtime::Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      throw_error(ErrorKind::Io, "cannot write a temporary file: {}",
                  runtime::describe_errno(errno));
    }
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::string run_program(const Arguments& words, int input) {
  runtime::Descriptor output = temporary_file();
  runtime::Descriptor errors = temporary_file();
  const std::string failure = ChildProcess(words, input, output.number(), errors.number()).wait();
  if (failure.empty()) return contents_of(std::move(output));
  const std::string said = contents_of(std::move(errors));
  throw_error(ErrorKind::Io, "{} failed ({:.200})", words.at(0),
              said.empty() ? failure : said.substr(0, said.find('\n')));
}

std::string run_program(const Arguments& words, std::string_view input) {
  const runtime::Descriptor file = temporary_file();
  append(file, input);
  lseek(file.number(), 0, SEEK_SET);
  return run_program(words, file.number());
}

}  // namespace lockstep::quality
