"""Columns with strings or nulls, in host memory or on a device."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

import lockstep._native as native
from lockstep._arrays import Array, DeviceArray, as_numpy, as_stored
from lockstep._device import Device, Resident, resolve
from lockstep._kinds import BYTES_FORMAT, NARROW_TIMES, Kind

_SHOWN_ROWS = 6


class Buffers(NamedTuple):
    """A column in host memory. For strings, `values` are offsets into `text`."""

    values: Array
    valid: Array | None = None
    text: Array | None = None


class Column(Resident):
    """A read-only result that has nulls, or strings or times that NumPy would not keep as they are.

    Arrow's libraries take it as an array, ``numpy.asarray`` and `tolist` give None for a null, and
    every function on columns takes it back. If it was made on a device, it stays there.
    """

    ndim = 1

    def __init__(self, handle: native.Column, kind: Kind, device: Device) -> None:
        self._handle = handle
        self._kind = kind
        self._settle_on(device if handle.is_on_device else device._host)

    @staticmethod
    def _of(kind: Kind, buffers: Buffers) -> Column:
        size = buffers.values.size - kind.is_string
        values, valid, text = (
            None if part is None else as_stored(part).view(np.uint8) for part in buffers
        )
        assert values is not None
        handle = native.column_on_host(kind.stored, size, values, valid, text)
        return Column(handle, kind, resolve("cpu"))

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type for the values that are not null."""
        return self._kind.dtype

    @property
    def size(self) -> int:
        return self._handle.size

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,)

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        head = np.arange(min(self.size, _SHOWN_ROWS))
        shown = [*map(repr, self._rows(head).tolist()), *["..."] * (self.size > head.size)]
        return f"<lockstep.Column of {self.size} {self._kind.name}: [{', '.join(shown)}]>"

    def __reduce__(self) -> tuple[object, tuple[Kind, Buffers, Device | None]]:
        home = self.device if self._handle.is_on_device else None
        return _restore, (self._kind, self._buffers(), home)

    def tolist(self) -> list[Any]:
        """The values as Python's objects."""
        items: list[Any] = np.asarray(self).tolist()
        return items

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Nulls make it an array of objects, except that times have NaT."""
        if copy is False:
            raise ValueError("a Column cannot reach NumPy without a copy")
        values, valid, text = self._buffers()
        if text is not None:
            strings = native.unpack_strings(values, text, self._kind.arrow == BYTES_FORMAT)
            values = np.array(strings, self.dtype if valid is None else object)
        else:
            values = as_numpy(values).copy()
        if valid is not None and self._kind.is_time:
            values[~valid] = "NaT"
        elif valid is not None:
            values = values.astype(object)
            values[~valid] = None
        return values if dtype is None else values.astype(dtype)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        """The values and text of a column in host memory are shared."""
        arrow = self._kind.arrow
        if not arrow:
            raise TypeError(f"Arrow has no type for {self._kind.name}")
        values, valid, text = self._buffers()
        if self._kind.is_time:
            valid = ~np.isnat(values) if valid is None else valid & ~np.isnat(values)
            values = values.view(np.int64).astype(
                "i4" if arrow in NARROW_TIMES else "i8", copy=False
            )
        elif self.dtype == bool:
            values = np.packbits(values, bitorder="little")
        nulls = 0 if valid is None else self.size - int(np.count_nonzero(valid))
        bits = np.packbits(np.ones(0, bool) if valid is None else valid, bitorder="little")
        buffers = [bits, as_stored(values), *([] if text is None else [text])]
        return native.export_arrow_array(arrow, self.size, nulls, buffers)

    @property
    def _native(self) -> native.Column:
        return self._usable(self._handle)

    def _buffers(self) -> Buffers:
        flat = self._native
        if not flat.is_flat_on_host:
            flat = native.to_host(self.device._native, flat)
        dtype = np.dtype(np.uint64) if self._kind.is_string else self.dtype
        values, valid, text = flat.host_buffers(dtype.itemsize)
        return Buffers(values.view(dtype), None if valid is None else valid.view(bool), text)

    def _rows(self, indices: Array) -> Column:
        rows = Column._of(Kind.of_dtype(indices.dtype), Buffers(indices))._native
        taken = native.take(self.device._native, self._native, rows, False)
        return Column(taken, self._kind, self.device)

    def _on(self, device: Device) -> Column:
        source = self
        if self._handle.is_on_device and self.device is not device:
            source = Column._of(self._kind, self._buffers())
        return Column(native.to_device(device._native, source._native), self._kind, device)

    def _as_result(self) -> AnyColumn:
        """An array wherever one says as much."""
        kind, handle = self._kind, self._native
        has_nat = kind.is_time and not kind.from_arrow
        if kind.needs_arrow or (handle.has_validity and not has_nat):
            return self
        if kind.is_string:
            return self if handle.is_on_device else np.asarray(self)
        if not handle.is_on_device:
            return self._buffers().values
        memory = handle.device_memory(as_stored(np.empty(1, self.dtype)))
        return DeviceArray(memory, self.shape, self.dtype, self.device)


AnyColumn: TypeAlias = Array | DeviceArray | Column


def _restore(kind: Kind, buffers: Buffers, home: Device | None) -> Column:
    column = Column._of(kind, buffers)
    return column if home is None else column._on(home)


def concatenate(columns: Sequence[Column]) -> Column:
    """In host memory. Those that have rows must be of one type."""
    columns = [column for column in columns if column.size] or columns[:1]
    kind = columns[0]._kind
    if len(names := dict.fromkeys(column._kind.name for column in columns)) > 1:
        raise TypeError(f"the parts of a column differ in type: {' and '.join(names)}")
    parts = [column._buffers() for column in columns]
    valid = None
    if any(part.valid is not None for part in parts):
        flags = zip(columns, (part.valid for part in parts), strict=True)
        valid = np.concatenate([np.ones(c.size, bool) if own is None else own for c, own in flags])
    if not kind.is_string:
        return Column._of(kind, Buffers(np.concatenate([part.values for part in parts]), valid))
    lengths = np.concatenate([np.zeros(1, np.uint64), *(np.diff(part.values) for part in parts)])
    text = np.concatenate([part.text for part in parts if part.text is not None])
    kind = kind._replace(dtype=np.result_type(*(column.dtype for column in columns)))
    return Column._of(kind, Buffers(np.cumsum(lengths), valid, text))
