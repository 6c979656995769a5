#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <memory>
#include <system_error>

#include "common/command.h"
#include "common/file_clashes.h"
#include "lockstep/error.h"
#include "lockstep/top_k.h"
#include "sort/array_file.h"

namespace lockstep::cli {
namespace {

struct SortFlags {
  std::string input;
  std::string output = "-";
  std::string type;
  std::optional<std::uint64_t> top;
  bool descending = false;
  bool argsort = false;
  bool smallest = false;
};

[[noreturn]] void refuse_sort(std::string_view mistake) {
  throw Error(Error::Kind::InvalidArgument, fmt::format("{}; see 'lockstep sort --help'", mistake));
}

// Takes NumPy's names as well as the short ones.
ElementType parse_type(const std::string& name) {
  for (const std::string_view kind : {"uint", "int", "float"}) {
    for (const std::size_t bits : {32, 64}) {
      if (name == fmt::format("{}{}", kind[0], bits) || name == fmt::format("{}{}", kind, bits)) {
        return {kind[0], bits / 8};
      }
    }
  }
  refuse_sort(fmt::format("--type takes u32, i32, f32, u64, i64 or f64, not '{}'", name));
}

void check(const SortFlags& flags) {
  if (flags.input.empty()) refuse_sort("an input file is needed, or - for standard input");
  if (flags.output.empty()) refuse_sort("-o needs the name of a file");
  if (flags.smallest && !flags.top) refuse_sort("--smallest needs --top");
  if (flags.smallest && flags.descending)
    refuse_sort("--smallest and --descending contradict each other");
  if (flags.output == "-" && output_is_terminal())
    refuse_sort("the result is binary, so name a file with -o");
  // A named output may be the input, since it is replaced only once the result is whole.
  if (names_open_stream(flags.output)) refuse_file_clashes({flags.input}, {flags.output});
}

class SortRun {
 public:
  SortRun(const Device& device, const SortFlags& flags)
      : device_(device), flags_(flags), output_(flags.output) {}

  void run() {
    const Array array = read();
    const bool wide = array.type.bytes == 8;
    if (array.type.kind == 'u')
      wide ? sort_as<std::uint64_t>(array) : sort_as<std::uint32_t>(array);
    if (array.type.kind == 'i') wide ? sort_as<std::int64_t>(array) : sort_as<std::int32_t>(array);
    if (array.type.kind == 'f') wide ? sort_as<double>(array) : sort_as<float>(array);
    output_.finish();
  }

 private:
  Array read() {
    InputFile input(flags_.input);
    if (flags_.type.empty()) return read_npy(input, progress_);
    return read_raw(input, parse_type(flags_.type), progress_);
  }

  template <class Key>
  void sort_as(const Array& array) {
    const std::span<Key> keys = array.elements<Key>();
    const std::size_t length = array.shape.back();
    const bool has_rows = array.shape.size() > 1;
    const SortOptions options{.descending = flags_.descending,
                              .segments = has_rows ? Segments::rows(length) : Segments()};
    TopK<Key> result;
    show_progress_during([&] {
      if (flags_.top) {
        result = top_k(device_, keys, *flags_.top,
                       {flags_.smallest, has_rows ? std::optional(length) : std::nullopt});
      } else if (flags_.argsort) {
        result.indices.resize(keys.size());
        argsort(device_, keys, result.indices, options);
      } else {
        sort(device_, keys, options);
      }
    });
    write(array, std::as_bytes(flags_.top ? std::span(result.keys) : keys), result.indices);
  }

  void show_progress_during(const std::function<void()>& work) {
    if (isatty(STDERR_FILENO) == 0) return work();
    const auto start = std::chrono::steady_clock::now();
    std::future<void> done;
    try {
      done = std::async(std::launch::async, work);
    } catch (const std::system_error&) {
      return work();  // No thread can start, so no progress is shown.
    }
    while (done.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      progress_.update([&] { return fmt::format("sorting, {:.0f} s", elapsed.count()); });
    }
    done.get();
  }

  void write(const Array& array, std::span<const std::byte> keys,
             std::span<const std::uint32_t> indices) {
    if (flags_.type.empty() || flags_.output.ends_with(".npy")) {
      std::vector<std::uint64_t> shape = array.shape;
      shape.back() = std::min(shape.back(), flags_.top.value_or(shape.back()));
      output_.write(npy_header_for(flags_.argsort ? kIndexType : array.type, shape));
    }
    if (flags_.argsort) return write_indices(output_, indices, progress_);
    write_elements(output_, array.type, keys, progress_);
  }

  const Device& device_;
  const SortFlags& flags_;
  OutputFile output_;  // Opened first, so that a bad name costs no work.
  Progress progress_;
};

}  // namespace

Command sort_command() {
  const auto flags = std::make_shared<SortFlags>();
  return {.name = "sort",
          .help = "Sort an array of numbers along its last axis, in NumPy's order",
          .options = {{"FILE", "", "A .npy file, or raw binary with --type; - is standard input",
                       &flags->input},
                      {"-o,--output", "FILE",
                       "Where to write; it may be the input (default: standard output)",
                       &flags->output},
                      {"--descending", "", "Put the largest first", &flags->descending},
                      {"--argsort", "",
                       "Write 64-bit indices in place of the numbers; ties keep their order",
                       &flags->argsort},
                      {"--top", "K", "Keep only the K largest, largest first", &flags->top},
                      {"--smallest", "", "Make --top keep the smallest, smallest first",
                       &flags->smallest},
                      {"--type",
                       "TYPE",
                       "Read raw little-endian u32, i32, f32, u64, i64 or f64",
                       &flags->type,
                       {"u32", "i32", "f32", "u64", "i64", "f64"}}},
          .run =
              [flags](const Device& device) {
                check(*flags);
                SortRun(device, *flags).run();
                return Exit::Success;
              },
          .examples = {"lockstep sort scores.npy --top 1000 --argsort -o best.npy"}};
}

}  // namespace lockstep::cli
