// Sorts a tile in shared memory that is out of order only within short cells. It is an odd-even
// transposition of blocks: each lane merges a window of two, and the windows shift between phases.
//
// The including file defines `Entry`, `get_entry`, `put_entry` and `entry_origin`. Entries are
// compared by how far they lie above their window's origin.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_CELL_NETWORK_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_CELL_NETWORK_H

#include "algorithms/sort/kernels/tile_exchange.h"
#include "kernel/group_any.h"

DIALECT_BEGIN

const u32 kBlockEntries = kRows / 2u;

struct Window {
  Entry of[kRows];
};

// One layer of Batcher's odd-even merges of runs of `run` entries. Both arguments are constants.
FUNCTION void compare_layer(INOUT(Window) window, u32 run, u32 distance) {
  UNROLL
  for (u32 i = 0u; i < kRows; ++i) {
    const u32 partner = (i + distance) % kRows;
    const bool is_lower = ((i & distance) == 0u) == (distance == run);
    if (is_lower && i / (2u * run) == (i + distance) / (2u * run)) {
      const Entry lower = min(window.of[i], window.of[partner]);
      window.of[partner] = max(window.of[i], window.of[partner]);
      window.of[i] = lower;
    }
  }
}

FUNCTION void merge_runs(INOUT(Window) window, u32 run) {
  if (run >= 8u) compare_layer(window, run, 8u);
  if (run >= 4u) compare_layer(window, run, 4u);
  if (run >= 2u) compare_layer(window, run, 2u);
  compare_layer(window, run, 1u);
}

// A block never spans a word of padding.
FUNCTION u32 slot_in_window(u32 first, u32 i) {
  return padded(first + i / kBlockEntries * kBlockEntries) + i % kBlockEntries;
}

FUNCTION Window read_window(u32 first) {
  Window window;
  UNROLL
  for (u32 i = 0u; i < kRows; ++i) {
    window.of[i] = get_entry(slot_in_window(first, i)) - entry_origin(first);
  }
  return window;
}

FUNCTION void write_window(u32 first, Window window) {
  UNROLL
  for (u32 i = 0u; i < kRows; ++i) {
    put_entry(slot_in_window(first, i), window.of[i] + entry_origin(first));
  }
}

FUNCTION void sort_window(u32 first) {
  Window window = read_window(first);
  merge_runs(window, 1u);
  merge_runs(window, 2u);
  merge_runs(window, 4u);
  if (kBlockEntries == 8u) merge_runs(window, 8u);
  write_window(first, window);
}

// Returns whether anything moved.
FUNCTION bool merge_window(u32 first) {
  Window window = read_window(first);
  if (window.of[kBlockEntries - 1u] <= window.of[kBlockEntries]) return false;
  merge_runs(window, kBlockEntries);
  write_window(first, window);
  return true;
}

// Entry i is at `padded(i)`, and those from `count` on are in order. Every lane must call it. It
// starts and ends with a barrier.
FUNCTION void sort_within_cells(u32 count, u32 fullest_cell) {
  // As many as the blocks that a cell may span.
  const u32 phases = (max(fullest_cell, 2u) - 2u) / kBlockEntries + 2u;
  group_barrier();
  if (group_lane() * kRows < count) sort_window(group_lane() * kRows);
  group_barrier();
  for (u32 phase = 1u; phase < phases; ++phase) {
    const u32 first = group_lane() * kRows + phase % 2u * kBlockEntries;
    bool moved = false;
    if (first + kBlockEntries < count) moved = merge_window(first);
    if (phase + 1u == phases) {
      group_barrier();
    } else if (!group_any(moved)) {
      return;
    }
  }
}

DIALECT_END

#endif
