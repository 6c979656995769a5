#include "common/output.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "common/quoting.h"
#include "lockstep/error.h"
#include "runtime/cpu/pipe_writer.h"

namespace lockstep::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kWipeLine = "\r\033[K";

std::atomic<bool> progress_is_shown = false;

// Returns zero, or the errno of the failure.
int write_all(int descriptor, std::string_view bytes) {
  static runtime::PipeWriter output(STDOUT_FILENO);
  while (!bytes.empty()) {
    const ssize_t written = descriptor == STDOUT_FILENO
                                ? output.write(bytes)
                                : write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void wipe_progress() {
  if (progress_is_shown.exchange(false)) write_all(STDERR_FILENO, kWipeLine);
}

}  // namespace

bool output_is_terminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  return is_terminal;
}

void write_output(std::string_view bytes) {
  if (output_is_terminal()) wipe_progress();
  const int failure = write_all(STDOUT_FILENO, bytes);
  if (failure == EPIPE) throw OutputClosed();
  if (failure != 0) {
    throw Error(Error::Kind::Io, "standard output: " + std::generic_category().message(failure) +
                                     "; the results are incomplete, so send them elsewhere");
  }
}

void report_line(std::string_view line) {
  wipe_progress();
  write_all(STDERR_FILENO, escape_controls(line) + "\n");
}

void report_warning(std::string_view message) {
  report_line("lockstep: warning: " + std::string(message));
}

void report_error(std::string_view message) { report_line("lockstep: " + std::string(message)); }

Progress::Progress()
    : enabled_(isatty(STDERR_FILENO) != 0), next_draw_(std::chrono::steady_clock::now() + 1s) {}

Progress::~Progress() { wipe_progress(); }

void Progress::draw(const std::string& status) {
  next_draw_ = std::chrono::steady_clock::now() + 100ms;
  progress_is_shown = true;
  write_all(STDERR_FILENO, std::string(kWipeLine) + status);
}

}  // namespace lockstep::cli
