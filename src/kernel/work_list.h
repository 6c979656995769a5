// Lists that one dispatch fills and a later one works through, with no word to the host.
#ifndef LOCKSTEP_KERNEL_WORK_LIST_H
#define LOCKSTEP_KERNEL_WORK_LIST_H

#include "kernel/wave.h"

DIALECT_BEGIN

// `record` is a `Recorder::counter_on_device`, or the record of a grid that is being extended.
FUNCTION u32 add_to_counter(Launch launch, u32 record, u32 amount) {
  return atomic_add(launch.control, record * kControlRecordWords + kGridGroupsWord, amount);
}

FUNCTION u32 read_counter(Launch launch, u32 record) {
  return load(launch.control, record * kControlRecordWords + kGridGroupsWord);
}

// Unlike `set_grid`, any lane of any workgroup may call it: the largest size wins.
FUNCTION void raise_grid(Launch launch, u32 record, u32 groups) {
  const u32 first_word = record * kControlRecordWords;
  atomic_max(launch.control, first_word, min(groups, kMaxGroupsPerAxis));
  atomic_max(launch.control, first_word + 1u, folded_height(groups));
  atomic_max(launch.control, first_word + 2u, 1u);
  atomic_max(launch.control, first_word + kGridGroupsWord, groups);
}

struct Reservation {
  u32 first;     // Of this lane's entries.
  u32 wave_end;  // Zero except in the wave's last lane, and there too if the wave took none.
};

// Takes `amount` entries for each lane with one atomic for the wave, all of which must call it.
FUNCTION Reservation reserve_entries(Launch launch, u32 record, u32 amount) {
  const u32 through = wave_inclusive_sum(amount);
  const bool asks = wave_lane() == wave_size() - 1u && through != 0u;
  u32 wave_first = 0u;
  if (asks) wave_first = add_to_counter(launch, record, through);

  Reservation reservation;
  reservation.first = wave_shuffle(wave_first, wave_size() - 1u) + through - amount;
  reservation.wave_end = asks ? wave_first + through : 0u;
  return reservation;
}

// Likewise adds workgroups to a later dispatch, and returns the first of this lane's.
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

// The entry that was fetched last. A kernel that is short of registers may read it again.
FUNCTION Task fetched_task() {
  Task task;
  task.front = u32x4(sh_task[0], sh_task[1], sh_task[2], sh_task[3]);
  task.back = u32x4(sh_task[4], sh_task[5], sh_task[6], sh_task[7]);
  return task;
}

// Reads an entry once for the whole workgroup. It holds a barrier, and another must come between
// two calls.
FUNCTION Task fetch_task(U32Ptr list, u32 index) {
  if (group_lane() < kTaskWords) {
    sh_task[group_lane()] = load(list, index * kTaskWords + group_lane());
  }
  group_barrier();
  return fetched_task();
}

DIALECT_END

#endif
