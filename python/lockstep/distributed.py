"""Sums, group-by, video quality and rollouts on a Dask cluster, with the bits of one process.

Install it with ``pip install 'lockstep[dask]'``, on the workers too. Work that a dying worker held
is done again by another. `device` is opened on each worker.
"""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, overload

import numpy as np

import lockstep._native as native
from lockstep._column_call import ColumnLike, column_of, take_input
from lockstep._device import DeviceLike, resolve
from lockstep._errors import StrPath, path_bytes, warn, whole
from lockstep._frames import FrameFormat
from lockstep._group_by import Reduction, Request
from lockstep._matching import Align, Crop, Matching
from lockstep._partials import Partial, merged, partial_of
from lockstep._quality import FramePairing, Job, Part, QualityScores, is_path
from lockstep._rollouts import (
    Scenario,
    ScenarioLike,
    Tally,
    as_scenario,
    game_numbers,
    tally_scenario,
    warn_of_seats,
)
from lockstep._row_parts import Client, cut_rows
from lockstep._sums import check_reducible, checked_ddof, scalar_of
from lockstep._tables import Entries

# `sum` is left out, so that a star import does not hide the built-in one.
__all__ = ["group_by", "quality", "rollout"]

# The scheduler spends about a millisecond on each task, so larger work gets larger tasks.
_MOST_TASKS = 10_000

_Submit = Callable[..., Any]


def sum(
    client: Client, a: ColumnLike, *, rows_per_task: int = 1 << 22, device: DeviceLike = None
) -> Any:
    """As `lockstep.sum`, however the rows are cut.

    `a` is a Dask array or series, a list of futures of its parts, or a column here, which is sent
    in parts of `rows_per_task` rows.
    """
    with _tasks(client) as submit:
        parts = cut_rows(client, [a], whole("rows_per_task", rows_per_task, 1), _MOST_TASKS)
        tasks = [submit(functools.partial(_sum_part, device), *part) for part in parts]
        return scalar_of(merged([task.result() for task in tasks], ["sum"], 0)[1][0])


def group_by(
    client: Client,
    keys: ColumnLike,
    values: ColumnLike | None = None,
    reduce: Reduction | Sequence[Reduction] = "sum",
    *,
    ddof: int = 0,
    rows_per_task: int = 1 << 22,
    device: DeviceLike = None,
) -> Entries:
    """As `lockstep.group_by`, however the rows are cut. Columns are as for `sum`, and cut alike.

    The parts' groups are merged in this process, so they must fit its memory.
    """
    request, ddof = Request.of(keys, values, reduce), checked_ddof(ddof)
    outline = request._replace(keys=[None] * len(request.keys), values=[])
    size = whole("rows_per_task", rows_per_task, 1)
    with _tasks(client) as submit:
        parts = cut_rows(client, [*request.keys, *request.values], size, _MOST_TASKS)
        tasks = [submit(functools.partial(_group_part, outline, device), *part) for part in parts]
        partials = [task.result() for task in tasks]
    return request.entries(*merged(partials, request.reductions, ddof))


@overload
def rollout(  # type: ignore[overload-overlap]
    client: Client,
    scenario: ScenarioLike,
    games: int,
    *,
    seed: int = 0,
    first_game: int = 0,
    games_per_task: int = 4096,
    device: DeviceLike = None,
) -> Tally: ...
@overload
def rollout(
    client: Client,
    scenario: Sequence[ScenarioLike],
    games: int,
    *,
    seed: int = 0,
    first_game: int = 0,
    games_per_task: int = 4096,
    device: DeviceLike = None,
) -> list[Tally]: ...
def rollout(
    client: Client,
    scenario: Any,
    games: int,
    *,
    seed: int = 0,
    first_game: int = 0,
    games_per_task: int = 4096,
    device: DeviceLike = None,
) -> Tally | list[Tally]:
    """As `lockstep.rollout`, by ranges of games. A list of scenarios, a sweep, gives a list.

    The scenarios are read here and sent, so the workers need no files.
    """
    is_sweep = isinstance(scenario, list | tuple)
    scenarios = [as_scenario(one) for one in (scenario if is_sweep else [scenario])]
    numbers, seed = game_numbers(games, first_game), whole("seed", seed)
    size = max(whole("games_per_task", games_per_task, 1), -(-len(numbers) // _MOST_TASKS))
    with _tasks(client) as submit:
        pending = [
            [
                submit(functools.partial(_play, one, seed, part, device))
                for part in _cut_between_maps(numbers, size, one)
            ]
            for one in scenarios
        ]
        tallies = [
            functools.reduce(operator.add, (task.result() for task in tasks)) for tasks in pending
        ]
    for tally in tallies:
        warn_of_seats(tally)
    return tallies if is_sweep else tallies[0]


def quality(
    client: Client,
    clips: Iterable[tuple[StrPath, StrPath]],
    *,
    features: str | Iterable[str] = (),
    model: StrPath | Iterable[StrPath] = (),
    frames: slice | range | None = None,
    skip: tuple[int, int] = (0, 0),
    raw_format: FrameFormat | None = None,
    strict: bool = False,
    align: Align = "number",
    crop: Crop | tuple[Crop | None, Crop | None] | None = None,
    size: tuple[int, int] | None = None,
    streams: tuple[int | None, int | None] = (None, None),
    matrix: str | None = None,
    frames_per_task: int | None = 1000,
    device: DeviceLike = None,
) -> list[QualityScores]:
    """As `lockstep.quality`, for each pair of a reference file and a distorted one.

    Long clips are cut into ranges of `frames_per_task` frames; None keeps each clip whole, as does
    aligning by time or content. Every worker must find the files, and the model, where they are
    here.
    """
    matching = Matching.checked(align, crop, size, streams, matrix)
    job = Job.checked(features, model, frames, skip, raw_format, strict, matching)
    job = replace(job, models=[_with_absolute_path(description) for description in job.models])
    pairs = [_absolute_pair(pair) for pair in clips]
    with _tasks(client) as submit:
        cuts = [[job.frames]] * len(pairs)
        if frames_per_task is not None and align == "number":
            length = whole("frames_per_task", frames_per_task, 1)
            estimates = [submit(functools.partial(_estimate, job, *pair)) for pair in pairs]
            cuts = [_cut(job.frames, estimate.result(), length) for estimate in estimates]
        pending = [
            [
                submit(functools.partial(_score, replace(job, frames=part), *pair, device))
                for part in parts
            ]
            for pair, parts in zip(pairs, cuts, strict=True)
        ]
        return [_merged(tasks) for tasks in pending]


@contextmanager
def _tasks(client: Client) -> Iterator[_Submit]:
    """Leaves no work queued after an error or a Ctrl-C."""
    submitted = []

    def submit(work: functools.partial[Any], *arguments: object) -> Any:
        submitted.append(client.submit(work, *arguments, pure=False))
        return submitted[-1]

    try:
        yield submit
    finally:
        if unfinished := [task for task in submitted if not task.done()]:
            client.cancel(unfinished)


def _sum_part(device: DeviceLike, a: ColumnLike) -> Partial:
    column = column_of(take_input(a, "a", device), "a")
    check_reducible("sum", column)
    return partial_of([], [(column, "sum")], device)


def _group_part(outline: Request, device: DeviceLike, *columns: ColumnLike) -> Partial:
    width = len(outline.keys)
    request = outline._replace(keys=list(columns[:width]), values=list(columns[width:]))
    return partial_of(*request.with_arrays(device).columns(), device)


def _cut_between_maps(numbers: range, size: int, scenario: Scenario) -> list[range]:
    group = scenario.games_per_map or 1
    size += -size % group
    cuts = range(numbers.start - numbers.start % group + size, numbers.stop, size)
    return list(map(range, [numbers.start, *cuts], [*cuts, numbers.stop]))


def _play(scenario: Scenario, seed: int, numbers: range, device: DeviceLike) -> Tally:
    return tally_scenario(scenario, seed, numbers, resolve(device))


def _estimate(job: Job, reference: bytes, distorted: bytes) -> int:
    return native.estimate_frames(resolve("cpu")._native, reference, distorted, job.clip_options())


def _score(job: Job, reference: bytes, distorted: bytes, device: DeviceLike) -> Part | ValueError:
    try:
        return job.score_files(reference, distorted, resolve(device))
    except ValueError as error:
        # A range past the end has no frames. Only the ranges before it tell whether that is wrong.
        return error


def _cut(frames: range, estimate: int, size: int) -> list[range]:
    """The last range keeps the end of `frames`, since the estimate may be short."""
    end = min(frames.stop, estimate)
    size = max(size, -(-(end - frames.start) // _MOST_TASKS))
    size += -size % frames.step
    starts = [frames.start, *range(frames.start + size, end, size)]
    stops = [*starts[1:], frames.stop]
    return [range(start, stop, frames.step) for start, stop in zip(starts, stops, strict=True)]


def _merged(tasks: list[Any]) -> QualityScores:
    parts: list[Part] = []
    for task in tasks:
        if isinstance(part := task.result(), ValueError):
            raise part
        parts.append(part)
        if not part.clips_go_on:
            break
    warn(dict.fromkeys(message for part in parts for message in part.warnings))
    return QualityScores(
        np.concatenate([part.scores.frames for part in parts]),
        {key: np.concatenate([part.scores[key] for part in parts]) for key in parts[0].scores},
        FramePairing(
            *map(np.concatenate, zip(*(part.scores.pairing for part in parts), strict=True))
        ),
    )


def _absolute_pair(pair: tuple[StrPath, StrPath]) -> tuple[bytes, bytes]:
    if is_path(pair) or len(pair) != 2 or not all(map(is_path, pair)):
        raise TypeError(f"clips must hold (reference, distorted) pairs of files, not {pair!r}")
    reference, distorted = map(path_bytes, pair)
    if b"-" in (reference, distorted):
        raise ValueError("a worker cannot read this process's standard input; name a file")
    return os.path.abspath(reference), os.path.abspath(distorted)


def _with_absolute_path(description: bytes) -> bytes:
    if not description.startswith(b"path="):
        return description
    return b"path=" + os.path.join(os.getcwdb(), description.removeprefix(b"path="))
