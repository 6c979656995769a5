"""Turns an array of any layout into contiguous rows of 32- or 64-bit keys, and results back."""

import numpy as np

import lockstep._native as native
from lockstep._arrays import DeviceArray, HostOrView, View, put_on
from lockstep._device import DeviceLike
from lockstep._dtypes import DType, name_of
from lockstep._errors import whole
from lockstep._inputs import Keys
from lockstep._place import AnyArray, Place, check_size

_Recoding = native.Recoding
# To float32 keys in the same order, and back.
_RECODINGS = {
    "float16": (_Recoding.float16_to_key, _Recoding.key_to_float16),
    "bfloat16": (_Recoding.bfloat16_to_key, _Recoding.key_to_bfloat16),
}
_FLOAT32 = np.dtype(np.float32)
_INT64 = np.dtype(np.int64)


def checked_axis(axis: int, ndim: int) -> int:
    """Counted from the end."""
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return whole("axis", axis, -ndim) % ndim - ndim


class Rows:
    """An array with `axis` last, and the place where it is sorted."""

    def __init__(self, keys: Keys, axis: int | None, device: DeviceLike) -> None:
        source, queue_on = keys
        check_size("a", source, native.max_count)
        self.size = source.size
        self.shape: tuple[int, ...] = (source.size,)
        self._axis = -1
        if axis is not None:
            self._axis = checked_axis(axis, len(source.shape))
            source = self._moved(source, self._axis, -1)
            self.shape = source.shape
        self.length = max(self.shape[-1], 1)
        self._source = source
        self._dtype = source.dtype
        self._recodings = _RECODINGS[name_of(self._dtype)] if self._dtype.itemsize == 2 else None
        self.key_dtype = _FLOAT32 if self._recodings else self._dtype
        self.place = Place(device, source.base if isinstance(source, View) else source)
        if queue_on is not None:
            self.place.queue_on(queue_on)

    def keys(self, *, to_write: bool = False) -> AnyArray:
        source = self._source
        if self._recodings:
            return self._gathered(source, self.key_dtype, self._recodings[0])
        if isinstance(source, View) and not source.is_whole_base:
            return self._gathered(source, self.key_dtype, _Recoding.none)
        array = source.base if isinstance(source, View) else source
        return self.place.copy(array, self.key_dtype) if to_write else array

    def as_values(self, keys: AnyArray, shape: tuple[int, ...]) -> AnyArray:
        """Contiguous keys of this shape, in the dtype and the order of axes of the input."""
        recoding = self._recodings[1] if self._recodings else _Recoding.none
        return self._restored(keys, shape, self._dtype, recoding)

    def as_indices(self, order: AnyArray, shape: tuple[int, ...]) -> AnyArray:
        """Likewise for the library's 32-bit indices. NumPy's have 64."""
        if isinstance(order, DeviceArray) and self._axis != -1:
            return self._restored(order, shape, _INT64, _Recoding.widen_index)
        return self._restored(self.place.copy(order, _INT64), shape, _INT64, _Recoding.none)

    def _restored(
        self, rows: AnyArray, shape: tuple[int, ...], dtype: DType, recoding: native.Recoding
    ) -> AnyArray:
        rows = rows if rows.shape == shape else rows.reshape(shape)
        if isinstance(rows, DeviceArray):
            if self._axis == -1 and recoding is _Recoding.none:
                return rows
            return self._gathered(self._moved(View.of(rows), -1, self._axis), dtype, recoding)
        host = rows if recoding is _Recoding.none else self._gathered(rows, dtype, recoding)
        return host if self._axis == -1 else np.moveaxis(np.asarray(host), -1, self._axis)

    def _gathered(self, source: HostOrView, dtype: DType, recoding: native.Recoding) -> AnyArray:
        if isinstance(source, View):
            return source.gathered(self.place.queue, dtype, recoding)
        cpu = self.place.device._host
        result = np.empty(source.shape, dtype)
        View.of(put_on(cpu, source)).copy_to(cpu._queue, put_on(cpu, result), recoding)
        return result

    @staticmethod
    def _moved(source: HostOrView, start: int, end: int) -> HostOrView:
        if start == end:
            return source
        return (
            source.moveaxis(start, end)
            if isinstance(source, View)
            else np.moveaxis(source, start, end)
        )
