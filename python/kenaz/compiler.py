"""Runs the compiler: to find a program's files, and to build an extension module of them."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

BUNDLED = Path(__file__).with_name("kenaz-compiler")

# What else the compiler reads.
VARIABLES = ["CC", "CFLAGS", "CUDA_HOME", "CUDA_ROOT", "CUDA_PATH", "HIP_PATH", "ROCM_PATH"]


class CompileError(Exception):
    """The program is wrong, or cannot be built here. The message is the compiler's."""


class CompileWarning(UserWarning):
    """What the compiler has said while it built a program."""


def compiler_path() -> Path:
    """A checkout has no compiler inside the package."""
    found = BUNDLED if BUNDLED.exists() else shutil.which("kenaz")
    if not found:
        raise CompileError("there is no `kenaz` on PATH; install the package with pip")
    return Path(found).absolute()


def run(arguments: list[str], folder: Path, source: bytes = b"") -> bytes:
    done = subprocess.run(
        [compiler_path(), *arguments],
        cwd=folder,
        input=source,
        capture_output=True,
        env=os.environ | {"PYTHON": sys.executable},
    )
    said = done.stderr.decode(errors="replace").rstrip()
    if done.returncode:
        raise CompileError(said or f"the compiler ended with status {done.returncode}")
    if said:
        warnings.warn(said, CompileWarning, stacklevel=6)
    return done.stdout


@functools.cache
def processor() -> str:
    """Modules are built for this processor, and machines may share a cache."""
    features = re.search(r"^(flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return features[0] if features else os.uname().machine


class Sources(NamedTuple):
    """A program's files, by paths that stay within one folder. The last is the main one."""

    files: tuple[tuple[str, bytes], ...]

    @classmethod
    def gather(cls, path: Path, text: bytes) -> "Sources":
        """The program with this text, whose imports lie as if it were at `path`."""
        listed = run(["imports", "-"], path.parent, text) if b"import" in text else b""
        paths = [
            Path(os.path.abspath(path.parent / os.fsdecode(x))) for x in listed.splitlines()[:-1]
        ]
        root = os.path.commonpath([each.parent for each in [*paths, path]])
        files = [(each, each.read_bytes()) for each in paths] + [(path, text)]
        return cls(tuple((str(each.relative_to(root)), contents) for each, contents in files))

    def write(self, folder: Path) -> None:
        for name, contents in self.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)


class Build(NamedTuple):
    """All that it takes to build a module, on any machine."""

    sources: Sources
    backend: str
    options: tuple[str, ...]

    def module_name(self) -> str:
        stem = Path(self.sources.files[-1][0]).stem
        return f"{re.sub('[^A-Za-z0-9]', '_', stem)}_fut".lstrip("0123456789")

    def key(self) -> str:
        """Names the module that this machine would build."""
        compiler = compiler_path().stat()
        environment = [os.environ.get(name) for name in VARIABLES]
        whole = self, compiler.st_size, compiler.st_mtime_ns, environment, processor()
        return hashlib.sha256(ascii(whole).encode()).hexdigest()[:32]

    def run(self, folder: Path) -> Path:
        """Builds it in an empty folder. Messages name the files as `sources` does."""
        output = folder / self.module_name()
        self.sources.write(folder / "sources")
        options = [f"--backend={self.backend}", "--native", *self.options, "-o", str(output)]
        run(["python", *options, "--", self.sources.files[-1][0]], folder / "sources")
        return output.with_suffix(".abi3.so")
