#pragma once

#include <fmt/format.h>

#include <string>

#include "common/output.h"
#include "lockstep/lines.h"

namespace lockstep::cli {

// From now on, a mapped file that shrinks under its reader ends the command with an error.
void report_if_mapping_is_lost(const std::string& name);

// "-" is standard input. A mapped file gets the treatment above.
TextInput open_text(const std::string& name, FileAccess access);

// Counts what a stream of results stands for, and shows that while the work takes long.
class LineProgress {
 public:
  explicit LineProgress(const char* noun) : noun_(noun) {}

  void add(const Lines& lines) {
    input_bytes_ += lines.input_bytes;
    lines_ += lines.size();
    progress_.update([&] {
      const std::string count = fmt::format("{} {}", lines_, noun_);
      return input_bytes_ == 0 ? count
                               : fmt::format("{} MB read, {}", input_bytes_ / 1'000'000, count);
    });
  }

 private:
  const char* noun_;
  std::uint64_t input_bytes_ = 0;
  std::uint64_t lines_ = 0;
  Progress progress_;
};

}  // namespace lockstep::cli
