#pragma once

#include <memory>
#include <string>

#include "apps/quality/input/clip.h"

namespace lockstep::quality {

// A clip that the user named, which can be read more than once unless it is a pipe.
class Source {
 public:
  // With `keeps_pipe`, a pipe is first copied to a temporary file, so that it can be too.
  Source(std::string path, const ReadOptions& options, bool keeps_pipe);

  const std::string& path() const { return path_; }
  // As it is stored.
  const ClipInfo& info() const { return info_; }
  // Zero for a pipe.
  std::uint64_t bytes() const { return bytes_; }
  // Without its other streams.
  std::uint64_t video_bytes();

  // From its first frame. Drop the clip before calling this again.
  std::unique_ptr<Clip> open(const Conversion& conversion);

 private:
  ByteStream reopen();
  std::string path_for_ffmpeg() const;

  std::string path_;
  ReadOptions options_;
  runtime::Descriptor file_;  // None for a pipe.
  bool is_copy_ = false;
  off_t start_ = 0;
  std::uint64_t bytes_ = 0;
  std::string name_;
  ClipInfo info_;
  std::unique_ptr<Clip> unread_;
};

// Whether opening it again would give the same bytes.
bool is_regular_file(const std::string& path);

}  // namespace lockstep::quality
