#pragma once

#include <fmt/core.h>

#include <string>

#include "lockstep/lines.h"
#include "output.h"

namespace lockstep::cli {

// "-" is standard input. If a mapped file shrinks under the reader, the command ends with an error.
TextInput open_text(const std::string& name, FileAccess access);

// Counts what a stream of results stands for, and shows that while the work takes long.
class LineProgress {
 public:
  explicit LineProgress(const char* noun) : noun_(noun) {}

  void add(const Lines& lines) {
    input_bytes_ += lines.input_bytes;
    lines_ += lines.size();
    progress_.update(
        [&] { return fmt::format("{} MB read, {} {}", input_bytes_ / 1'000'000, lines_, noun_); });
  }

 private:
  const char* noun_;
  std::uint64_t input_bytes_ = 0;
  std::uint64_t lines_ = 0;
  Progress progress_;
};

}  // namespace lockstep::cli
