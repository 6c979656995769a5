// The vector loops of the CPU path, each over one block on one thread.
#pragma once

#include <span>

#include "algorithms/scan/kernels/scan_args.h"

namespace lockstep::scanning {

// These take and return the running value with `rule.flip` applied.
u32 reduce_block(std::span<const u32> items, kernels::ScanRule rule, u32 running);
u64 reduce_block(std::span<const u64> items, kernels::ScanRule rule, u64 running);
u32 scan_block(std::span<const u32> items, kernels::ScanRule rule, u32 running, u32* results);
u64 scan_block(std::span<const u64> items, kernels::ScanRule rule, u64 running, u64* results);

std::size_t count_flags(std::span<const u8> flags);

// `selected` is exactly as long as the number of flags set.
void select_block(std::span<const u32> items, const u8* flags, std::span<u32> selected);
void select_block(std::span<const u64> items, const u8* flags, std::span<u64> selected);

}  // namespace lockstep::scanning
