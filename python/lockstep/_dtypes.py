"""The types of elements."""

from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]

# NumPy has no bfloat16, so a `DeviceArray` of another library's has this dtype.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

INTEGERS = tuple(map(np.dtype, ("int32", "int64", "uint32", "uint64")))
KEYS = (*INTEGERS, np.dtype("float32"), np.dtype("float64"))
SORTABLE = (*KEYS, np.dtype("float16"), BFLOAT16)
SAMPLES = (np.dtype("uint8"), np.dtype("uint16"))
# Times of any unit pass for these.
TIMES = (np.dtype("datetime64"), np.dtype("timedelta64"))
STORABLE = (*SORTABLE, *SAMPLES, *map(np.dtype, ("int8", "int16", "bool")), *TIMES)

# By DLPack's numbers for them.
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


def name_of(dtype: DType) -> str:
    return "bfloat16" if dtype == BFLOAT16 else dtype.name


def is_among(dtype: DType, allowed: tuple[DType, ...]) -> bool:
    if dtype.kind in "Mm":
        return any(dtype.kind == other.kind for other in allowed)
    # The ml_dtypes package has a bfloat16 of its own.
    return dtype in allowed or (BFLOAT16 in allowed and dtype.name == "bfloat16")


def check_dtype(name: str, dtype: DType, allowed: tuple[DType, ...]) -> None:
    if is_among(dtype, allowed):
        return
    *others, last = map(name_of, allowed)
    raise TypeError(
        f"{name} has dtype {'bfloat16' if dtype == BFLOAT16 else dtype}, but must be "
        f"{', '.join(others)} or {last}; convert it with astype"
    )


def from_dlpack(name: str, code: int, bits: int) -> DType:
    kind = _KINDS.get(code)
    if (kind, bits) == ("bfloat", 16):
        return BFLOAT16
    try:
        return np.dtype(kind if kind == "bool" else f"{kind}{bits}")
    except TypeError:
        raise TypeError(
            f"{name} has {bits}-bit elements of a kind that NumPy lacks; convert them first"
        ) from None


def dlpack_code(dtype: DType) -> int:
    if dtype.kind in "Mm":
        raise BufferError(f"DLPack has no type for {dtype}")
    kind = name_of(dtype).rstrip("0123456789")
    return next(code for code, known in _KINDS.items() if known == kind)
