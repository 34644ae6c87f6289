"""Reads NVIDIA's machine code, and finds the path through a kernel on which it does its work."""

import math
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

WARP = 32


@dataclass(eq=False)
class Instruction:
    text: str
    is_conditional: bool
    opcode: str
    modifiers: list[str]
    target: str | None

    @property
    def width(self) -> int:
        """The bytes that a load or store moves for each thread."""
        sizes = [re.fullmatch(r"[USF]?(8|16|32|64|128)", word) for word in self.modifiers]
        return next((int(size[1]) // 8 for size in sizes if size), 4)

    @property
    def is_signal(self) -> bool:
        """Between blocks, and so not data."""
        return self.opcode in ("LD", "LDG", "ST", "STG") and "STRONG" in self.modifiers

    @property
    def loaded(self) -> int:
        """Bytes of global memory."""
        return self.width if self.opcode in ("LDG", "LDGSTS") and not self.is_signal else 0

    @property
    def stored(self) -> int:
        return self.width if self.opcode == "STG" and not self.is_signal else 0

    @property
    def multiply_adds(self) -> float:
        """For each thread. A warp shares a matrix instruction, and four warps a GMMA."""
        if self.opcode.endswith("GMMA"):
            return math.prod(map(int, self.modifiers[0].split("x"))) / (4 * WARP)
        if shape := self.opcode.endswith("MMA") and re.fullmatch(
            r"(16|8)8(\d+)", self.modifiers[0]
        ):
            return int(shape[1]) * 8 * int(shape[2]) / WARP
        if self.opcode == "HFMA2" and "-RZ, RZ" in self.text:  # how ptxas moves a constant
            return 0
        return {"FFMA": 1, "DFMA": 1, "HFMA2": 2, "IDP": 4}.get(self.opcode, 0)


Trace = list[Instruction]
Work = Callable[[Trace], float]


def in_widest(accesses: Iterable[int]) -> int:
    """The bytes that the widest of them move. Narrow ones beside those are mostly a fallback."""
    widths = sorted(accesses)
    return widths[-1] * widths.count(widths[-1]) if widths else 0


def bytes_loaded(path: Trace) -> int:
    return in_widest(i.loaded for i in path)


def bytes_stored(path: Trace) -> int:
    return in_widest(i.stored for i in path)


@dataclass(eq=False)
class Block:
    instructions: Trace = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)

    @property
    def is_rare(self) -> bool:
        """Few threads call the slow path of a division, or signal to other blocks."""
        return any(i.opcode == "CALL" or i.is_signal for i in self.instructions)


END = Block()


@dataclass(eq=False)
class Kernel:
    name: str
    entry: Block
    registers: int
    spilled_bytes: int
    shared_bytes: int
    threads: int = 0


# ---- Reading ----


def parse_blocks(listing: str) -> Block:
    """Gives the entry of a function's control-flow graph."""
    blocks, labels = [Block()], {}
    for line in listing.splitlines():
        if label := re.match(r"(\S+):$", line):
            blocks.append(Block())
            labels[label[1]] = blocks[-1]
        elif parts := re.match(r"\s*/\*\w+\*/\s+((@\S+ )?([\w.]+)(.*?))\s*;", line):
            opcode, *modifiers = parts[3].split(".")
            target = re.search(r"`\((.*)\)", parts[4])
            is_conditional = bool(parts[2] or re.match(r" !?U?P\d", parts[4]))
            blocks[-1].instructions.append(
                Instruction(parts[1], is_conditional, opcode, modifiers, target and target[1])
            )
            if opcode in ("BRA", "EXIT", "RET"):
                blocks.append(Block())
    for block, following in zip(blocks, blocks[1:], strict=False):
        last = block.instructions[-1] if block.instructions else None
        # BRA.DIV leaves for slow code if a warp has diverged.
        if not last or last.opcode not in ("BRA", "EXIT", "RET") or "DIV" in last.modifiers:
            block.successors = [following]
        else:
            taken = labels[last.target] if last.target and last.opcode == "BRA" else END
            block.successors = [following, taken] if last.is_conditional else [taken]
    return blocks[0]


def nvdisasm() -> str:
    packaged = Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/nvdisasm")
    found = next(map(str, packaged), None) or shutil.which("nvdisasm")
    if not found:
        raise SystemExit("There is no nvdisasm: run scripts/setup --tests.")
    return found


def read_kernels(cubin: Path, log: str) -> dict[str, Kernel]:
    """The log is that of `ptxas -v`."""
    listing = subprocess.check_output([nvdisasm(), "-c", cubin], text=True)
    pieces = re.split(r"^\.text\.(\S+):$", listing, flags=re.MULTILINE)
    code = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    kernels = {}
    for report in log.split("Compiling entry function '")[1:]:
        name = report.partition("'")[0]
        found = [
            re.search(rf"(\d+) {what}", report)
            for what in ("registers", "bytes spill", "bytes smem")
        ]
        registers, spilled, shared = (int(number[1]) if number else 0 for number in found)
        kernels[name] = Kernel(name, parse_blocks(code[name]), registers, spilled, shared)
    return kernels


# ---- The usual path ----

Edge = tuple[Block, Block]


def back_edges(entry: Block) -> list[Edge]:
    edges: list[Edge] = []
    is_open: dict[Block, bool] = {}

    def visit(block: Block) -> None:
        is_open[block] = True
        for successor in block.successors:
            if successor not in is_open:
                visit(successor)
            elif is_open[successor]:
                edges.append((block, successor))
        is_open[block] = False

    visit(entry)
    return edges


def usual_path(
    first: Block, last: Block, loops: set[Edge], work: Work, shunned: Container[Block] = ()
) -> Trace:
    """Goes once round each loop on its way. It takes no branch that only skips code, unless that
    code is rare. Among true alternatives it takes the one with the most work that needs no guard,
    and in the end the shortest."""

    def onward(block: Block) -> list[Block]:
        ways = [] if block == last else block.successors
        return [to for to in ways if (block, to) not in loops and to not in shunned]

    @cache
    def reached(block: Block) -> frozenset[Block]:
        beyond: Iterable[frozenset[Block]] = [] if block.is_rare else map(reached, onward(block))
        return frozenset([block]).union(*beyond)

    def merit(path: Trace) -> tuple[float, ...]:
        unguarded = [i for i in path if not i.is_conditional]
        return work(unguarded), work(path), bytes_stored(path), -len(path)

    @cache
    def best(block: Block) -> Trace | None:
        ways = [to for to in onward(block) if best(to) is not None]
        ways = [to for to in ways if not any(to in reached(by) for by in ways if by != to)]
        paths = [path for path in map(best, ways) if path is not None]
        return (
            block.instructions + max(paths, key=merit, default=[])
            if paths or block == last
            else None
        )

    return best(first) or []


def widest_load(path: Trace) -> int:
    return max((i.loaded for i in path), default=0)


def inner_loop(kernel: Kernel, work: Work) -> Trace:
    """The trip with the most work for each instruction: through the whole kernel, or round one of
    the loops on that way. Where loads are the work, a loop with narrow ones is for a remainder."""
    loops = back_edges(kernel.entry)
    trips = {head: usual_path(head, latch, set(loops), work) for latch, head in loops}
    anyhow = usual_path(kernel.entry, END, set(loops), work)
    remainders = {
        head
        for head, trip in trips.items()
        if 0 < widest_load(trip) < widest_load(anyhow)
        and not work([i for i in trip if not i.loaded])
    }
    whole = usual_path(kernel.entry, END, set(loops), work, remainders)
    whole = whole if work(whole) else anyhow
    met = [trip for head, trip in trips.items() if head not in remainders and trip[-1] in whole]
    return max([whole, *met], key=lambda path: work(path) / max(len(path), 1))
