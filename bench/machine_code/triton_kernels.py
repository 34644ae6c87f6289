"""Peers in Triton, for sizes that are multiples of their tiles. They are only compiled."""

# mypy: allow-untyped-decorators
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def softmax(rows: tl.tensor, results: tl.tensor, WIDTH: tl.constexpr) -> None:
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(rows + at)
    weights = tl.exp(8 * (row - tl.max(row, 0)))
    tl.store(results + at, weights / tl.sum(weights, 0))


@triton.jit
def product(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    depth: tl.tensor,
    width: tl.tensor,
    SLAB: tl.constexpr,
    TURNED: tl.constexpr,
) -> None:
    """If it is TURNED, `b` has a row for each column of `c`."""
    rows = (tl.program_id(0) * 128 + tl.arange(0, 128))[:, None]
    columns = (tl.program_id(1) * 128 + tl.arange(0, 128))[None, :]
    along = tl.arange(0, SLAB)
    left = a + rows * depth + along[None, :]
    right = b + (columns * depth + along[:, None] if TURNED else along[:, None] * width + columns)
    sums = tl.zeros((128, 128), c.dtype.element_ty)
    for _ in range(0, depth, SLAB):
        sums = tl.dot(tl.load(left), tl.load(right), sums, "ieee", out_dtype=sums.dtype)
        left += SLAB
        right += SLAB if TURNED else SLAB * width
    tl.store(c + rows * width + columns, sums)


@triton.jit
def attention(
    q: tl.tensor, k: tl.tensor, v: tl.tensor, results: tl.tensor, length: tl.tensor
) -> None:
    """A block takes 64 queries of 64 numbers through the keys of their head, 32 at a time."""
    head = tl.program_id(1) * length * 64 + tl.arange(0, 64)[None, :]
    own = head + (tl.program_id(0) * 64 + tl.arange(0, 64))[:, None] * 64
    queries = tl.load(q + own)
    peaks = tl.full((64,), -float("inf"), tl.float32)
    totals = tl.zeros((64,), tl.float32)
    sums = tl.zeros((64, 64), tl.float32)
    for first in range(0, length, 32):
        at = head + (first + tl.arange(0, 32))[:, None] * 64
        scores = tl.dot(queries, tl.trans(tl.load(k + at)), None, "ieee") / 8
        higher = tl.maximum(peaks, tl.max(scores, 1))
        weights, decay = tl.exp(scores - higher[:, None]), tl.exp(peaks - higher)
        totals = totals * decay + tl.sum(weights, 1)
        sums = tl.dot(weights.to(queries.dtype), tl.load(v + at), sums * decay[:, None], "ieee")
        peaks = higher
    tl.store(results + own, sums / totals[:, None])


# The kernel, its warps, and for each of its parameters a type or a constant.
PEERS: dict[str, tuple[Any, int, list[str | int]]] = {
    "softmax": (softmax, 4, ["*fp32", "*fp32", 1024]),
    "matmul": (product, 8, ["*fp32", "*fp32", "*fp32", "i32", "i32", 16, False]),
    "halves": (product, 8, ["*fp16", "*fp16", "*fp32", "i32", "i32", 64, True]),
    "quantised": (product, 8, ["*i8", "*i8", "*i32", "i32", "i32", 128, True]),
    "attention": (attention, 8, ["*fp32", "*fp32", "*fp32", "*fp32", "i32"]),
    "heads": (attention, 4, ["*fp16", "*fp16", "*fp16", "*fp32", "i32"]),
}


def variants(name: str) -> list[tuple[str, int]]:
    """Labels and generations. Triton uses `mma.sync` only if it is told of an older card."""
    if name not in PEERS:
        return []
    is_narrow = PEERS[name][2][0] != "*fp32"
    return [("Triton, mma", 80), ("Triton, wgmma", 90)] if is_narrow else [("Triton", 90)]


def compile_peer(name: str, generation: int) -> tuple[str, int]:
    """Gives PTX, and the shared bytes that it is launched with."""
    kernel, warps, params = PEERS[name]
    given = dict(zip(kernel.arg_names, params, strict=True))
    types = {key: it if isinstance(it, str) else "constexpr" for key, it in given.items()}
    constants = {key: it for key, it in given.items() if not isinstance(it, str)}
    aligned = {
        (i,): [["tt.divisibility", 16]] for i, it in enumerate(params) if isinstance(it, str)
    }
    source = triton.compiler.ASTSource(kernel, types, constants, aligned)
    compiled = triton.compile(
        source,
        GPUTarget("cuda", generation, 32),
        {"num_warps": warps, "enable_fp_fusion": True, "ptx_version": 87},
    )
    return compiled.asm["ptx"], compiled.metadata.shared
