"""Hash maps."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

import lockstep._native as native
from lockstep._arrays import Array, DeviceArray, HostLike
from lockstep._column import AnyColumn
from lockstep._device import Device, DeviceLike, Resident, resolve
from lockstep._dtypes import INTEGERS
from lockstep._errors import one_of, whole
from lockstep._inputs import any_array, take_array
from lockstep._place import AnyArray, Place, check_size

Reduction = Literal["sum", "min", "max", "count"]
TABLE_REDUCTIONS = ("sum", "min", "max", "count")
_Values = TypeVar("_Values", bound=AnyColumn)


class Entries(NamedTuple):
    """Distinct keys in ascending order, and the value of each."""

    keys: Any
    values: Any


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
        self.key_dtype = take_array(np.empty(0, key_dtype), "a key", INTEGERS).dtype
        self.value_dtype = take_array(np.empty(0, value_dtype), "a value", INTEGERS).dtype
        self._settle_on(resolve(device))
        self._make(whole("expected_size", expected_size), is_fixed=False)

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
        if one_of("reduce", reduce, TABLE_REDUCTIONS) != "count" and values is None:
            raise TypeError(f"the reduction {reduce!r} needs values")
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

    def _make(self, size: int, *, is_fixed: bool) -> None:
        like = np.empty(0, self.key_dtype), np.empty(0, self.value_dtype)
        self._table = native.HashMap(self.device._native, *like, size, is_fixed)
        self.device._issue_warnings()

    def _keys(self, keys: HostLike) -> AnyArray:
        array = _converted(keys, "keys", self.key_dtype, self.device)
        check_size("keys", array, native.max_table_entries)
        return array

    def _update(self, keys: HostLike, values: HostLike | None, how: native.Update) -> None:
        new_keys = self._keys(keys)
        new_values: AnyArray = np.empty(0, self.value_dtype)
        if values is not None:
            new_values = _converted(values, "values", self.value_dtype, self.device)
            new_values = broadcast(new_values, new_keys.shape)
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


def broadcast(values: _Values, shape: tuple[int, ...]) -> _Values:
    if values.shape == shape:
        return values
    mismatch = ValueError(f"the keys have the shape {shape}, but the values {values.shape}")
    if not isinstance(values, np.ndarray):
        raise mismatch
    try:
        return cast(_Values, np.broadcast_to(values, shape))
    except ValueError:
        raise mismatch from None


def _converted(a: HostLike, name: str, dtype: np.dtype[Any], device: Device) -> AnyArray:
    if isinstance(a, list | tuple | int):
        # They may be none, or fit no dtype at all.
        exact: Array = np.array(a, dtype=object)
        if all(isinstance(item, int | np.integer) for item in exact.flat):
            return _fitted(exact, name, dtype)
    array = any_array(a, name, device)
    if array.dtype == dtype:
        return array
    if isinstance(array, DeviceArray):
        raise TypeError(
            f"{name} on a device must have the table's dtype {dtype}, not {array.dtype}"
        )
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} have dtype {array.dtype}, but the table holds {dtype}")
    return array.astype(dtype) if np.can_cast(array.dtype, dtype) else _fitted(array, name, dtype)


def _fitted(array: Array, name: str, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    for extreme in (int(array.min()), int(array.max())) if array.size else ():
        if not limits.min <= extreme <= limits.max:
            raise OverflowError(f"{name} hold {extreme}, which does not fit the table's {dtype}")
    return array.astype(dtype)
