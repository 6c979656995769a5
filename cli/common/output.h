// Standard output and standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace lockstep::cli {

// The reader of standard output has gone, which is no error.
struct OutputClosed : std::exception {};

bool output_is_terminal();

// Unbuffered, so pass large pieces. Throws `OutputClosed`, or an `Error` that names the cause.
void write_output(std::string_view bytes);

// Each writes one line to standard error, with control characters escaped.
void report_line(std::string_view line);
void report_warning(std::string_view message);
void report_error(std::string_view message);

// A line of status on a terminal, shown once work has taken a second. Other output wipes it.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Calls `describe` only when the line is due to be redrawn.
  template <class Describe>
  void update(Describe describe) {
    if (enabled_ && std::chrono::steady_clock::now() >= next_draw_) draw(describe());
  }

 private:
  void draw(const std::string& status);

  bool enabled_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace lockstep::cli
