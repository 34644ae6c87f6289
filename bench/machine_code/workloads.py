"""What each workload's useful operation is: how to count it in machine code, and in a whole run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from sass import Trace, Work, bytes_loaded, bytes_stored


@dataclass
class Operation:
    name: str
    work: Work
    # Takes the scalars and dimensions of the arguments, in order. None if the data decide.
    count: Callable[..., float] | None = None


def multiply_adds(count: Callable[..., float] | None = None) -> Operation:
    return Operation("mad", lambda path: sum(i.multiply_adds for i in path), count)


def reads(size: int, count: Callable[..., float] | None = None) -> Operation:
    """Elements, for each of which so many bytes are loaded."""
    name = "element" if size > 1 else "byte"
    return Operation(name, lambda path: bytes_loaded(path) / size, count)


def passes(size: int, count: Callable[..., float] | None = None) -> Operation:
    """Likewise, but only on a path that also stores results."""

    def work(path: Trace) -> float:
        return reads(size).work(path) if bytes_stored(path) else 0

    return Operation("element", work, count)


def scanned(size: int, count: Callable[..., float]) -> Operation:
    """Likewise, but only those that are loaded ahead of a warp's shuffles."""

    def work(path: Trace) -> float:
        ahead = list(takewhile(lambda i: i.opcode != "SHFL", path))
        return reads(size).work(ahead) if ahead != path else 0

    return Operation("element", work, count)


def marked(name: str, mark: str, each: int, count: Callable[..., float] | None = None) -> Operation:
    """What has so many instructions that match a pattern."""
    return Operation(
        name, lambda path: sum(bool(re.search(mark, i.text)) for i in path) / each, count
    )


OPERATIONS = {
    "attention": multiply_adds(lambda h, n, d, *_: 2 * h * n * n * d),
    "blackscholes": passes(12, lambda n, *_: n),
    "cholesky": marked("product", "DMUL", 1, lambda batch, n, _: batch * (n**3 - n) / 6),
    "convlayer": multiply_adds(lambda b, h, w, c, f, *_: b * (h - 2) * (w - 2) * f * 9 * c),
    "convolution": multiply_adds(lambda b, h, w, c, f, *_: b * h * w * f * 9 * c),
    "dot": reads(16, lambda n, _: n),
    "filter": scanned(4, lambda n: n),
    "halves": multiply_adds(lambda n, m, p, _: n * m * p),
    "heads": multiply_adds(lambda h, n, d, *_: 2 * h * n * n * d),
    "heat": marked("point", "FMUL", 1, lambda steps, n, m: steps * n * m),
    "histogram": marked("update", "ATOMS|REDG", 1, lambda n: 2 * n),
    "kmeans": multiply_adds(lambda k, rounds, n, d: k * rounds * n * d),
    "mandelbrot": marked("step", "FSETP", 1),
    "matmul": multiply_adds(lambda n, m, _, p: n * m * p),
    "mss": reads(1, lambda n: n),
    "nbody": marked("pair", "MUFU.RSQ", 1, lambda n, _: n * n),
    "quantised": multiply_adds(lambda n, m, p, _: n * m * p),
    "radixsort": passes(4, lambda n: 16 * n),
    "scan": scanned(4, lambda n: n),
    "softmax": passes(4, lambda n, m: n * m),
    "spmv": scanned(8, lambda n, *_: n),
    "training": multiply_adds(lambda n, m, h, _, p, __: n * h * (2 * m + 3 * p)),
    "transpose": passes(8, lambda n, m: n * m),
    "wave3d": marked("point", "FMUL", 2, lambda steps, n, *_: steps * n**3),
}
