#include "common/text_input.h"

#include <atomic>
#include <csignal>

#include <unistd.h>

#include "common/command.h"
#include "common/quoting.h"

namespace lockstep::cli {
namespace {

// Made beforehand, since a signal handler cannot format.
std::string lost_mapping_message;

void report_lost_mapping(int /*signal*/) {
  static std::atomic<bool> reported = false;
  while (reported.exchange(true)) pause();  // Another thread is already ending the process.
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, lost_mapping_message.data(), lost_mapping_message.size());
  _exit(static_cast<int>(Exit::Failure));
}

}  // namespace

void report_if_mapping_is_lost(const std::string& name) {
  lost_mapping_message =
      "lockstep: " + escape_controls(name) + ": it shrank or failed while being read; try again\n";
  std::signal(SIGBUS, report_lost_mapping);
}

TextInput open_text(const std::string& name, FileAccess access) {
  const std::string shown = name == "-" ? "standard input" : name;
  if (access == FileAccess::Map) report_if_mapping_is_lost(shown);
  return name == "-" ? TextInput::descriptor(STDIN_FILENO, shown, access)
                     : TextInput::file(name, access);
}

}  // namespace lockstep::cli
