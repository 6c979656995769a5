// Moves a large host array across the bus through two pinned chunks: while the device copies one,
// the host fills or empties the other.
#pragma once

#include <span>

#include "runtime/backend.h"

namespace lockstep::runtime {

// Long enough that starting a copy costs little beside making it.
inline constexpr std::size_t kChunkBytes = std::size_t{2} << 20;
inline constexpr std::size_t kStagingBytes = kCopySlots * kChunkBytes;

// One core copies at a fraction of the bus's speed. A parallel copy uses the calling arena.
enum class HostCopy { Serial, Parallel };

// `staging` is kStagingBytes of host memory. No copy is left running, even if these throw.
void upload_in_chunks(Backend& backend, std::span<const std::byte> from, Region to, Region staging,
                      HostCopy copy);
void download_in_chunks(Backend& backend, Region from, std::span<std::byte> to, Region staging,
                        HostCopy copy);

}  // namespace lockstep::runtime
