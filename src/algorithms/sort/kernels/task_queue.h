// Lists of tasks that one dispatch fills, and that a later one works through. Each task has a
// workgroup of its own, unless the queue caps its grid.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TASK_QUEUE_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TASK_QUEUE_H

#include "algorithms/sort/kernels/sort_args.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

const u32 kNoTask = ~0u;

FUNCTION void cover_tasks(Launch launch, TaskQueue queue, u32 tasks) {
  raise_grid(launch, queue.record, min(tasks, queue.most_groups));
}

// Reserves `tasks` entries for each lane, and returns the index of this lane's first. Every lane of
// the wave must call it.
FUNCTION u32 enqueue_tasks(Launch launch, TaskQueue queue, u32 tasks) {
  const Reservation reservation = reserve_entries(launch, queue.record + 1u, tasks);
  if (reservation.wave_end != 0u) cover_tasks(launch, queue, reservation.wave_end);
  return reservation.first;
}

// A workgroup's first task is `launch.group`. A barrier comes before any other.
FUNCTION u32 next_task(Launch launch, u32 task) {
  if (!grids_may_be_capped()) return kNoTask;
  const u32 next = task + launch.group_count;
  if (next >= read_counter(launch, launch.grid_record + 1u)) return kNoTask;
  group_barrier();
  return next;
}

DIALECT_END

#endif
