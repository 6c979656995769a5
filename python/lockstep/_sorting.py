"""Sort, argsort and top-k."""

from typing import Any, NamedTuple, overload

import numpy as np

import lockstep._native as native
from lockstep._arrays import Array, DeviceArray, HostLike
from lockstep._column import AnyColumn
from lockstep._device import DeviceLike, resolve
from lockstep._dtypes import KEYS
from lockstep._errors import whole
from lockstep._inputs import Keys, take_sortable
from lockstep._ordering import AxisOrder
from lockstep._place import AnyArray
from lockstep._rows import Rows
from lockstep._streams import StreamLike

# Up to here, handling the general case would take longer than the sort. "auto" tries no GPU for so
# few keys, so no warning can arise.
_SHORT = 2048
_KINDS = {dtype: dtype.kind for dtype in KEYS}
# Top-k reads this many times as many keys as a sort handles in the same time.
_TOP_K_SPEED = 16


class TopK(NamedTuple):
    """The chosen elements, best first, and their places along the axis."""

    values: Any
    indices: Any


@overload
def sort(  # type: ignore[overload-overlap]
    a: DeviceArray,
    axis: int | None = -1,
    *,
    descending: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> DeviceArray: ...
@overload
def sort(
    a: HostLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Array: ...
def sort(
    a: HostLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> AnyColumn:
    """A sorted copy, as from ``numpy.sort``, of numbers, times or strings.

    Every element keeps its bits. Ascending, -0.0 precedes 0.0 and NaNs come last. Nulls and NaT
    are last in either direction.
    ``axis=None`` flattens the array first.

    For an array on CUDA, the work is queued on `stream`, and the call does not wait for it. The
    default for PyTorch's and CuPy's arrays is that library's current stream; other calls wait.
    """
    if type(a) is np.ndarray and a.ndim == 1 and len(a) <= _SHORT and stream is None:
        kind = _KINDS.get(a.dtype)
        if kind and type(axis) is int and axis == -1:
            short = a.copy()
            native.sort_short(resolve(device)._native, short, kind, bool(descending))
            return short

    taken = take_sortable(a, device, stream)
    if not isinstance(taken, Keys):
        return AxisOrder(taken, axis, descending, device).values()
    rows = Rows(taken, axis, device)
    place = rows.place

    def work() -> AnyArray:
        keys = rows.keys(to_write=True)
        native.sort(place.target, place.flat(keys), rows.length, bool(descending))
        return rows.as_values(keys, rows.shape)

    return place.run(work, rows.size)


@overload
def argsort(  # type: ignore[overload-overlap]
    a: DeviceArray,
    axis: int | None = -1,
    *,
    descending: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> DeviceArray: ...
@overload
def argsort(
    a: HostLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Array: ...
def argsort(
    a: HostLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> AnyColumn:
    """The int64 indices that sort an array, as from ``numpy.argsort(kind="stable")``.

    Equal elements keep their order in both directions. -0.0 equals 0.0, and NaNs equal each other.
    `stream` is as for `sort`.
    """
    taken = take_sortable(a, device, stream)
    if not isinstance(taken, Keys):
        return AxisOrder(taken, axis, descending, device).indices()
    rows = Rows(taken, axis, device)
    place = rows.place

    def work() -> AnyArray:
        keys, order = place.flat(rows.keys()), place.empty(rows.shape, np.uint32)
        native.argsort(place.target, keys, place.flat(order), rows.length, bool(descending))
        return rows.as_indices(order, rows.shape)

    return place.run(work, rows.size)


def top_k(
    a: HostLike,
    k: int,
    axis: int | None = -1,
    *,
    largest: bool = True,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> TopK:
    """The `k` largest or smallest elements along an axis, best first, and their int64 indices.

    Ties go to the lower index, NaNs are above every number, and nulls are skipped. An axis shorter
    than `k` gives all its elements. `stream` is as for `sort`.
    """
    taken = take_sortable(a, device, stream)
    if not isinstance(taken, Keys):
        order = AxisOrder(taken, axis, largest, device, whole("k", k))
        return TopK(order.values(), order.indices())
    rows = Rows(taken, axis, device)
    k = min(whole("k", k), rows.shape[-1])
    place = rows.place
    shape = (*rows.shape[:-1], k)

    def work() -> TopK:
        keys = place.flat(rows.keys())
        values, indices = native.top_k(place.target, keys, k, rows.length, not largest)
        return TopK(
            rows.as_values(place.shaped(values, shape, rows.key_dtype), shape),
            rows.as_indices(place.shaped(indices, shape, np.uint32), shape),
        )

    return place.run(work, rows.size // _TOP_K_SPEED + k * rows.size // rows.length)
