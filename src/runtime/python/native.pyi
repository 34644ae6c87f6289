"""What the C files define. A leaf goes in as a Buffer, or as anything row-major with the buffer
protocol. It comes out as a Buffer, or as the bytes of a number; or if it lies at the start of an
argument, as that argument, its own shape, and whether it may be written. `types` has a KzElement
and a rank for each leaf, and `hidden` says for each whether it is for a handle."""

from typing import Any

class Buffer:
    home: Context
    shape: tuple[int, ...]
    is_hidden: bool
    is_spent: bool
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def read_into(self, target: object) -> None: ...
    def export_tensor(
        self, device: tuple[int, int], kind: tuple[int, int], versioned: bool, other_stream: bool
    ) -> object: ...

class Context:
    callers: int
    def __init__(self, **settings: object) -> None: ...
    def call(self, entry: int, leaves: list[Any], hidden: bytes, in_place: bool) -> list[Any]: ...
    def upload(self, types: bytes, leaves: list[Any]) -> list[Buffer]: ...
    def store(self, types: bytes, leaves: list[Any]) -> bytes: ...
    def restore(self, name: str, types: bytes, hidden: bytes, stored: object) -> list[Any]: ...
    def import_tensor(
        self, capsule: object
    ) -> tuple[Buffer, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, int]:
        """Gives its memory, its code, bits and lanes, and its shape. Unless it is row-major, the
        memory is a span of bytes, and the last two are the strides and the first element's place.
        """

    def place(self) -> tuple[int, int]:
        """The device's number and the stream, on CUDA and HIP."""

    def report(self) -> bytes: ...
    def clear_caches(self) -> None: ...
