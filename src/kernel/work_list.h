// Work queues that one dispatch appends to and a later one consumes, with no host readback.
#ifndef LOCKSTEP_KERNEL_WORK_LIST_H
#define LOCKSTEP_KERNEL_WORK_LIST_H

#include "kernel/wave.h"

DIALECT_BEGIN

// Atomically adds to a counter and returns its old value. `record` comes from
// `Recorder::counters_on_device`, or is that of an indirect dispatch.
FUNCTION u32 add_to_counter(Launch launch, u32 record, u32 amount) {
  return atomic_add(launch.control, record * kControlRecordWords + kGridGroupsWord, amount);
}

FUNCTION u32 read_counter(Launch launch, u32 record) {
  return load(launch.control, record * kControlRecordWords + kGridGroupsWord);
}

// Raises an indirect dispatch to at least `groups` workgroups. Unlike `set_grid`, any number of
// lanes may call it.
FUNCTION void raise_grid(Launch launch, u32 record, u32 groups) {
  const u32 first_word = record * kControlRecordWords;
  atomic_max(launch.control, first_word, min(groups, kMaxGroupsPerAxis));
  atomic_max(launch.control, first_word + 1u, folded_height(groups));
  atomic_max(launch.control, first_word + 2u, 1u);
  atomic_max(launch.control, first_word + kGridGroupsWord, groups);
}

struct Reservation {
  u32 first;  // The index of this lane's first entry.
  // The end of the wave's range, in its last lane if the range is not empty; else zero.
  u32 wave_end;
};

// Reserves `amount` consecutive entries for each lane, with one wave-aggregated atomic. Every lane
// of the wave must call it.
FUNCTION Reservation reserve_entries(Launch launch, u32 record, u32 amount) {
  const u32 inclusive = wave_inclusive_sum(amount);
  const bool is_leader = wave_lane() == wave_size() - 1u && inclusive != 0u;
  u32 wave_first = 0u;
  if (is_leader) wave_first = add_to_counter(launch, record, inclusive);

  Reservation reservation;
  reservation.first = wave_shuffle(wave_first, wave_size() - 1u) + inclusive - amount;
  reservation.wave_end = is_leader ? wave_first + inclusive : 0u;
  return reservation;
}

// Appends `groups` workgroups for each lane to an indirect dispatch, and returns the index of this
// lane's first. Every lane of the wave must call it.
FUNCTION u32 extend_grid(Launch launch, u32 record, u32 groups) {
  const Reservation reservation = reserve_entries(launch, record, groups);
  if (reservation.wave_end != 0u) raise_grid(launch, record, reservation.wave_end);
  return reservation.first;
}

struct Task {
  u32x4 front;
  u32x4 back;
};

FUNCTION void store_task(U32Ptr list, u32 index, u32x4 front, u32x4 back) {
  store(U32x4Ptr(list.address), 2u * index, front);
  store(U32x4Ptr(list.address), 2u * index + 1u, back);
}

SHARED_ARRAY(u32, sh_task, kTaskWords);

// The entry that `fetch_task` last cached in shared memory. Reading it again saves holding it in
// registers.
FUNCTION Task fetched_task() {
  Task task;
  task.front = u32x4(sh_task[0], sh_task[1], sh_task[2], sh_task[3]);
  task.back = u32x4(sh_task[4], sh_task[5], sh_task[6], sh_task[7]);
  return task;
}

// Loads an entry once and broadcasts it to the workgroup through shared memory. It contains a
// barrier, and the caller must put another between two calls.
FUNCTION Task fetch_task(U32Ptr list, u32 index) {
  if (group_lane() < kTaskWords) {
    sh_task[group_lane()] = load(list, index * kTaskWords + group_lane());
  }
  group_barrier();
  return fetched_task();
}

DIALECT_END

#endif
