#include <fmt/format.h>
#include <sys/utsname.h>

#include "common/command.h"
#include "common/device_table.h"
#include "common/output.h"
#include "common/quoting.h"
#include "lockstep/error.h"
#include "selftest/selftest.h"

namespace lockstep::cli {
namespace {

using selftest::Subject;

// Without the machine's own name, since the report is pasted in public.
std::string system_name() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {}, {}", system.sysname, system.release, system.machine);
}

// With two numbers of threads, which must not matter.
std::vector<Subject> cpu_subjects(const Device& chosen) {
  const unsigned threads = chosen.threads();
  const unsigned other_threads = threads == 1 ? 3 : 1;
  return {{fmt::format("cpu x{}", threads),
           chosen.name() == "cpu" ? chosen : Device::open("cpu", {.threads = threads})},
          {fmt::format("cpu x{}", other_threads), Device::open("cpu", {.threads = other_threads})}};
}

// Returns a line for each GPU that has all that Lockstep needs, and still does not work.
std::vector<std::string> add_every_gpu(std::span<const DeviceInfo> devices, unsigned threads,
                                       std::vector<Subject>& subjects) {
  std::vector<std::string> failures;
  for (const DeviceInfo& device : devices) {
    if (device.faulty) failures.push_back(device.name + ": " + device.problem);
    if (device.name == "cpu" || !device.problem.empty()) continue;
    try {
      subjects.push_back({device.name, Device::open(device.name, {.threads = threads})});
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  return failures;
}

Exit run_selftest(const Device& chosen) {
  write_output(fmt::format("Lockstep {} self-test\nBuild     {}\nSystem    {}\n\n",
                           LOCKSTEP_VERSION, LOCKSTEP_BUILD, system_name()));
  const std::vector<DeviceInfo> devices = Device::list();
  write_output(device_table(devices) + "\n");

  std::vector<Subject> subjects = cpu_subjects(chosen);
  std::vector<std::string> failures;
  if (chosen.name() == "auto") {
    failures = add_every_gpu(devices, chosen.threads(), subjects);
  } else if (chosen.name() != "cpu") {
    subjects.push_back({chosen.name(), chosen});
  }
  const std::vector<selftest::Check> checks = selftest::all_checks();
  for (std::string& failure : run_checks(checks, subjects, write_output)) {
    failures.push_back(std::move(failure));
  }

  if (failures.empty()) {
    write_output(fmt::format("\nPassed: all {} checks, in every column.\n", checks.size()));
    return Exit::Success;
  }
  write_output(fmt::format("\nFailed: {}.\n", failures.size()));
  for (const std::string& failure : failures) write_output(escape_controls(failure) + "\n");
  report_error("the self-test failed; paste all that it printed into a bug report");
  return Exit::Failure;
}

}  // namespace

Command selftest_command() {
  return {.name = "selftest",
          .help = "Check every operation on every device, or on --device, and print a report",
          .options = {},
          .run = run_selftest,
          .examples = {"lockstep selftest > report.txt"}};
}

}  // namespace lockstep::cli
