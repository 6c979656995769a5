#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "lockstep/batch.h"
#include "lockstep/lines.h"

namespace lockstep {

namespace dedup {
class Engine;
}

struct DedupOptions {
  char separator = '\n';
  /// Keeps how often each line occurs, for `for_each_count`.
  bool count = false;
};

/// Passes on the first occurrence of each line, comparing bytes exactly. It remembers the lines of
/// all its inputs, so its memory follows the distinct lines. One thread at a time may use it.
///
/// Its table stays where it is first used; under "auto", a `TextInput` puts it on the CPU. Once an
/// input has been stopped or has failed part-way, further calls throw.
class LineDedup {
 public:
  explicit LineDedup(const Device& device, const DedupOptions& options = {});

  /// Returns false if the sink stopped it.
  bool add(TextInput input, const LineSink& first_occurrences);

  /// `text` holds whole lines in its first `bytes`.
  void add(Batch& batch, const Buffer<char>& text, LineBuffers& first_occurrences,
           Count bytes = {});

  /// Visits every distinct line so far, in the order of first occurrence.
  void for_each_count(
      const std::function<void(std::string_view line, std::uint64_t count)>& visit) const;

  LineDedup(LineDedup&&) noexcept;
  LineDedup& operator=(LineDedup&&) noexcept;
  ~LineDedup();

 private:
  std::shared_ptr<dedup::Engine> engine_;
  char separator_;
};

}  // namespace lockstep
