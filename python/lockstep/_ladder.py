"""Many encodes of one reference."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import lockstep._native as native
from lockstep._device import DeviceLike, resolve
from lockstep._errors import StrPath, as_text, listed, path_bytes, warn
from lockstep._frames import FrameFormat
from lockstep._interrupts import interruptible
from lockstep._matching import Align, Crop, Matching
from lockstep._quality import Job, QualityScores, scores_from_native


class Encode(NamedTuple):
    """`size` is in bytes, and `bit_rate` in bits a second without audio. A pipe has neither."""

    file: str
    size: int | None
    bit_rate: float | None
    width: int
    height: int
    scores: QualityScores


class Ladder:
    """What `quality_ladder` returns. `encodes` are in the order given.

    A `key` defaults to the first model's, or else the first feature's. A set of encodes is a list
    of their files, as they were given.
    """

    def __init__(
        self, scored: native.Ladder, files: list[bytes], job: Job, keys: list[str]
    ) -> None:
        self._native = scored
        self._job = job
        self._keys = keys
        self.encodes = [
            Encode(
                os.fsdecode(file),
                size or None,
                rate or None,
                width,
                height,
                scores_from_native(scores, pairing),
            )
            for file, (size, rate, width, height, scores, pairing) in zip(
                files, scored.encodes(), strict=True
            )
        ]

    def convex_hull(self, key: str | None = None) -> list[Encode]:
        """The encodes on the convex hull of mean quality against bit rate, by rising rate."""
        points = self._points(range(len(self.encodes)), key)
        return [self.encodes[i] for i in native.convex_hull(points)]

    def bd_rate(
        self, anchor: Iterable[StrPath], test: Iterable[StrPath], key: str | None = None
    ) -> float:
        """`lockstep.bd_rate` between two sets of the encodes."""
        return bd_rate(*(self._points(self._indices(files), key) for files in (anchor, test)))

    def failures(self, *gates: str) -> list[str]:
        """As `QualityScores.failures`, for every encode."""
        return [f"{one.file}: {why}" for one in self.encodes for why in one.scores.failures(*gates)]

    def report(self, sets: Mapping[str, Iterable[StrPath]] | None = None) -> str:
        """One HTML page. Each of the named `sets` gets a BD-rate against the first.

        It reads the files again, for its pictures of the worst frames.
        """
        named = [(name, self._indices(files)) for name, files in (sets or {}).items()]
        heard = native.Warnings()
        options = self._job.clip_options()
        page = interruptible(lambda _: self._native.report(options, self._keys, named, heard))
        warn(heard.take())
        return as_text(page)

    def __repr__(self) -> str:
        return f"<lockstep.Ladder of {len(self.encodes)} encodes>"

    def _indices(self, files: Iterable[StrPath]) -> list[int]:
        known = [encode.file for encode in self.encodes]
        wanted = [os.fsdecode(file) for file in listed(files)]
        if unknown := [file for file in wanted if file not in known]:
            raise ValueError(f"{unknown[0]!r} is not one of the ladder's encodes")
        return [known.index(file) for file in wanted]

    def _points(self, indices: Iterable[int], key: str | None) -> list[tuple[float, float]]:
        return self._native.rate_points(list(indices), key or self._keys[0])


def quality_ladder(
    reference: StrPath,
    encodes: StrPath | Iterable[StrPath],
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
    device: DeviceLike = None,
) -> Ladder:
    """Scores each encode as `quality` would, but decodes the reference once. All are files."""
    matching = Matching.checked(align, crop, size, streams, matrix)
    job = Job.checked(features, model, frames, skip, raw_format, strict, matching)
    original, files = path_bytes(reference), [path_bytes(file) for file in listed(encodes)]
    chosen, heard = resolve(device), native.Warnings()
    metrics, options = native.make_metrics(job.features, job.models), job.clip_options()
    scored = interruptible(
        lambda stop: native.compare_ladder(
            chosen._native, original, files, metrics, options, heard, stop
        )
    )
    chosen._issue_warnings()
    warn(heard.take())
    return Ladder(scored, files, job, scored.headline_keys(metrics))


def bd_rate(anchor: Iterable[tuple[float, float]], test: Iterable[tuple[float, float]]) -> float:
    """Bjontegaard's delta rate between two sets of ``(bit_rate, quality)`` points, in percent.

    It is negative if `test` needs fewer bits. Each set's convex hull is used.
    """
    first, second = ([(float(x), float(y)) for x, y in points] for points in (anchor, test))
    return native.bd_rate(first, second)
