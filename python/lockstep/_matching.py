"""The arguments that say which pixels of two clips are compared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, get_args

import lockstep._native as native
from lockstep._errors import one_of, whole

Align = Literal["number", "time", "content"]
Crop = tuple[int, int, int, int]

_UINT32_MAX = 2**32 - 1


@dataclass(frozen=True)
class Matching:
    align: str = "number"
    # Of both clips, of the reference, and of the distorted clip.
    crops: tuple[tuple[int, ...] | None, ...] = (None, None, None)
    size: tuple[int, ...] = (0, 0)
    streams: tuple[int | None, ...] = (None, None)
    matrix: str = ""

    @staticmethod
    def checked(
        align: Align,
        crop: Crop | tuple[Crop | None, Crop | None] | None,
        size: tuple[int, int] | None,
        streams: tuple[int | None, int | None],
        matrix: str | None,
    ) -> Matching:
        crops = (None, *crop) if crop is not None and len(crop) == 2 else (crop, None, None)
        if not isinstance(streams, tuple | list) or len(streams) != 2:
            raise TypeError("streams must be a pair: the reference's and the distorted clip's")
        return Matching(
            one_of("align", align, get_args(Align)),
            tuple(
                None if one is None else _sides("crop", "width height x y", one) for one in crops
            ),
            (0, 0) if size is None else _sides("size", "width height", size),
            tuple(None if n is None else whole("a stream", n, 0, _UINT32_MAX) for n in streams),
            matrix or "",
        )

    def apply(self, options: native.ClipOptions) -> None:
        alignment = get_args(Align).index(self.align)
        options.set_matching(alignment, self.crops, self.size, self.streams, self.matrix)


def _sides(argument: str, parts: str, values: Any) -> tuple[int, ...]:
    names = parts.split()
    if not isinstance(values, tuple | list) or len(values) != len(names):
        raise TypeError(f"{argument} must be ({', '.join(names)}), not {values!r}")
    return tuple(
        whole(f"the {name} of {argument}", value, 0, _UINT32_MAX)
        for name, value in zip(names, values, strict=True)
    )
