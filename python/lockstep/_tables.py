"""Hash maps, group-by and join."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

import lockstep._native as native
from lockstep._arrays import Array, DeviceArray, HostLike
from lockstep._device import Device, DeviceLike, Resident, resolve
from lockstep._dtypes import INTEGERS
from lockstep._errors import one_of, whole
from lockstep._inputs import any_array, take_array, wait_for
from lockstep._place import AnyArray, Place, check_size
from lockstep._streams import StreamLike

Reduction = Literal["sum", "min", "max", "count"]
_REDUCTIONS = ("sum", "min", "max", "count")

# The CPU groups fewer keys in the time that a GPU takes to open.
_LEAST_KEYS_FOR_AUTO = 1 << 26
# A GPU makes room for every row of a call, so sums of 32-bit host values go in pieces.
_NARROW_ROWS_AT_ONCE = 1 << 24


class Entries(NamedTuple):
    """Distinct keys in ascending order, and the value of each."""

    keys: Any
    values: Any


class Pairs(NamedTuple):
    """Row ``left[i]`` of one side joins row ``right[i]`` of the other."""

    left: Any
    right: Any


class HashMap(Resident):
    """A table of 32- or 64-bit integer keys and values that stays on its device.

    Each call takes an array of keys, and gives the result of taking them one at a time, in order.
    Keys and values of another integer dtype are converted if all of them fit. Values are broadcast
    against the keys. Any thread may use it; changes take turns.
    """

    def __init__(
        self,
        key_dtype: DTypeLike = np.int64,
        value_dtype: DTypeLike = np.int64,
        *,
        expected_size: int = 0,
        device: DeviceLike = None,
    ) -> None:
        like_keys = np.asarray(take_array(np.empty(0, key_dtype), "a key", INTEGERS))
        like_values = np.asarray(take_array(np.empty(0, value_dtype), "a value", INTEGERS))
        self.key_dtype: np.dtype[Any] = like_keys.dtype
        self.value_dtype: np.dtype[Any] = like_values.dtype
        self._settle_on(resolve(device))
        self._table = native.HashMap(
            self.device._native, like_keys, like_values, whole("expected_size", expected_size), False
        )
        self.device._issue_warnings()

    def insert(self, keys: HostLike, values: HostLike) -> None:
        """Adds the keys that are new. The first value for a key stays."""
        self._update(keys, values, native.Update.insert)

    def insert_or_assign(self, keys: HostLike, values: HostLike) -> None:
        """The last value for a key stays."""
        self._update(keys, values, native.Update.assign)

    def insert_or_reduce(
        self, keys: HostLike, values: HostLike | None = None, reduce: Reduction = "sum"
    ) -> None:
        """Combines each value with the one that its key has. Sums wrap; "count" takes no values."""
        _check_reduction(reduce, values)
        self._update(keys, values, native.Update[reduce])

    def find(self, keys: HostLike) -> tuple[Any, Any]:
        """The value of each key, or 0, and whether it was found, in the shape of `keys`."""
        sought = self._keys(keys)
        place = Place(self.device, sought)
        values, found = place.empty(sought.shape, self.value_dtype), place.empty(sought.shape, bool)
        table = self._usable(self._table)
        place.run(lambda: table.find(*map(place.flat, (sought, values, found))), sought.size)
        return values, found

    def contains(self, keys: HostLike) -> Any:
        """Whether each key is present, in the shape of `keys`."""
        sought = self._keys(keys)
        place = Place(self.device, sought)
        found = place.empty(sought.shape, bool)
        table = self._usable(self._table)
        place.run(lambda: table.contains(place.flat(sought), place.flat(found)), sought.size)
        return found

    def erase(self, keys: HostLike) -> None:
        """Removes the keys that are present."""
        erased = self._keys(keys)
        place = Place(self.device, erased)
        table = self._usable(self._table)
        place.run(lambda: table.erase(place.flat(erased)), erased.size)

    def entries(self, *, on_device: bool = False) -> Entries:
        """Every key and value, as NumPy arrays or as `DeviceArray`s."""
        table = self._usable(self._table)
        place = Place(self.device)
        if not on_device:
            return Entries(*place.run(table.entries_on_host, len(self)))
        keys, values = place.run(table.entries_on_device, len(self))
        return Entries(
            DeviceArray(keys, (keys.size,), self.key_dtype, self.device),
            DeviceArray(values, (values.size,), self.value_dtype, self.device),
        )

    def clear(self) -> None:
        self._usable(self._table).clear()

    def __len__(self) -> int:
        return self._usable(self._table).size()

    def __contains__(self, key: object) -> bool:
        limits = np.iinfo(self.key_dtype)
        if not isinstance(key, int | np.integer) or not limits.min <= int(key) <= limits.max:
            return False
        return bool(self.contains(key))

    def __repr__(self) -> str:
        return f"<lockstep.HashMap of {len(self)} {self.key_dtype} keys, {self.value_dtype} values>"

    def __reduce__(self) -> tuple[object, tuple[Entries, Device]]:
        return _restore, (self.entries(), self.device)

    def _keys(self, keys: HostLike) -> AnyArray:
        array = _converted(keys, "keys", self.key_dtype, self.device)
        check_size("keys", array, native.max_table_entries)
        return array

    def _update(self, keys: HostLike, values: HostLike | None, how: native.Update) -> None:
        new_keys = self._keys(keys)
        new_values: AnyArray = np.empty(0, self.value_dtype)
        if values is not None:
            new_values = _converted(values, "values", self.value_dtype, self.device)
            new_values = _broadcast(new_values, new_keys.shape)
        self._apply(new_keys, new_values, how)

    def _apply(self, keys: AnyArray, values: AnyArray, how: native.Update) -> None:
        """The arrays have the table's dtypes, except that a sum widens 32-bit values."""
        place = Place(self.device, keys, values)
        table = self._usable(self._table)
        place.run(lambda: table.update(place.flat(keys), place.flat(values), how), keys.size)


def _restore(entries: Entries, device: Device) -> HashMap:
    keys, values = entries
    table = HashMap(keys.dtype, values.dtype, expected_size=len(keys), device=device)
    table.insert(keys, values)
    return table


def group_by(
    keys: HostLike,
    values: HostLike | None = None,
    reduce: Reduction = "sum",
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Entries:
    """The distinct keys in ascending order, and the "sum", "min", "max" or "count" of each.

    Keys and values are 32- or 64-bit integers. As in NumPy, sums and counts have 64 bits, and sums
    wrap past that. Floats are refused, since their sums depend on the order of addition.
    On CUDA it waits for `stream` before it reads the arrays, and for its own work.
    """
    _check_reduction(reduce, values)
    wait_for(stream, keys, values)
    key_array = _integers(keys, "keys", device)
    if values is None or reduce == "count":
        place = Place(device, key_array)
        table = HashMap(key_array.dtype, np.int64, device=_table_device(place, key_array))
        table.insert_or_reduce(key_array, reduce="count")
        return table.entries(on_device=place.is_resident)

    value_array = _broadcast(_integers(values, "values", device), key_array.shape)
    place = Place(device, key_array, value_array)
    dtype = np.dtype(f"{value_array.dtype.kind}8") if reduce == "sum" else value_array.dtype
    table = HashMap(key_array.dtype, dtype, device=_table_device(place, key_array))
    if dtype == value_array.dtype:
        table.insert_or_reduce(key_array, value_array, reduce)
    elif isinstance(key_array, DeviceArray) or isinstance(value_array, DeviceArray):
        table._apply(key_array, value_array, native.Update.sum)
    else:
        flat_keys, flat_values = key_array.reshape(-1), value_array.reshape(-1)
        for first in range(0, flat_keys.size, _NARROW_ROWS_AT_ONCE):
            piece = slice(first, first + _NARROW_ROWS_AT_ONCE)
            table._apply(flat_keys[piece], flat_values[piece], native.Update.sum)
    return table.entries(on_device=place.is_resident)


def join(
    left: HostLike, right: HostLike, *, device: DeviceLike = None, stream: StreamLike = None
) -> Pairs:
    """An inner join of two 1-D arrays of integer keys: the int64 indices of every equal pair.

    The pairs ascend by left index and then by right. The table is built from `right`, so put the
    shorter side there. `stream` is as for `group_by`.
    """
    wait_for(stream, left, right)
    sides = [_integers(left, "left", device), _integers(right, "right", device)]
    for name, side in zip(("left", "right"), sides, strict=True):
        if side.ndim != 1:
            raise ValueError(f"{name} must have one axis, not the shape {side.shape}")
    dtype = np.promote_types(sides[0].dtype, sides[1].dtype)
    if dtype not in INTEGERS:
        raise TypeError(
            f"no integer holds both {sides[0].dtype} and {sides[1].dtype} keys; convert one side "
            "with astype"
        )
    place = Place(device, *sides)

    def work() -> Pairs:
        keys = [place.flat(s if s.dtype == dtype else place.copy(s, dtype)) for s in sides]
        if not place.is_resident:
            return Pairs(*native.join_on_host(place.device._native, *keys))
        lefts, rights, count = native.join_on_device(place.device._native, *keys)
        return Pairs(place.indices(lefts, (count,)), place.indices(rights, (count,)))

    # Few keys can make very many pairs.
    return place.run(work, sides[0].size * sides[1].size)


def _integers(a: HostLike, name: str, device: DeviceLike) -> AnyArray:
    if isinstance(a, list | tuple) and not a:
        a = np.empty(0, np.int64)
    array = take_array(a, name, INTEGERS, device)
    check_size(name, array, native.max_table_entries)
    return array


def _table_device(place: Place, keys: AnyArray) -> Device:
    stays_on_cpu = not place.is_resident and keys.size < _LEAST_KEYS_FOR_AUTO
    return place.device._host if place.device.name == "auto" and stays_on_cpu else place.device


def _check_reduction(reduce: str, values: HostLike | None) -> None:
    if one_of("reduce", reduce, _REDUCTIONS) != "count" and values is None:
        raise TypeError(f"the reduction {reduce!r} needs values")


def _broadcast(values: AnyArray, shape: tuple[int, ...]) -> AnyArray:
    if values.shape == shape:
        return values
    mismatch = ValueError(f"the keys have the shape {shape}, but the values {values.shape}")
    if isinstance(values, DeviceArray):
        raise mismatch
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise mismatch from None


def _converted(a: HostLike, name: str, dtype: np.dtype[Any], device: Device) -> AnyArray:
    array = any_array(a, name, device)
    if array.dtype == dtype:
        return array
    if isinstance(array, DeviceArray):
        raise TypeError(
            f"{name} on a device must have the table's dtype {dtype}, not {array.dtype}"
        )
    if isinstance(a, list | tuple | int) and array.dtype.kind in "fO":
        # NumPy makes floats of an empty list, and of integers that no one dtype of its own holds.
        exact: Array = np.array(a, dtype=object)
        if all(isinstance(item, int | np.integer) for item in exact.flat):
            return _fitted(exact, name, dtype)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} have dtype {array.dtype}, but the table holds {dtype}")
    return array.astype(dtype) if np.can_cast(array.dtype, dtype) else _fitted(array, name, dtype)


def _fitted(array: Array, name: str, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    for extreme in (int(array.min()), int(array.max())) if array.size else ():
        if not limits.min <= extreme <= limits.max:
            raise OverflowError(f"{name} hold {extreme}, which does not fit the table's {dtype}")
    return array.astype(dtype)
