"""Finds a program's module: in this process, or in the cache, or else by building it."""

import contextlib
import functools
import hashlib
import os
import tempfile
import threading
import weakref
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from .compiler import Build, Sources

SEAL_BYTES = hashlib.sha256().digest_size

living: weakref.WeakValueDictionary[tuple[str, str], ModuleType] = weakref.WeakValueDictionary()


def load(
    path: str | os.PathLike[str],
    backend: str = "multicore",
    *,
    options: Sequence[str] = (),
    **settings: Any,
) -> ModuleType:
    """The module of a Futhark file. It is built once, and again whenever a source has changed.

    `backend` is c, multicore, opencl, cuda or hip. `options` go to the compiler, as in
    ["--fast-math"]. `settings` are those of the module's `kenaz.configure`, such as threads=4.
    """
    path = Path(os.path.abspath(path))
    return instance(
        Build(Sources.gather(path, path.read_bytes()), backend, listed(options)), settings
    )


def compile(
    source: str, backend: str = "multicore", *, options: Sequence[str] = (), **settings: Any
) -> ModuleType:
    """As `load`, of a program's text. Its imports are relative to the working directory."""
    sources = Sources.gather(Path.cwd() / "<source>.fut", source.encode())
    return instance(Build(sources, backend, listed(options)), settings)


def listed(options: Sequence[str]) -> tuple[str, ...]:
    return (options,) if isinstance(options, str) else tuple(options)


def instance(build: Build, settings: dict[str, Any]) -> ModuleType:
    identity = build.key(), repr(sorted(settings.items()))
    module = living.get(identity)
    if module is None or not module.kenaz.is_as_loaded:
        module = cached_module(build, identity[0]) or built_module(build, identity[0])
        if settings:
            module.kenaz.configure(**settings)
        travelling = {name: value for name, value in settings.items() if name != "stream"}
        module.kenaz.recipe = unpickle, (build, travelling)
        module.kenaz.is_as_loaded = True
        living[identity] = module
    return module


def unpickle(build: Build, settings: dict[str, Any]) -> ModuleType:
    """A worker gets the module anew with each task, and should not start it anew."""
    with unpickling:
        return keep_alive(instance(build, settings))


@functools.lru_cache(maxsize=16)
def keep_alive(module: ModuleType) -> ModuleType:
    return module


def renew_lock() -> None:
    global unpickling
    unpickling = threading.Lock()


unpickling = threading.Lock()  # or each of a worker's threads would build the module
os.register_at_fork(after_in_child=renew_lock)


def import_extension(name: str, path: Path) -> ModuleType:
    loader = ExtensionFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    module = module_from_spec(spec)
    loader.exec_module(module)
    return module


# ---- The cache, which is the compiler's, and which that keeps within bounds ----


def cache_entry(key: str) -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(root, "kenaz", f"{key}.module")


def cached_module(build: Build, key: str) -> ModuleType | None:
    """An entry ends with its hash, since a damaged library would crash the process."""
    entry = cache_entry(key)
    with contextlib.suppress(OSError, ImportError):
        contents = entry.read_bytes()
        if hashlib.sha256(contents[:-SEAL_BYTES]).digest() == contents[-SEAL_BYTES:]:
            with contextlib.suppress(OSError):
                entry.touch()
            return import_extension(build.module_name(), entry)
    return None


def built_module(build: Build, key: str) -> ModuleType:
    entry = cache_entry(key)
    with tempfile.TemporaryDirectory(prefix="kenaz-") as folder:
        library = build.run(Path(folder))
        contents = library.read_bytes()
        with contextlib.suppress(OSError):
            draft = entry.with_suffix(f".{Path(folder).name}")
            draft.write_bytes(contents + hashlib.sha256(contents).digest())
            draft.replace(entry)
        return cached_module(build, key) or import_extension(build.module_name(), library)
