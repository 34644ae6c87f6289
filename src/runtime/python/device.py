"""Where a program runs: its contexts, and arrays that stay on their device."""

import os
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .native import Buffer, Context

# DLPack's numbers for the kinds of device and of element.
HOST_MEMORY = (1, 3, 11)
DEVICE_MEMORY = {"cuda": (2, 13), "hip": (10,)}
KIND_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}


class Runtime:
    """The contexts of one configuration. They are made when they are first needed.

    A context runs one call at a time. On `c`, threads that call at once get one each. On the other
    back ends one context fills the machine, so they take turns.
    """

    living: "weakref.WeakSet[Runtime]" = weakref.WeakSet()

    def __init__(self, backend: str, settings: dict[str, Any]) -> None:
        self.backend = backend
        self.settings = settings
        self.has_device = backend not in ("c", "multicore")
        self.contexts: list[Context] = []
        self.opening = threading.RLock()
        self.living.add(self)

    def context(self) -> Context:
        for context in self.contexts:
            if not context.callers:
                return context
        with self.opening:
            if self.contexts and self.backend != "c":
                return self.contexts[0]
            self.contexts.append(Context(**self.settings))
            return self.contexts[-1]

    @classmethod
    def recover_from_fork(cls) -> None:
        """Gives up the contexts that other threads were using."""
        for runtime in cls.living:
            runtime.opening = threading.RLock()
            if not runtime.has_device:
                runtime.contexts = [each for each in runtime.contexts if not each.callers]


os.register_at_fork(after_in_child=Runtime.recover_from_fork)


def download(buffer: Buffer, dtype: "np.dtype[Any]") -> NDArray[Any]:
    array = np.empty(buffer.shape, dtype)
    buffer.read_into(array)
    return array


class DeviceArray:
    """An array on a device. `numpy.asarray` copies it to the host. On CUDA and HIP, `from_dlpack`
    of PyTorch, JAX or CuPy takes it without a copy."""

    def __init__(self, backend: str, buffer: Buffer, dtype: "np.dtype[Any]") -> None:
        self._backend = backend
        self._buffer = buffer
        self.dtype = dtype
        self.shape = buffer.shape
        self.ndim = len(buffer.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<{self.dtype} array of shape {self.shape} on {self._backend}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a device reaches the host only as a copy")
        return np.asarray(download(self._buffer, self.dtype), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._backend not in DEVICE_MEMORY:
            raise BufferError("an OpenCL array can only be copied, with numpy.asarray")
        return DEVICE_MEMORY[self._backend][0], self._buffer.home.place()[0]

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The call that made the array has waited for it, so it is ready on every stream."""
        if dl_device and dl_device[0] == HOST_MEMORY[0] and copy is not False:
            return np.asarray(self).__dlpack__(max_version=max_version)
        device, buffer = self.__dlpack_device__(), self._buffer
        if (dl_device and tuple(dl_device) != device) or self.dtype.kind not in KIND_CODES:
            raise BufferError(f"{self!r} cannot be exported so")
        if copy:
            (buffer,) = buffer.home.upload(leaf_code(self.dtype, self.ndim), [buffer])
        own = buffer.home.place()[1]
        return buffer.export_tensor(
            device,
            (KIND_CODES[self.dtype.kind], 8 * self.dtype.itemsize),
            max_version is not None and max_version[0] >= 1,
            stream != own,
        )


# In the order of KzElement.
ELEMENTS = {
    "unit": np.dtype([]),
    "bool": np.dtype(bool),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
}
TENSOR_ELEMENTS = {(KIND_CODES.get(t.kind), 8 * t.itemsize, 1): t for t in ELEMENTS.values()}


def leaf_code(dtype: "np.dtype[Any]", rank: int) -> bytes:
    return bytes([list(ELEMENTS.values()).index(dtype), rank])


def borrow_tensor(runtime: Runtime, tensor: Any) -> DeviceArray | NDArray[Any]:
    """Another library's array, once it is ready on our stream. It stays where it is, unless it is
    not row-major, or is a single number."""
    kind, number = tensor.__dlpack_device__()
    if kind not in DEVICE_MEMORY.get(runtime.backend, ()):
        raise BufferError(f"it is on a device that the back end {runtime.backend} cannot reach")
    context = runtime.context()
    device, stream = context.place()
    if number != device and kind == DEVICE_MEMORY[runtime.backend][0]:
        raise BufferError(f"it is on device {number}, and the module runs on device {device}")
    stream = stream or int(runtime.backend == "cuda")  # which has 1 for the default stream
    try:
        capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # from a library that knows only the first form of DLPack
        capsule = tensor.__dlpack__(stream=stream)
    buffer, element, shape, strides, offset = context.import_tensor(capsule)
    dtype = TENSOR_ELEMENTS.get(element)
    if dtype is None:
        raise BufferError("Futhark has no type for its elements")
    if strides is not None:
        span = download(buffer, ELEMENTS["u8"])
        return np.ndarray(shape, dtype, span, offset, strides)
    array = DeviceArray(runtime.backend, buffer, dtype)
    return array if shape else np.asarray(array)
