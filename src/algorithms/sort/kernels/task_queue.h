// Lists of tasks that one dispatch fills, and that a later one shares out among a capped grid.
//
// A queue is two records of the control block: its dispatch's grid, and then its counters.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TASK_QUEUE_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TASK_QUEUE_H

#include "algorithms/sort/kernels/sort_args.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

const u32 kNoTask = ~0u;

// Reserves `tasks` entries for each lane, and returns the index of this lane's first. Every lane of
// the wave must call it.
FUNCTION u32 enqueue_tasks(Launch launch, u32 queue, u32 tasks) {
  const Reservation reservation = reserve_entries(launch, queue + 1u, tasks);
  if (reservation.wave_end != 0u) {
    raise_grid(launch, queue, groups_for_tasks(reservation.wave_end, driver_cuts_loops()));
  }
  return reservation.first;
}

SHARED_ARRAY(u32, sh_task_index, 1u);

// A grid below the cap has a workgroup for each task, which spares a small sort the atomics.
FUNCTION bool has_one_task_each(Launch launch) {
  return !driver_cuts_loops() && launch.group_count < kGroupsWanted;
}

struct Turn {
  u32 task;  // Its index in the list, or kNoTask.
  u32 number;
};

FUNCTION u32 draw_task(Launch launch, u32 queue) {
  if (group_lane() == 0u) {
    const u32 index = atomic_add(launch.control, (queue + 1u) * kControlRecordWords, 1u);
    sh_task_index[0] = index < read_counter(launch, queue + 1u) ? index : kNoTask;
  }
  group_barrier();
  return sh_task_index[0];
}

FUNCTION Turn first_turn(Launch launch, u32 queue) {
  Turn turn;
  turn.number = 0u;
  turn.task = launch.group;
  if (!has_one_task_each(launch)) turn.task = draw_task(launch, queue);
  return turn;
}

// A barrier comes before the next task. Each task must contain one, too.
FUNCTION Turn next_turn(Launch launch, u32 queue, Turn turn) {
  ++turn.number;
  turn.task = kNoTask;
  const bool is_over = driver_cuts_loops() && turn.number == kMaxTasksWhereLoopsAreCut;
  if (!is_over && !has_one_task_each(launch)) turn.task = draw_task(launch, queue);
  return turn;
}

DIALECT_END

#endif
