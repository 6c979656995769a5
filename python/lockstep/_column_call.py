"""What the operations on columns share: their arguments, their place and their results."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

import lockstep._native as native
from lockstep._arrays import DeviceArray
from lockstep._column import AnyColumn, Buffers, Column
from lockstep._device import DeviceLike
from lockstep._dtypes import STORABLE, check_dtype
from lockstep._host_inputs import column_of_strings, speaks_arrow
from lockstep._inputs import any_input
from lockstep._kinds import STRING_KINDS, Kind
from lockstep._place import Place, check_size

# An array to NumPy, to DLPack or to Arrow, or a list that may hold None. No type says as much.
ColumnLike: TypeAlias = Any
_Result = TypeVar("_Result")


def take_input(a: ColumnLike, name: str, device: DeviceLike) -> AnyColumn:
    """An argument in its own shape, with a dtype that a column can have."""
    if isinstance(a, list | tuple) and not a:
        return np.empty(0, np.int64)
    array = any_input(a, name, device)
    if array.dtype.kind not in STRING_KINDS:
        check_dtype(name, array.dtype, STORABLE)
    check_size(name, array, native.max_count)
    return array


def take_flat(a: ColumnLike, name: str, device: DeviceLike) -> AnyColumn:
    array = take_input(a, name, device)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one axis, not the shape {array.shape}")
    return array


def has_columns(items: Sequence[Any]) -> bool:
    """Whether a sequence is several columns, and not the scalars of one."""
    first = next((item for item in items if item is not None), None)
    if isinstance(first, str | bytes) or getattr(first, "ndim", 1) == 0:
        return False
    return hasattr(first, "__len__") or hasattr(first, "__dlpack__") or speaks_arrow(first)


def is_composite(a: object) -> bool:
    return isinstance(a, tuple) and has_columns(a)


def take_several(items: Sequence[ColumnLike], name: str, device: DeviceLike) -> list[AnyColumn]:
    return [take_flat(item, f"{name}[{i}]", device) for i, item in enumerate(items)]


def column_of(array: AnyColumn, name: str = "a column") -> Column:
    """The elements in C order. Numbers that lie so are not copied."""
    if isinstance(array, Column):
        return array
    kind = Kind.of_dtype(array.dtype)
    if isinstance(array, DeviceArray):
        handle = native.column_on_device(kind.stored, array._usable(array._memory))
        return Column(handle, kind, array.device)
    return column_of_strings(array, name) if kind.is_string else Column._of(kind, Buffers(array))


def handles(columns: Sequence[Column]) -> list[native.Column]:
    return [column._native for column in columns]


def reshaped(result: AnyColumn, shape: tuple[int, ...]) -> AnyColumn:
    """A Column has one axis, so with more it becomes NumPy's."""
    if result.shape == shape:
        return result
    return (np.asarray(result) if isinstance(result, Column) else result).reshape(shape)


class ColumnCall:
    """Runs the compiled module's functions where the columns are."""

    def __init__(self, device: DeviceLike, *columns: Column) -> None:
        self._place = Place(device, *columns)
        self._elements = sum(column.size for column in columns)

    def __call__(self, function: Callable[..., _Result], *arguments: object) -> _Result:
        device = self._place.device._native
        return self._place.run(lambda: function(device, *arguments), self._elements)

    def column(self, handle: native.Column, source: Column | None = None) -> Column:
        """It has the kind of `source`, if it is stored alike."""
        if source is None or source._kind.stored is not handle.type:
            return Column(handle, Kind.of_type(handle.type), self._place.device)
        return Column(handle, source._kind, self._place.device)

    def result(self, handle: native.Column, source: Column | None = None) -> AnyColumn:
        return self.column(handle, source)._as_result()

    def results(self, made: Sequence[native.Column], sources: Sequence[Column]) -> tuple[Any, ...]:
        return tuple(self.result(*pair) for pair in zip(made, sources, strict=True))


def comparable(a: Column, b: Column) -> tuple[Column, Column]:
    """Converts one side, in host memory, to the other's type if it must and no value changes."""
    both_integers = a._kind.is_integer and b._kind.is_integer
    if both_integers and np.promote_types(a.dtype, b.dtype).kind != "f":
        return a, b
    if a.dtype == b.dtype or (a._kind.is_string and b._kind.is_string):
        return a, b
    for source, other in sorted([(a, b), (b, a)], key=lambda pair: pair[0].size):
        if (converted := _converted(source, other._kind)) is not None:
            return (converted, b) if source is a else (a, converted)
    raise TypeError(
        f"{a._kind.name} and {b._kind.name} cannot be compared exactly; convert one with astype"
    )


def _converted(column: Column, kind: Kind) -> Column | None:
    if column._handle.is_on_device:
        return None
    if column.size == 0:
        return column_of(np.empty(0, kind.dtype))
    letters = {column.dtype.kind, kind.dtype.kind}
    if not (letters <= set("biuf") or letters in ({"M"}, {"m"})):
        return None
    values, valid, _ = column._buffers()
    with np.errstate(invalid="ignore", over="ignore"):
        converted = values.astype(kind.dtype)
        is_kept = (converted == values) & (converted.astype(values.dtype) == values)
    is_kept |= np.isnan(converted) & np.isnan(values)
    if not (is_kept if valid is None else is_kept[valid]).all():
        return None
    return Column._of(kind, Buffers(converted, valid))
