// Other programs, started without a shell.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "runtime/cpu/descriptor.h"

namespace lockstep::quality {

using Arguments = std::vector<std::string>;

// It is killed if it is dropped while running.
class ChildProcess {
 public:
  // The descriptors become its standard streams. Throws `Io` if it cannot start.
  ChildProcess(const Arguments& words, int input, int output, int errors);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Says how it failed, or nothing. A second call says nothing.
  std::string wait();

 private:
  pid_t id_ = 0;
};

// It has no name, so it leaves nothing behind.
runtime::Descriptor temporary_file();
void append(const runtime::Descriptor& file, std::string_view bytes);

// Returns its standard output. Throws `Io`, with its first complaint, if it fails.
std::string run_program(const Arguments& words, int input);
std::string run_program(const Arguments& words, std::string_view input = {});

}  // namespace lockstep::quality
