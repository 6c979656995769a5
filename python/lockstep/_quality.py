"""Video quality metrics."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import lockstep._native as native
from lockstep._device import Device, DeviceLike, resolve
from lockstep._errors import UINT64_MAX, StrPath, listed, path_bytes, warn, whole
from lockstep._frames import Clip, ClipArrays, FrameFormat
from lockstep._interrupts import interruptible
from lockstep._matching import Align, Crop, Matching
from lockstep._place import Place

_DEFAULT_MODEL = "vmaf_v0.6.1"
# The most frames on each side of a scored one that any model's motion depends on.
_MOTION_FRAMES_BEFORE = 4
_MOTION_FRAMES_AFTER = 2


class PooledScore(NamedTuple):
    """As in libvmaf's logs: the harmonic mean is that of score + 1, less 1."""

    min: float
    max: float
    mean: float
    harmonic_mean: float


class FramePairing(NamedTuple):
    """What was compared with what, by the frames' numbers."""

    reference_frames: NDArray[np.int64]
    """One for each scored frame."""
    lost: NDArray[np.int64]
    """Reference frames that no distorted frame shows."""
    repeated: NDArray[np.int64]
    """Distorted frames that have the same match as the one before."""
    unmatched: NDArray[np.int64]
    """Distorted frames from before or after the reference."""


class QualityScores(Mapping[str, NDArray[np.float64]]):
    """Each metric's score for each frame, by libvmaf's key, such as "vmaf" or "psnr_y".

    `frames` holds the numbers of the scored frames, and `pairing` their matches in the reference.
    Two results are equal if all their bits are.
    """

    def __init__(
        self,
        frames: NDArray[np.int64],
        metrics: dict[str, NDArray[np.float64]],
        pairing: FramePairing | None = None,
    ) -> None:
        self.frames = frames
        self.pairing = pairing or FramePairing(frames, frames[:0], frames[:0], frames[:0])
        self._metrics = metrics

    def pooled(self, key: str) -> PooledScore:
        """One metric over all the frames."""
        return PooledScore(*native.pool(self[key]))

    def percentile(self, key: str, percent: float) -> float:
        """By nearest rank, for a `percent` from 0 to 100."""
        return native.percentile(self[key], percent)

    def failures(self, *gates: str) -> list[str]:
        """Says which gates are missed: "vmaf=90" is on the mean, "vmaf:p5=80" on a percentile."""
        verdicts = (native.Gate(gate).failure(self._metrics) for gate in gates)
        return [verdict for verdict in verdicts if verdict is not None]

    def __getitem__(self, key: str) -> NDArray[np.float64]:
        if key not in self._metrics:
            raise KeyError(f"there is no metric {key!r}, only {', '.join(self._metrics)}")
        return self._metrics[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, QualityScores)
            and np.array_equal(self.frames, other.frames)
            and self.keys() == other.keys()
            and all(self[key].tobytes() == other[key].tobytes() for key in self)
        )

    def __repr__(self) -> str:
        means = ", ".join(f"{key}={self.pooled(key).mean:.6g}" for key in self)
        return f"<lockstep.QualityScores of {len(self.frames)} frames, with the means {means}>"


def quality(
    reference: StrPath | ClipArrays,
    distorted: StrPath | ClipArrays,
    *,
    features: str | Iterable[str] = (),
    model: StrPath | Iterable[StrPath] = (),
    frames: slice | range | None = None,
    skip: tuple[int, int] = (0, 0),
    raw_format: FrameFormat | None = None,
    bit_depth: int | None = None,
    strict: bool = False,
    align: Align = "number",
    crop: Crop | tuple[Crop | None, Crop | None] | None = None,
    size: tuple[int, int] | None = None,
    streams: tuple[int | None, int | None] = (None, None),
    matrix: str | None = None,
    device: DeviceLike = None,
) -> QualityScores:
    """Scores a video against its reference, as libvmaf does.

    Both are files (Y4M, raw YUV with its `raw_format`, or anything that ffmpeg reads), or both are
    arrays of uint8, or of uint16 with their `bit_depth`:

    - luma alone: ``(height, width)``, ``(frames, height, width)``, or a list of frames;
    - a tuple of three of those: the Y, Cb and Cr planes;
    - with `raw_format`, whole frames as raw YUV holds them: ``(frames, samples)``, or a list.

    `features` are "psnr", "float_ssim", "float_ms_ssim", "ciede", "cambi", "speed_chroma", "adm",
    "vif" and "motion", with any options, as in "psnr=enable_mse=true". `model` is a VMAF model's
    file or installed version, or a description as for the command's ``--model``. With neither, it
    is "vmaf_v0.6.1".

    `skip` drops leading frames of the reference and of the distorted clip. Then `frames` chooses
    which are scored, and changes no frame's scores. A distorted file of another size or format is
    converted with a warning, unless `strict`.

    The rest is for files. `align` pairs frames by "number", "time" or "content". `crop` is
    ``(width, height, x, y)`` for both clips, or a pair of those or None, one for each. `size` is
    the ``(width, height)`` to score at. `streams` chooses each file's video stream. `matrix`, such
    as "bt709", is that of untagged YUV that is compared with RGB.
    """
    matching = Matching.checked(align, crop, size, streams, matrix)
    job = Job.checked(features, model, frames, skip, raw_format, strict, matching)
    if is_path(reference) != is_path(distorted):
        raise TypeError("the reference and the distorted clip must both be files, or both arrays")
    if is_path(reference):
        if bit_depth is not None:
            raise TypeError("bit_depth is for arrays; a raw file's depth is in its raw_format")
        part = job.score_files(path_bytes(reference), path_bytes(distorted), resolve(device))  # type: ignore[arg-type]
        warn(part.warnings)
        return part.scores
    if matching != Matching():
        raise TypeError("align, crop, size, streams and matrix are for files, not arrays")
    return job.score_arrays(
        Clip(reference, "the reference", raw_format, bit_depth),
        Clip(distorted, "the distorted clip", raw_format, bit_depth),
        device,
    )


def is_path(source: object) -> bool:
    return isinstance(source, str | bytes | os.PathLike)


class Part(NamedTuple):
    scores: QualityScores
    warnings: list[bytes]
    clips_go_on: bool


@dataclass(frozen=True)
class Job:
    """Checked arguments, which another machine can be sent."""

    features: list[str]
    models: list[bytes]
    frames: range
    skip: tuple[int, int]
    raw_format: FrameFormat | None
    strict: bool
    matching: Matching

    @staticmethod
    def checked(
        features: str | Iterable[str],
        model: StrPath | Iterable[StrPath],
        frames: slice | range | None,
        skip: tuple[int, int],
        raw_format: FrameFormat | None,
        strict: bool,
        matching: Matching,
    ) -> Job:
        names = [features] if isinstance(features, str) else list(features)
        models = [_model_description(one) for one in listed(model)]
        if not names and not models:
            if native.model_is_installed(_DEFAULT_MODEL):
                models = [_model_description(_DEFAULT_MODEL)]
            else:
                names = ["psnr", "float_ssim", "float_ms_ssim"]
                missing = f"run 'lockstep models install {_DEFAULT_MODEL}' or call install_models()"
                warn([f"no VMAF, since its model is not installed; {missing}, or give model="])
        skip_reference, skip_distorted = (whole("skip", count) for count in skip)
        return Job(
            names,
            models,
            _as_range(frames),
            (skip_reference, skip_distorted),
            raw_format,
            strict,
            matching,
        )

    def clip_options(self) -> native.ClipOptions:
        raw_format = self.raw_format._native() if self.raw_format else None
        frames = self.frames
        options = native.make_clip_options(
            raw_format, bool(self.strict), *self.skip, frames.step, frames.start, frames.stop
        )
        self.matching.apply(options)
        return options

    def score_files(self, reference: bytes, distorted: bytes, device: Device) -> Part:
        heard = native.Warnings()
        options = (native.make_metrics(self.features, self.models), self.clip_options())
        scores, pairing, reached = interruptible(
            lambda stop: native.compare_clips(
                device._native, reference, distorted, *options, heard, stop
            )
        )
        device._issue_warnings()
        return Part(scores_from_native(scores, pairing), heard.take(), reached > self.frames.stop)

    def score_arrays(self, reference: Clip, distorted: Clip, device: DeviceLike) -> QualityScores:
        if reference.format != distorted.format:
            raise ValueError(
                f"the reference is {reference.format}, but the distorted clip is {distorted.format}"
            )
        counts = (len(reference) - self.skip[0], len(distorted) - self.skip[1])
        lengths = f"the reference has {len(reference)} and the distorted clip {len(distorted)}"
        if self.frames.start >= min(counts):
            raise ValueError(f"there is no frame to score: {lengths}")
        if counts[0] != counts[1] and self.frames.stop >= min(counts):
            warn([f"the frame counts differ: {lengths}; {min(counts)} were compared"])

        for clip, skipped in zip((reference, distorted), self.skip, strict=True):
            clip.check_depth(self.frames.start + skipped)

        place = Place(device, reference.first_frame, distorted.first_frame)
        first = max(self.frames.start - _MOTION_FRAMES_BEFORE, 0)
        metrics = native.make_metrics(self.features, self.models)
        meter = native.Meter(place.device._native, reference.format._native(), metrics, first)
        for number in range(first, min(*counts, self.frames.stop + _MOTION_FRAMES_AFTER)):
            pair = reference[number + self.skip[0]], distorted[number + self.skip[1]]
            meter.take(place.flat(pair[0]), place.flat(pair[1]), number in self.frames)
        place.device._issue_warnings()
        return scores_from_native(meter.scores())


def scores_from_native(
    scores: native.Scores, pairing: tuple[NDArray[np.uint64], ...] = ()
) -> QualityScores:
    frames, metrics = scores
    paired = FramePairing(*(numbers.view(np.int64) for numbers in pairing)) if pairing else None
    return QualityScores(frames.view(np.int64), metrics, paired)


def _model_description(model: StrPath) -> bytes:
    text = path_bytes(model)
    if not isinstance(model, os.PathLike) and text.startswith((b"path=", b"version=", b"name=")):
        return text
    is_file = isinstance(model, os.PathLike) or text.endswith(b".json") or b"/" in text
    return (b"path=" if is_file else b"version=") + text


def _as_range(frames: slice | range | None) -> range:
    if frames is None:
        frames = slice(None)
    if not isinstance(frames, slice | range):
        raise TypeError(f"frames must be a slice or a range, not {type(frames).__name__}")
    start = whole("the start of frames", frames.start or 0)
    stop = whole("the end of frames", UINT64_MAX if frames.stop is None else frames.stop)
    step = whole("the step of frames", 1 if frames.step is None else frames.step, 1)
    if start % step != 0:
        raise ValueError(f"frames must start at a multiple of their step, {step}, not at {start}")
    if start >= stop:
        raise ValueError(f"there is no frame to score from {start} up to {stop}")
    return range(start, stop, step)
