"""Video frames held in arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

import lockstep._native as native
from lockstep._arrays import Array, DeviceArray, HostLike
from lockstep._dtypes import SAMPLES
from lockstep._errors import one_of, whole
from lockstep._inputs import take_array
from lockstep._place import AnyArray

Chroma: TypeAlias = Literal["400", "411", "420", "422", "444"]
ClipArrays: TypeAlias = HostLike | Sequence[HostLike]

# How many luma samples, down and across, share one of chroma.
_SUBSAMPLING: dict[Chroma, tuple[int, int]] = {
    "420": (2, 2),
    "422": (1, 2),
    "444": (1, 1),
    "411": (1, 4),
}


@dataclass(frozen=True)
class FrameFormat:
    """A frame as raw YUV holds it: the Y, Cb and Cr planes, with 16-bit samples above 8 bits."""

    width: int
    height: int
    chroma: Chroma = "420"
    bit_depth: int = 8

    def _native(self) -> native.FrameFormat:
        return native.FrameFormat(
            whole("width", self.width, 1, 2**32 - 1),
            whole("height", self.height, 1, 2**32 - 1),
            native.Chroma["yuv" + one_of("chroma", self.chroma, ("400", *_SUBSAMPLING))],
            whole("bit_depth", self.bit_depth, 8, 16),
        )


class Clip:
    """Frames as the meter takes them, without a copy unless their planes lie apart."""

    def __init__(
        self, source: Any, name: str, raw_format: FrameFormat | None, bit_depth: int | None
    ) -> None:
        self._planes: list[Sequence[AnyArray] | Array]
        if isinstance(source, tuple) and raw_format is None:
            if len(source) != 3:
                raise ValueError(f"{name} must be a tuple of the Y, Cb and Cr planes, or a list")
            self._planes = [_frames(plane, name, 2) for plane in source]
        else:
            self._planes = [_frames(source, name, 2 if raw_format is None else 1)]
        if len({len(plane) for plane in self._planes}) != 1:
            raise ValueError(f"the planes of {name} have different numbers of frames")
        if len(self) == 0:
            raise ValueError(f"there is no frame to score: {name} is empty")

        firsts = [plane[0] for plane in self._planes]
        self.first_frame: AnyArray = firsts[0]
        if len(firsts) > 1 and any(isinstance(plane, DeviceArray) for plane in firsts):
            raise ValueError(f"on a device, {name} must be whole frames, with their raw_format")
        self.format = raw_format or _format_of(firsts, name, bit_depth)
        dtype = np.dtype(np.uint8 if self.format.bit_depth == 8 else np.uint16)
        for plane in firsts:
            # Raw frames may be plain bytes at any depth.
            if plane.dtype != dtype and not (raw_format and plane.dtype == np.uint8):
                raise TypeError(
                    f"{name} has dtype {plane.dtype}, but {self.format.bit_depth}-bit samples "
                    f"need {dtype}"
                )
        size = sum(plane.size * plane.dtype.itemsize for plane in firsts)
        if size != (needed := self.format._native().frame_bytes()):
            raise ValueError(f"a frame of {name} has {size} bytes, but {self.format} has {needed}")

    def __len__(self) -> int:
        return len(self._planes[0])

    def __getitem__(self, number: int) -> AnyArray:
        if len(self._planes) == 1:
            frame: AnyArray = self._planes[0][number]
            return frame
        return np.concatenate([plane[number] for plane in self._planes], axis=None)

    def check_depth(self, number: int) -> None:
        """Refuses a frame on the host that would be clamped, as a file's is refused."""
        luma, depth = self._planes[0][number], self.format.bit_depth
        if depth in (8, 16) or not isinstance(luma, np.ndarray):
            return
        above = np.count_nonzero(luma >> depth)
        if above * 100 > luma.size:
            likely = (int(luma.max()).bit_length() + 1) // 2 * 2
            raise ValueError(
                f"{above / luma.size:.0%} of frame {number}'s samples are above the peak at "
                f"{depth} bits; its bit_depth is likely {likely}"
            )


def _frames(source: Any, name: str, frame_axes: int) -> Sequence[AnyArray] | Array:
    if isinstance(source, list | tuple):
        frames = [take_array(frame, name, SAMPLES) for frame in source]
        if len({(frame.shape, frame.dtype) for frame in frames}) > 1:
            raise ValueError(f"the frames of {name} differ in shape or dtype")
        return frames
    array = take_array(source, name, SAMPLES)
    if array.ndim == frame_axes or isinstance(array, DeviceArray):
        return [array]
    if array.ndim < frame_axes:
        raise ValueError(f"{name} has the shape {array.shape}; flat frames need their raw_format")
    return array


def _format_of(planes: list[AnyArray], name: str, bit_depth: int | None) -> FrameFormat:
    luma = planes[0]
    # No video is 3 or 4 samples wide, but an RGB image would pass for frames that are.
    if luma.ndim != 2 or luma.shape[1] in (3, 4):
        raise ValueError(
            f"{name} has frames of shape {luma.shape}, not (height, width); give luma as "
            "(frames, height, width), or a tuple of the Y, Cb and Cr planes, not packed RGB"
        )
    if bit_depth is None and luma.dtype != np.uint8:
        raise TypeError(f"{name} has dtype {luma.dtype}, so give its bit_depth, such as 10")
    height, width = luma.shape
    depth = 8 if bit_depth is None else bit_depth
    if len(planes) == 1:
        return FrameFormat(width, height, "400", depth)
    for chroma, (down, across) in _SUBSAMPLING.items():
        if planes[1].shape == planes[2].shape == (-(-height // down), -(-width // across)):
            return FrameFormat(width, height, chroma, depth)
    raise ValueError(
        f"the chroma of {name}, {planes[1].shape} and {planes[2].shape}, is not 4:2:0, 4:2:2, "
        f"4:4:4 or 4:1:1 of its luma, {luma.shape}"
    )
