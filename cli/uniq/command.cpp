#include <fmt/format.h>

#include <memory>

#include "common/command.h"
#include "common/file_clashes.h"
#include "common/output.h"
#include "common/quoting.h"
#include "common/text_input.h"
#include "lockstep/dedup.h"

namespace lockstep::cli {
namespace {

constexpr std::size_t kOutputBytes = std::size_t{128} << 10;

struct UniqOptions {
  std::vector<std::string> files;
  bool count = false;
  bool nul_separated = false;
};

void append_line(std::string& output, std::string_view line, char separator) {
  if (output_is_terminal()) {
    output += escape_controls(line);
  } else {
    output += line;
  }
  output += separator;
}

void print_lines(const Lines& lines, char separator) {
  if (lines.size() == 0) return;
  if (!output_is_terminal()) return write_output(lines.text);
  std::string output;
  for (std::size_t i = 0; i < lines.size(); ++i) append_line(output, lines[i], separator);
  write_output(output);
}

// In the layout of `uniq -c`.
void print_counts(const LineDedup& dedup, char separator) {
  constexpr std::size_t kCountWidth = 7;
  std::string output;
  dedup.for_each_count([&](std::string_view line, std::uint64_t count) {
    const fmt::format_int digits(count);
    output.append(kCountWidth - std::min(kCountWidth, digits.size()), ' ');
    output.append(digits.data(), digits.size()).push_back(' ');
    append_line(output, line, separator);
    if (output.size() < kOutputBytes) return;
    write_output(output);
    output.clear();
  });
  write_output(output);
}

Exit run_uniq(const Device& device, const UniqOptions& options) {
  const auto files = options.files.empty() ? std::vector<std::string>{"-"} : options.files;
  refuse_file_clashes(files, {"-"});
  const char separator = options.nul_separated ? '\0' : '\n';
  LineDedup dedup(device, {.separator = separator, .count = options.count});
  LineProgress progress("distinct lines");
  const LineSink print = [&](const Lines& lines) {
    if (!options.count) print_lines(lines, separator);
    progress.add(lines);
    return true;
  };
  for (const std::string& file : files) dedup.add(open_text(file, FileAccess::Read), print);
  if (options.count) print_counts(dedup, separator);
  return Exit::Success;
}

}  // namespace

Command uniq_command() {
  const auto options = std::make_shared<UniqOptions>();
  return {.name = "uniq",
          .help = "Print the first occurrence of each line; the input need not be sorted",
          .options = {{"FILE", "", "Files to read; none or - is standard input", &options->files},
                      {"-c,--count", "", "Put the number of occurrences before each line",
                       &options->count},
                      {"-z,--zero-terminated", "", "Lines end with NUL, not a newline",
                       &options->nul_separated}},
          .run = [options](const Device& device) { return run_uniq(device, *options); },
          .examples = {"lockstep uniq -c access.log"}};
}

}  // namespace lockstep::cli
