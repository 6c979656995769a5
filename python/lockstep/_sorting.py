"""Sort, argsort and top-k."""

from collections.abc import Callable
from typing import Any, NamedTuple, overload

import numpy as np

from lockstep._arrays import KEYS, Array, DeviceArray, HostLike, take_array
from lockstep._device import DeviceLike
from lockstep._errors import whole
from lockstep._loader import native
from lockstep._place import AnyArray, Place, check_size

# Top-k reads this many times as many keys as a sort handles in the same time.
_TOP_K_SPEED = 16


class TopK(NamedTuple):
    """The chosen elements, best first, and their places along the axis."""

    values: Any
    indices: Any


@overload
def sort(  # type: ignore[overload-overlap]
    a: DeviceArray, axis: int | None = -1, *, descending: bool = False, device: DeviceLike = None
) -> DeviceArray: ...
@overload
def sort(
    a: HostLike, axis: int | None = -1, *, descending: bool = False, device: DeviceLike = None
) -> Array: ...
def sort(
    a: HostLike, axis: int | None = -1, *, descending: bool = False, device: DeviceLike = None
) -> AnyArray:
    """A sorted copy, as from ``numpy.sort``, of 32- or 64-bit integers or floats.

    Every element keeps its bits. Ascending, -0.0 precedes 0.0 and NaNs come last.
    ``axis=None`` flattens the array first.
    """
    rows, restore = _as_rows(a, axis, device)
    place = Place(device, rows)

    def work() -> AnyArray:
        result = place.copy(rows, rows.dtype)
        native.sort(place.device._native, place.flat(result), _length(rows), bool(descending))
        return result

    return restore(place.run(work, rows.size))


@overload
def argsort(  # type: ignore[overload-overlap]
    a: DeviceArray, axis: int | None = -1, *, descending: bool = False, device: DeviceLike = None
) -> DeviceArray: ...
@overload
def argsort(
    a: HostLike, axis: int | None = -1, *, descending: bool = False, device: DeviceLike = None
) -> Array: ...
def argsort(
    a: HostLike, axis: int | None = -1, *, descending: bool = False, device: DeviceLike = None
) -> AnyArray:
    """The int64 indices that sort an array, as from ``numpy.argsort(kind="stable")``.

    Equal elements keep their order in both directions. -0.0 equals 0.0, and NaNs equal each other.
    """
    rows, restore = _as_rows(a, axis, device)
    place = Place(device, rows)

    def work() -> AnyArray:
        order = place.flat(place.empty(rows.shape, np.uint32))
        native.argsort(
            place.device._native, place.flat(rows), order, _length(rows), bool(descending)
        )
        return place.indices(order, rows.shape)

    return restore(place.run(work, rows.size))


def top_k(
    a: HostLike, k: int, axis: int | None = -1, *, largest: bool = True, device: DeviceLike = None
) -> TopK:
    """The `k` largest or smallest elements along an axis, best first, and their int64 indices.

    Ties go to the lower index, and NaNs are above every number. An axis shorter than `k` gives all
    its elements.
    """
    rows, restore = _as_rows(a, axis, device)
    k = min(whole("k", k), rows.shape[-1])
    place = Place(device, rows)
    shape = (*rows.shape[:-1], k)

    def work() -> TopK:
        values, indices = native.top_k(
            place.device._native, place.flat(rows), k, _length(rows), not largest
        )
        return TopK(
            restore(place.shaped(values, shape, rows.dtype)), restore(place.indices(indices, shape))
        )

    return place.run(work, rows.size // _TOP_K_SPEED + k * rows.size // _length(rows))


def _length(rows: AnyArray) -> int:
    return max(rows.shape[-1], 1)


def _as_rows(
    a: HostLike, axis: int | None, device: DeviceLike
) -> tuple[AnyArray, Callable[[Any], AnyArray]]:
    """The array with `axis` last, and a function that moves a result's last axis back."""
    array = take_array(a, "a", KEYS, device)
    check_size("a", array, native.max_count)
    if axis is None:
        return array.reshape(-1), _unchanged
    if not -array.ndim <= axis < array.ndim:
        raise np.exceptions.AxisError(axis, array.ndim)
    if whole("axis", axis, -array.ndim) % array.ndim == array.ndim - 1:
        return array, _unchanged
    if isinstance(array, DeviceArray):
        raise ValueError(f"an array on a device is sorted along its last axis, not axis {axis}")
    return np.moveaxis(array, axis, -1), lambda result: np.moveaxis(result, -1, axis)


def _unchanged(result: AnyArray) -> AnyArray:
    return result
