#include "runtime/transfer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "lockstep/error.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::runtime {
namespace {

void copy_on_host(HostCopy copy, const std::byte* from, std::size_t bytes, std::byte* to) {
  constexpr std::size_t kBytesPerTask = std::size_t{128} << 10;
  parallel_for_ranges(
      bytes, copy == HostCopy::Parallel ? kBytesPerTask : bytes,
      [=](std::size_t begin, std::size_t end) { std::copy(from + begin, from + end, to + begin); });
}

// The chunks of one array, which take the slots in turn.
class Chunks {
 public:
  Chunks(Backend& backend, Region on_device, Region staging)
      : backend_(backend), on_device_(on_device), staging_(staging) {}
  Chunks(const Chunks&) = delete;
  Chunks& operator=(const Chunks&) = delete;

  ~Chunks() {
    for (std::size_t slot = 0; slot < kCopySlots; ++slot) {
      try {
        wait_for_slot(slot);
      } catch (const Error&) {
        // Only an earlier error leaves a copy running, and that one is on its way to the caller.
      }
    }
  }

  std::size_t count() const { return round_up(on_device_.size, kChunkBytes) / kChunkBytes; }

  Region on_device(std::size_t chunk) const {
    const std::size_t start = chunk * kChunkBytes;
    return on_device_.slice(start, std::min(kChunkBytes, on_device_.size - start));
  }
  Region staged(std::size_t chunk) const {
    return staging_.slice(chunk % kCopySlots * kChunkBytes, on_device(chunk).size);
  }

  void start(std::size_t chunk, const CopyCommand& copy) {
    backend_.start_copy(chunk % kCopySlots, copy);
    is_running_[chunk % kCopySlots] = true;
  }
  void wait_for_slot(std::size_t chunk) {
    const std::size_t slot = chunk % kCopySlots;
    if (std::exchange(is_running_[slot], false)) backend_.finish_copy(slot);
  }

 private:
  Backend& backend_;
  Region on_device_;
  Region staging_;
  std::array<bool, kCopySlots> is_running_{};
};

}  // namespace

void upload_in_chunks(Backend& backend, std::span<const std::byte> from, Region to, Region staging,
                      HostCopy copy) {
  Chunks chunks(backend, to.slice(0, from.size()), staging);
  for (std::size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    const Region staged = chunks.staged(chunk);
    chunks.wait_for_slot(chunk);
    copy_on_host(copy, &from[chunk * kChunkBytes], staged.size, staged.host<std::byte>());
    chunks.start(chunk, {staged, chunks.on_device(chunk)});
  }
  for (std::size_t slot = 0; slot < kCopySlots; ++slot) chunks.wait_for_slot(slot);
}

void download_in_chunks(Backend& backend, Region from, std::span<std::byte> to, Region staging,
                        HostCopy copy) {
  Chunks chunks(backend, from.slice(0, to.size()), staging);
  std::size_t started = 0;
  for (std::size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    for (; started < std::min(chunk + kCopySlots, chunks.count()); ++started) {
      chunks.start(started, {chunks.on_device(started), chunks.staged(started)});
    }
    const Region staged = chunks.staged(chunk);
    chunks.wait_for_slot(chunk);
    copy_on_host(copy, staged.host<std::byte>(), staged.size, &to[chunk * kChunkBytes]);
  }
}

}  // namespace lockstep::runtime
