#include <algorithm>
#include <chrono>
#include <csignal>
#include <limits>
#include <new>

#include "common/command_line.h"
#include "common/json_reports.h"
#include "common/output.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

Device open_device(const Invocation& invocation) {
  const auto threads = static_cast<unsigned>(std::min<std::uint64_t>(
      invocation.threads.value_or(0), std::numeric_limits<unsigned>::max()));
  try {
    return Device::open(invocation.command->needs_named_device ? invocation.device : "cpu",
                        {.threads = threads, .on_warning = report_warning});
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::InvalidArgument) throw;
    throw Error(error.kind(),
                std::string(error.what()) + " ('lockstep devices' lists the choices)");
  }
}

Exit run(int argc, const char* const* argv) {
  const auto start = std::chrono::steady_clock::now();
  const std::vector<Command> commands = all_commands();
  const std::optional<Invocation> invocation = parse_command_line(commands, argc, argv);
  if (!invocation) return Exit::Success;

  const Device device = open_device(*invocation);
  const Exit status = invocation->command->run(device);
  if (invocation->stats) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    report_line(stats_as_json(device, elapsed.count()));
  }
  return status;
}

}  // namespace

std::vector<Command> all_commands() {
  return {completions_command(), devices_command(), find_command(),    index_command(),
          manual_command(),      models_command(),  quality_command(), rollout_command(),
          selftest_command(),    sort_command(),    tune_command(),    uniq_command()};
}

}  // namespace lockstep::cli

int main(int argc, char** argv) {
  using lockstep::cli::Exit;
  // A closed pipe then shows as a failed write, whatever the parent did with the signal.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return static_cast<int>(lockstep::cli::run(argc, argv));
  } catch (const lockstep::cli::OutputClosed&) {
    return static_cast<int>(Exit::Success);
  } catch (const std::bad_alloc&) {
    lockstep::cli::report_error("out of memory; free some, or split the input");
  } catch (const std::exception& error) {
    lockstep::cli::report_error(error.what());
  }
  return static_cast<int>(Exit::Failure);
}
