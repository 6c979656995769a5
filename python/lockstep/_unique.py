"""The distinct elements of an array."""

from typing import Any

import lockstep._native as native
from lockstep._column_call import (
    ColumnCall,
    ColumnLike,
    column_of,
    handles,
    reshaped,
    take_input,
    take_several,
)
from lockstep._device import DeviceLike
from lockstep._inputs import wait_for
from lockstep._streams import StreamLike


def unique(
    a: ColumnLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    composite: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any:
    """The sorted distinct elements, as from ``numpy.unique``, and in a tuple what else is asked.

    That is the first index of each, the array as indices into them, and their counts. All NaNs
    count as one element, and so do nulls, which come last. With `composite`, `a` is a sequence of
    columns that make one key, and the distinct keys are a tuple of columns.
    `stream` is as for `sum`.
    """
    given: Any = a
    wait_for(stream, *(given if composite else [a]))
    arrays = take_several(given, "a", device) if composite else [take_input(a, "a", device)]
    keys = [column_of(array, "a") for array in arrays]
    call = ColumnCall(device, *keys)
    with_indices = bool(return_index or return_inverse)
    distinct, first_rows, inverse, counts = call(native.unique, handles(keys), with_indices)

    columns = call.results(distinct, keys)
    results = [columns if composite else columns[0]]
    if return_index and first_rows is not None:
        results.append(call.result(first_rows))
    if return_inverse and inverse is not None:
        results.append(reshaped(call.result(inverse), arrays[0].shape))
    if return_counts:
        results.append(call.result(counts))
    return results[0] if len(results) == 1 else tuple(results)
