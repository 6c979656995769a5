"""The distinct elements of an array."""

from typing import Any

import numpy as np

from lockstep._arrays import DeviceArray, HostLike
from lockstep._device import DeviceLike
from lockstep._dtypes import INTEGERS, KEYS
from lockstep._inputs import take_array, wait_for
from lockstep._sorting import argsort, sort
from lockstep._streams import StreamLike
from lockstep._tables import group_by


def unique(
    a: HostLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any:
    """The sorted distinct elements, as from ``numpy.unique``, and in a tuple what else is asked.

    That is the first index of each, the array as indices into them, and their counts. All NaNs
    count as one element. A `DeviceArray` must hold integers, and can give only the counts.
    `stream` is as for `group_by`.
    """
    wait_for(stream, a)
    array = take_array(a, "a", KEYS, device)
    if isinstance(array, DeviceArray):
        if return_index or return_inverse:
            raise ValueError("indices are found only for host arrays; fetch it with numpy.asarray")
        counted = group_by(take_array(array, "a", INTEGERS), reduce="count", device=device)
        return tuple(counted) if return_counts else counted.keys

    if return_index or return_inverse:
        order = argsort(array, axis=None, device=device)
        ordered = array.reshape(-1)[order]
    else:
        ordered = sort(array, axis=None, device=device)
    starts_run = np.ones(ordered.size, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts_run[1:])
    if ordered.size != 0 and np.isnan(ordered[-1]):
        starts_run[np.searchsorted(ordered, ordered[-1]) + 1 :] = False

    results = [ordered[starts_run]]
    if return_index:
        results.append(order[starts_run])
    if return_inverse:
        inverse = np.empty(ordered.size, np.int64)
        inverse[order] = np.cumsum(starts_run) - 1
        results.append(inverse.reshape(array.shape))
    if return_counts:
        results.append(np.diff(np.flatnonzero(starts_run), append=ordered.size))
    return results[0] if len(results) == 1 else tuple(results)
