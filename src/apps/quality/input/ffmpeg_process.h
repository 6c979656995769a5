#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "apps/quality/input/byte_stream.h"

namespace lockstep::quality {

// An ffmpeg child, started without a shell. It is killed if it is dropped while running.
class FfmpegProcess {
 public:
  // `input` becomes its standard input. `name` is the clip's, for errors.
  FfmpegProcess(std::string name, const std::vector<std::string>& arguments, int input);
  FfmpegProcess(const FfmpegProcess&) = delete;
  FfmpegProcess& operator=(const FfmpegProcess&) = delete;
  ~FfmpegProcess();

  // Call it once.
  ByteStream take_output();
  // Waits for its end, and throws if it failed.
  void finish();

  // From its log so far; empty or zero if it has none.
  std::string first_error() const;
  double input_seconds() const;

 private:
  std::string rest_of_line_after(std::initializer_list<std::string_view> marks) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> log_;
  runtime::Descriptor output_;
  pid_t id_ = 0;
};

}  // namespace lockstep::quality
