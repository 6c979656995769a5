#include "apps/quality/input/ffmpeg_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::quality {
namespace {

// Zero also if the program has the system reap its children, so that the status is lost.
int wait_for(pid_t id) {
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

}  // namespace

FfmpegProcess::FfmpegProcess(std::string name, const std::vector<std::string>& arguments, int input)
    : name_(std::move(name)), log_(std::tmpfile(), std::fclose) {
  if (!log_) {
    throw_error(ErrorKind::Io, "{}: cannot make a temporary file for ffmpeg's messages: {}", name_,
                runtime::describe_errno(errno));
  }
  fcntl(fileno(log_.get()), F_SETFD, FD_CLOEXEC);
  // -xerror, because a decoder that goes on past damage drops frames.
  std::vector<const char*> words = {"ffmpeg",  "-nostdin",  "-hide_banner", "-nostats",
                                    "-xerror", "-loglevel", "level+info"};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);

  Pipe frames;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, frames.writing.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(log_.get()), STDERR_FILENO);
  const int failure = posix_spawnp(&id_, words[0], &actions, nullptr,
                                   const_cast<char**>(words.data()), runtime::os::environment());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw_error(ErrorKind::Io,
                "{}: this clip needs ffmpeg, which cannot be run ({}); install it, or give two Y4M "
                "clips of one format",
                name_, runtime::describe_errno(failure));
  }
  output_ = std::move(frames.reading);
}

FfmpegProcess::~FfmpegProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  wait_for(id_);
}

ByteStream FfmpegProcess::take_output() { return {std::move(output_), name_}; }

void FfmpegProcess::finish() {
  if (id_ == 0) return;
  const int status = wait_for(std::exchange(id_, 0));
  if (status == 0) return;
  std::string cause = first_error();
  if (WIFSIGNALED(status)) cause = fmt::format("it was ended by signal {}", WTERMSIG(status));
  if (cause.empty()) cause = fmt::format("it exited with status {}", WEXITSTATUS(status));
  throw_error(ErrorKind::InvalidArgument,
              "{}: ffmpeg cannot decode it ({}); give a whole video or image (MP4 as a file, not a "
              "pipe), or for raw YUV give -w, -h, -p and -b",
              name_, cause);
}

std::string FfmpegProcess::rest_of_line_after(std::initializer_list<std::string_view> marks) const {
  std::string log(std::size_t{1} << 20, '\0');
  log.resize(std::max<ssize_t>(0, pread(fileno(log_.get()), log.data(), log.size(), 0)));
  std::size_t start = std::string::npos;
  for (const std::string_view mark : marks) {
    const std::size_t found = log.find(mark);
    if (found != std::string::npos) start = std::min(start, found + mark.size());
  }
  if (start == std::string::npos) return {};
  return log.substr(start, std::min<std::size_t>(log.find('\n', start) - start, 200));
}

std::string FfmpegProcess::first_error() const {
  return rest_of_line_after({"[error] ", "[fatal] "});
}

double FfmpegProcess::input_seconds() const {
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  unsigned hundredths = 0;
  const std::string time = rest_of_line_after({"[info]   Duration: "});
  if (std::sscanf(time.c_str(), "%4u:%2u:%2u.%2u", &hours, &minutes, &seconds, &hundredths) != 4) {
    return 0;
  }
  return hours * 3600.0 + minutes * 60.0 + seconds + hundredths / 100.0;
}

}  // namespace lockstep::quality
