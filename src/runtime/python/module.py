"""What users import: a module of entry points."""

import importlib
import inspect
import json
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from .device import ELEMENTS, DeviceArray, Runtime, leaf_code
from .leaves import Blank, Leaf, Plain
from .native import Buffer
from .values import Abstract, Description, fill_blanks, make_place


class Program:
    """The attribute `kenaz` of a module: how it runs, and what is not an entry point."""

    def __init__(self, module: ModuleType, description: Description) -> None:
        self.backend: str = description["backend"]
        self.stub: str = description["stub"]
        self._module = module
        self._runtime = Runtime(self.backend, {})
        self.abstract_types: dict[str, Abstract] = {}
        self.is_as_loaded = True
        # How to get the module in another process. `kenaz.load` has its own way.
        self.recipe: tuple[Callable[..., ModuleType], tuple[Any, ...]]
        self.recipe = importlib.import_module, (module.__name__,)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._module, "kenaz")

    def runtime(self) -> Runtime:
        return self._runtime

    def configure(
        self,
        *,
        threads: int = 0,
        device: str | int | None = None,
        platform: str | None = None,
        stream: int | None = None,
        tuning: dict[str, int] | None = None,
        profile: bool = False,
        log: bool = False,
    ) -> None:
        """Starts afresh with these settings. Values that were made before stay valid.

        `threads` is for `multicore`; by default, one for each CPU. `device` and `platform` are
        parts of a name, or a device's number. `stream` is the address of a CUDA or HIP stream.
        """
        if stream is not None and self.backend not in ("cuda", "hip"):
            raise ValueError(f"the back end {self.backend} has no streams")
        settings = {
            "threads": threads,
            "device": f"#{device}" if isinstance(device, int) else device,
            "platform": platform,
            "stream": stream,
            "tuning": dict(tuning or {}),
            "profile": profile,
            "log": log,
        }
        runtime = Runtime(self.backend, settings)
        runtime.context()
        self._runtime = runtime
        self.is_as_loaded = False

    def to_device(self, array: object) -> object:
        """A copy on the device. A call with such an argument leaves its arrays there."""
        source = np.asarray(array)
        names = [name for name, each in ELEMENTS.items() if each == source.dtype.newbyteorder("=")]
        if not names or source.ndim == 0:
            raise TypeError("only an array of one of Futhark's types of number can go to a device")
        place = Plain("array", names[0], source.ndim, self.runtime)
        if not self._runtime.has_device:
            return place.convert(source).copy()
        codes = leaf_code(place.dtype, place.rank)
        (buffer,) = self._runtime.context().upload(codes, [place.convert(source)])
        return DeviceArray(self.backend, buffer, place.dtype)

    def restore(self, type_name: str, stored: bytes) -> object:
        """The handle whose `store`, or a C library's futhark_store_opaque_*, gave these bytes."""
        place = self.abstract_types.get(type_name)
        if not place:
            raise ValueError(
                f"{type_name!r} is none of the abstract types {list(self.abstract_types)}"
            )
        hidden = bytes([True] * len(place.leaves))
        leaves = self._runtime.context().restore(type_name, place.codes, hidden, stored)
        pairs = zip(place.leaves, leaves, strict=True)
        return place.build(each.receive(leaf, self._runtime, True) for each, leaf in pairs)

    def report(self) -> Any:
        """Peak memory and, under `profile=True`, the times since the last report."""
        return json.loads(self._runtime.context().report())

    def clear_caches(self) -> None:
        """Frees the memory that is kept for later calls."""
        for context in self._runtime.contexts:
            context.clear_caches()


class TypeName(str):
    """Shows in a signature without quotes."""

    __repr__ = str.__str__


class Entry:
    """An entry point. With `__get__` it is a routine to `help`."""

    def __init__(self, program: Program, number: int, about: Description) -> None:
        self.__name__ = self.__qualname__ = about["name"]
        self.__module__ = program._module.__name__
        self.__doc__ = about["doc"]
        self._program = program
        self._number = number
        self._params = [make_place(each, each["name"], program) for each in about["params"]]
        self._result = make_place(about["result"], "result", program)
        self._hidden = bytes(leaf.is_hidden for leaf in self._result.leaves)
        self._param_leaves = [leaf for param in self._params for leaf in param.leaves]
        self._sizes = about["sizes"]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(p.path, kind, annotation=TypeName(p.type_name))
                for p in self._params
            ],
            return_annotation=TypeName(self._result.type_name),
        )

    def __get__(self, instance: object, owner: type | None = None) -> "Entry":
        return self

    def __repr__(self) -> str:
        return f"<entry point {self.__name__}{self.__signature__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._program._module, self.__name__)

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        return self._run(arguments, keywords, False)

    def in_place(self, /, *arguments: object, **keywords: object) -> Any:
        """Calls it, and lets it overwrite the arguments that it consumes."""
        return self._run(arguments, keywords, True)

    def _run(self, arguments: tuple[Any, ...], keywords: dict[str, Any], in_place: bool) -> object:
        if keywords or len(arguments) != len(self._params):
            try:
                arguments = self.__signature__.bind(*arguments, **keywords).args
            except TypeError as error:
                raise TypeError(f"{self.__name__}{self.__signature__}: {error}") from None
        leaves: list[Leaf] = []
        for i, param in enumerate(self._params):
            param.flatten(arguments[i], leaves)
        if Blank in map(type, leaves):
            fill_blanks(leaves, self._param_leaves, self._sizes)
        runtime = self._program._runtime
        results = runtime.context().call(self._number, leaves, self._hidden, in_place)
        stays = runtime.has_device and any(type(x) is Buffer and not x.is_hidden for x in leaves)
        for i, place in enumerate(self._result.leaves):
            results[i] = place.receive(results[i], runtime, stays)
        return self._result.build(iter(results))


class Module(ModuleType):
    kenaz: Program

    def __reduce__(self) -> tuple[Any, ...]:
        return self.kenaz.recipe


def populate(module: ModuleType, text: str) -> None:
    description = json.loads(text)
    program = Program(module, description)
    entries = [Entry(program, i, about) for i, about in enumerate(description["entries"])]
    vars(module).update({entry.__name__: entry for entry in entries})
    vars(module).update(kenaz=program, __all__=[entry.__name__ for entry in entries])
    module.__doc__ = f"A Futhark program, which Kenaz has compiled for `{program.backend}`."
    module.__class__ = Module
