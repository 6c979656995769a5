#pragma once

#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "apps/quality/input/byte_stream.h"
#include "apps/quality/input/child_process.h"
#include "apps/quality/input/ffmpeg_log.h"

namespace lockstep::quality {

// What a thread copies to ffmpeg's standard input.
class Feed {
 public:
  virtual ~Feed() = default;
  // Empty at the end.
  virtual std::span<const std::uint8_t> next() = 0;
  virtual void cancel() const = 0;
};

// An ffmpeg child that writes frames to a pipe. It is killed if it is dropped while running.
class FfmpegProcess {
 public:
  // `input` becomes its standard input. `name` is the clip's, for errors.
  FfmpegProcess(std::string name, const Arguments& arguments, int input);
  FfmpegProcess(std::string name, const Arguments& arguments, std::unique_ptr<Feed> feed);
  FfmpegProcess(const FfmpegProcess&) = delete;
  FfmpegProcess& operator=(const FfmpegProcess&) = delete;
  ~FfmpegProcess();

  // Call it once. The stream must not be read once the process is dropped.
  ByteStream take_output();
  // It covers at least the output that has been read.
  FfmpegLog& log();

  // Reads from `frames`, which was opened on the output. At the end, throws if ffmpeg failed.
  bool read_frame(Clip& frames, std::span<std::uint8_t> start);
  // Call it once the output has ended. Throws if ffmpeg or its feed failed.
  void finish();
  void stop();

 private:
  void start(const Arguments& arguments, int input);
  void stop_feeding();
  bool drain_messages();
  [[noreturn]] void throw_undecodable(const std::string& cause) const;

  std::string name_;
  runtime::Descriptor output_;
  runtime::Descriptor messages_;
  FfmpegLog log_;
  std::optional<ChildProcess> child_;
  std::unique_ptr<Feed> feed_;
  std::exception_ptr feed_failure_;
  std::thread feeder_;
};

// The arguments that name the file at `path`, which must also be the program's standard input.
Arguments file_input(const std::string& path);

}  // namespace lockstep::quality
