"""Numbers and arrays of numbers, from whatever users give to exactly what a program takes.

What has a type of its own, as an array has, may only be widened. Python's numbers have none, and
are read as the program's literals would be.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .device import ELEMENTS, HOST_MEMORY, DeviceArray, Runtime, borrow_tensor, download

# A number, an array or a Buffer.
Leaf = Any

# The kinds of NumPy's that each kind takes, and likewise Python's own types.
TAKEN_KINDS = {"b": "b", "i": "iu", "u": "iu", "f": "iuf", "V": ""}
TAKEN_TYPES: dict[str, set[type]] = {"b": {bool}, "i": {int}, "u": {int}, "f": {int, float}}


class Blank(NamedTuple):
    """An array whose inner sizes the value does not show: an empty list, or the payload of a
    constructor that no value has."""

    outer_shape: tuple[int, ...] = ()


def view_of(argument: NDArray[Any], shape: tuple[int, ...], is_writable: bool) -> NDArray[Any]:
    """NumPy makes a view of a view refer to the owner, so results do not form a chain."""
    view = argument.reshape(-1)[: math.prod(shape)].reshape(shape)
    view.flags.writeable = is_writable
    return view


class Place:
    """A parameter or a result, or a part of one, which knows how to convert its values."""

    leaves: "list[Plain]"

    def __init__(self, path: str, type_name: str) -> None:
        self.path = path
        self.type_name = type_name

    def flatten(self, value: Any, leaves: list[Leaf]) -> None:
        """Appends the value's leaves."""
        raise NotImplementedError

    def build(self, leaves: Iterator[Leaf]) -> object:
        """Takes the value's leaves, as `Plain.receive` gives them."""
        raise NotImplementedError

    def parts(self, value: Any) -> list[Any]:
        """What its records and tuples hold, in order, and as it was given."""
        return [value]

    def join(self, parts: Iterator[Any]) -> object:
        return next(parts)

    def fault(self, complaint: str, kind: type[Exception] = TypeError) -> Exception:
        return kind(f"`{self.path}` has the type {self.type_name}, but {complaint}")

    def wrong_type(self, value: object, wanted: str) -> Exception:
        return self.fault(f"it was given a {type(value).__name__}, and not {wanted}")


class Plain(Place):
    def __init__(self, path: str, element: str, rank: int, runtime: Callable[[], Runtime]) -> None:
        super().__init__(path, "[]" * rank + ("()" if element == "unit" else element))
        self.leaves = [self]
        self.dtype: np.dtype[Any] = ELEMENTS[element]
        self.rank = rank
        self.runtime = runtime
        self.is_hidden = False
        self.literal_types = TAKEN_TYPES.get(self.dtype.kind, set())
        # Python's numbers below these magnitudes need no further look.
        self.safe_literals: dict[type, float] = {}
        if rank == 0 and self.dtype.kind == "f":
            limits = np.finfo(self.dtype)
            self.safe_literals = {float: float(limits.max), int: 2**limits.nmant}
        elif rank == 0 and self.dtype.kind == "i":
            self.safe_literals = {int: np.iinfo(self.dtype).max}

    def flatten(self, value: Any, leaves: list[Leaf]) -> None:
        kind = type(value)
        if kind is np.ndarray and value.dtype is self.dtype and value.ndim == self.rank:
            leaves.append(self.arrange(value))
        elif kind is self.dtype.type and self.rank == 0:
            leaves.append(value)
        elif kind in self.safe_literals and abs(value) <= self.safe_literals[kind]:
            leaves.append(self.dtype.type(value))
        else:
            leaves.append(self.convert(value))

    def build(self, leaves: Iterator[Leaf]) -> object:
        return next(leaves)

    def receive(self, leaf: Leaf, runtime: Runtime, stays_on_device: bool) -> Leaf:
        """A leaf that a context has given, as users see it."""
        if self.rank == 0:
            return np.ndarray((), self.dtype, leaf)[()]
        if self.is_hidden:
            return leaf
        if type(leaf) is tuple:
            return view_of(*leaf)
        if not runtime.has_device:
            return np.ndarray(leaf.shape, self.dtype, leaf)
        if stays_on_device:
            return DeviceArray(runtime.backend, leaf, self.dtype)
        return download(leaf, self.dtype)

    def arrange(self, array: NDArray[Any]) -> NDArray[Any]:
        """A program may index by a bool, so each must be 0 or 1, which NumPy does not ensure."""
        flags = array.flags
        if not (flags.c_contiguous and flags.aligned):
            array = array.copy()
        if self.dtype.kind == "b" and array.view(np.uint8).max(initial=0) > 1:
            return np.asarray(array.view(np.uint8) != 0)
        return array

    def convert(self, value: Any) -> Leaf:
        value = self.locate(value)
        if type(value) is DeviceArray:
            is_ours = value._buffer.home in self.runtime().contexts
            if is_ours and value.dtype == self.dtype and value.ndim == self.rank:
                return value._buffer
        array = self.gather(value, self.rank)
        if isinstance(value, list | tuple) and 0 in array.shape[:-1]:
            shown = array.shape.index(0) + 1
            if not any(array.shape[shown:]):
                return Blank(array.shape[:shown])
        return self.arrange(array.astype(self.dtype, order="C", copy=False))

    def locate(self, value: Any) -> Any:
        """Opens the arrays of other libraries. PyTorch may leave a negation undone, and keeps a
        tensor from being resized only if it has been asked through `__array__`."""
        if isinstance(value, np.ndarray | DeviceArray) or not hasattr(value, "__dlpack__"):
            return value
        try:
            tensor = value.resolve_neg() if hasattr(value, "resolve_neg") else value
            if tensor.__dlpack_device__()[0] not in HOST_MEMORY:
                return borrow_tensor(self.runtime(), tensor)
            return np.asarray(tensor) if hasattr(tensor, "__array__") else np.from_dlpack(tensor)
        except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
            raise self.fault(f"the {type(value).__name__} cannot be read: {error}") from error

    def gather(self, value: Any, rank: int) -> NDArray[Any]:
        """An array of that rank whose elements the type can hold."""
        if self.dtype.kind == "V" and rank == 0 and isinstance(value, tuple) and not value:
            return np.empty((), self.dtype)
        if isinstance(value, list | tuple | range) and rank > 0:
            return self.gather_rows(value, rank)
        if isinstance(value, int | float) and not isinstance(value, np.generic) and rank == 0:
            plain = (
                value if type(value) is bool else (int if isinstance(value, int) else float)(value)
            )
            return self.read_literals([plain]).reshape(())
        array = self.open_array(value)
        if array.ndim != rank:
            shape = f"an array of shape {array.shape}" if array.ndim else "a number"
            raise self.fault(f"it was given {shape}", ValueError)
        if array.dtype != self.dtype and not self.holds(array):
            advice = f"; convert it with .astype('{self.dtype}')" * (self.dtype.kind != "V")
            raise self.fault(f"it was given {array.dtype.name}{advice}")
        return array

    def open_array(self, value: Any) -> NDArray[Any]:
        if isinstance(value, str) and self.dtype == np.uint8:
            value = value.encode()
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            raise self.fault("some of its elements are masked", ValueError)
        array = np.asarray(memoryview(value) if isinstance(value, bytes) else self.locate(value))
        if array.dtype.kind not in "biufcV" or isinstance(value, list | tuple | range):
            raise self.wrong_type(value, "an array of numbers" if self.rank else "a number")
        return array

    def holds(self, array: NDArray[Any]) -> bool:
        """NumPy deems it safe to make int64 a float64. A single number goes by its value."""
        if array.dtype.kind not in TAKEN_KINDS[self.dtype.kind]:
            return False
        if array.ndim == 0:
            with np.errstate(all="ignore"):
                kept = array.astype(self.dtype).item()
            return bool(kept == array.item() or math.isnan(kept))
        if array.dtype.itemsize == 8 and array.dtype.kind != "f" and self.dtype == np.float64:
            return max(int(array.max(initial=0)), -int(array.min(initial=0))) <= 2**53
        return np.can_cast(array.dtype, self.dtype)

    def gather_rows(self, rows: Any, rank: int) -> NDArray[Any]:
        if not rows:
            return np.empty((0,) * rank, self.dtype)
        if rank == 1 and set(map(type, rows)) <= self.literal_types:
            return self.read_literals(rows)
        arrays = [self.gather(row, rank - 1) for row in rows]
        if any(array.shape != arrays[0].shape for array in arrays):
            raise self.fault("its rows have different shapes", ValueError)
        return np.array(arrays, self.dtype)

    def read_literals(self, numbers: Any) -> NDArray[Any]:
        """A float is rounded to the nearest. An int must be kept exactly."""
        if type(numbers[0]) not in self.literal_types:
            raise self.fault(f"it was given the {type(numbers[0]).__name__} {numbers[0]}")
        try:
            with np.errstate(all="ignore", over="raise"):
                array = np.array(list(numbers), self.dtype)
        except (OverflowError, FloatingPointError) as error:
            raise self.fault(f"a number is out of its range: {error}", OverflowError) from None
        if self.dtype.kind == "f" and int in set(map(type, numbers)):
            for number, kept in zip(numbers, array.tolist(), strict=True):
                if type(number) is int and number != kept:
                    raise self.fault(f"that cannot hold {number} exactly", OverflowError)
        return array
