"""CUDA streams: the caller's, and the current ones of PyTorch and CuPy."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from lockstep._errors import whole

# A handle, or an object that has one: PyTorch's, CuPy's, or any with `__cuda_stream__`.
StreamLike: TypeAlias = Any

# CUDA and DLPack agree on this handle for the legacy default stream, but DLPack forbids zero.
DEFAULT_STREAM = 1


def handle_of(stream: StreamLike) -> int:
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    handle: Any = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if isinstance(handle, bool) or not hasattr(handle, "__index__"):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {type(stream).__name__}")
    return whole("stream", handle) or DEFAULT_STREAM


def _library_of(array: object) -> Any:
    for name, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        library = sys.modules.get(name)
        if library is not None and isinstance(array, getattr(library, kind, ())):
            return library
    return None


def on_its_device(array: object, number: int) -> AbstractContextManager[object]:
    """These libraries export an array, and name its stream, only while its device is current."""
    library = _library_of(array)
    if library is None:
        return nullcontext()
    switch = library.cuda.device if hasattr(library, "Tensor") else library.cuda.Device
    context: AbstractContextManager[object] = switch(number)
    return context


def current_stream_of(array: object) -> int | None:
    """Needs `on_its_device`. It is None for a library that has no such thing."""
    library = _library_of(array)
    if library is None:
        return None
    if hasattr(library, "Tensor"):
        return handle_of(library.cuda.current_stream())
    return handle_of(library.cuda.get_current_stream())
