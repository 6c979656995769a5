"""What a column's values are to NumPy, to Arrow and to the compiled module."""

from typing import NamedTuple

import numpy as np

import lockstep._native as native
from lockstep._dtypes import BFLOAT16, DType, name_of

_NUMBER_FORMATS = {
    "bool": "b",
    "int8": "c",
    "int16": "s",
    "int32": "i",
    "int64": "l",
    "uint8": "C",
    "uint16": "S",
    "uint32": "I",
    "uint64": "L",
    "float16": "e",
    "float32": "f",
    "float64": "g",
}
_NUMBER_NAMES = {letter: name for name, letter in _NUMBER_FORMATS.items()}
_TIME_UNITS = {"D": "D", "s": "s", "m": "ms", "u": "us", "n": "ns"}

# Arrow has 32 bits for these dates and times of day.
NARROW_TIMES = ("tdD", "tts", "ttm")
TEXT_FORMAT = "U"
BYTES_FORMAT = "Z"
STRING_KINDS = "OSTU"


class Kind(NamedTuple):
    """`arrow` is the format that results are exported in, and is empty if there is none."""

    dtype: DType
    arrow: str
    from_arrow: bool = False

    @staticmethod
    def of_dtype(dtype: DType) -> "Kind":
        if dtype.kind in STRING_KINDS:
            return Kind(dtype, BYTES_FORMAT if dtype.kind == "S" else TEXT_FORMAT)
        return Kind(dtype, _NUMBER_FORMATS.get(name_of(dtype), ""))

    @staticmethod
    def of_type(stored: native.ColumnType) -> "Kind":
        if stored is native.ColumnType.string:
            return Kind.of_arrow(BYTES_FORMAT)
        is_bfloat16 = stored is native.ColumnType.bfloat16
        return Kind.of_dtype(BFLOAT16 if is_bfloat16 else np.dtype(stored.name))

    @staticmethod
    def of_arrow(arrow: str) -> "Kind":
        if arrow in _NUMBER_NAMES:
            return Kind.of_dtype(np.dtype(_NUMBER_NAMES[arrow]))
        if not arrow.startswith("t"):
            return Kind(np.dtype(object), arrow[-1].upper(), True)
        family = "datetime64" if arrow[1] in "sd" else "timedelta64"
        return Kind(np.dtype(f"{family}[{_TIME_UNITS[arrow[2]]}]"), arrow, True)

    @property
    def is_string(self) -> bool:
        return self.dtype.kind in STRING_KINDS

    @property
    def is_time(self) -> bool:
        return self.dtype.kind in "Mm"

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "biu"

    @property
    def stored(self) -> native.ColumnType:
        name = "string" if self.is_string else "time" if self.is_time else name_of(self.dtype)
        return native.ColumnType[name]

    @property
    def needs_arrow(self) -> bool:
        """Whether NumPy would lose something: Arrow's strings, a time zone or a time of day."""
        has_zone = self.arrow.startswith("ts") and not self.arrow.endswith(":")
        return self.from_arrow and (self.is_string or has_zone or self.arrow.startswith("tt"))

    @property
    def name(self) -> str:
        if self.is_string:
            return "str" if self.arrow == TEXT_FORMAT else "bytes"
        return name_of(self.dtype)
