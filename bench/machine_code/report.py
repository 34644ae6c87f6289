"""The table of bench/machine-code. A run on the stand-in says which kernel does most of the work,
how it is launched and how many bytes move. The real NVRTC gives its code."""

import argparse
import importlib.util
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sass import WARP, Kernel, Trace, bytes_loaded, inner_loop, read_kernels
from workloads import OPERATIONS, Operation, multiply_adds, passes, reads

BENCH = Path(__file__).resolve().parent.parent
KENAZ = Path(os.environ.get("KENAZ", BENCH.parent / "build/kenaz")).resolve()
TESTS = KENAZ.parent / "tests/cuda"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def call(*command: str | Path, given: bytes = b"", **variables: str) -> tuple[bytes, str]:
    """Gives its standard output and error."""
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | variables)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed: {done.stderr.decode()}")
    return done.stdout, done.stderr.decode()


# ---- An H100 SXM ----

BYTES_A_SECOND = 3.35e12
CYCLES_A_SECOND = 132 * 1.98e9  # of all multiprocessors
ISSUED_A_CYCLE = 4 * WARP
MULTIPLY_ADDS_A_CYCLE = {"DFMA": 64, "HMMA": 2048, "HGMMA": 2048, "IMMA": 4096, "IGMMA": 4096}


def occupancy(kernel: Kernel) -> float:
    """The share of a multiprocessor's 64 warps that its registers and shared memory allow."""
    warps = math.ceil(kernel.threads / WARP)
    by_registers = 4 * (512 // (8 * math.ceil(kernel.registers / 8))) // warps
    by_memory = (228 << 10) // (kernel.shared_bytes + 1024)
    return min(by_registers, by_memory, 64 // warps, 32) * warps / 64


def roofline(path: Trace, trips: float, floor: float) -> tuple[float, str]:
    """The least seconds for so many trips of a thread and bytes, and what sets them."""
    cycles = {"issue": len(path) / ISSUED_A_CYCLE}
    for opcode, rate in MULTIPLY_ADDS_A_CYCLE.items():
        cycles[opcode] = sum(i.multiply_adds for i in path if i.opcode == opcode) / rate
    seconds = [(trips * each / CYCLES_A_SECOND, unit) for unit, each in cycles.items()]
    return max([*seconds, (floor / BYTES_A_SECOND, "memory")])


# ---- Kenaz's kernels ----


def data_set(program: Path, name: str) -> list[str]:
    found = re.search(rf'^-- "{name}" .*?input {{ (.*?) }}', program.read_text(), re.MULTILINE)
    return found[1].split() if found else []


def sizes(arguments: list[str]) -> list[int]:
    return [int(size) for it in arguments for size in re.findall(r"(?:^|\[)(\d+)", it)]


def array_bytes(arguments: list[str]) -> int:
    arrays = [re.fullmatch(r"\[.*\][iuf](\d+)", argument) for argument in arguments]
    return sum(math.prod(sizes([array[0]])) * int(array[1]) // 8 for array in arrays if array)


@dataclass
class Run:
    kernels: list[Kernel]  # the busiest first
    traffic: float = 0  # over the floor
    floor: float = 0  # the bytes of arguments and results, at the "gpu" size


def run(program: Path, flags: list[str], scratch: Path) -> Run:
    """Without a data set to run, it has all the kernels."""
    executable, cubin, counts = scratch / "program", scratch / "cubin", scratch / "counts"
    call(KENAZ, "cuda", *flags, program, "-o", executable, CFLAGS="-O0")
    call(executable, "--dump-cuda", scratch / "source")
    log = call(TESTS / "compile-for-gpu", cubin, given=(scratch / "source").read_bytes())[1]
    kernels = read_kernels(cubin, log)
    arguments = data_set(program, "scaled") or data_set(program, "tiled")
    if not arguments:
        return Run(sorted(kernels.values(), key=lambda kernel: kernel.name))
    given = call(KENAZ, "dataset", "-b", *(f"--generate={it}" for it in arguments))[0]
    options = ["-b", "--default-threshold=256"]  # as in bench/traffic
    results = call(TESTS / "run", executable, *options, given=given, STAND_IN_METER=str(counts))[0]
    *launches, totals = (line.split() for line in counts.read_text().splitlines())
    accesses: Counter[str] = Counter()
    for name, threads, shared_bytes, count in launches:
        kernels[name].threads, kernels[name].shared_bytes = int(threads), int(shared_bytes)
        accesses[name] += int(count)
    busiest = [kernels[name] for name, _ in accesses.most_common()]
    if array_bytes(arguments) == 0:
        return Run(busiest)
    floor = len(given) + len(results)
    scale = array_bytes(data_set(program, "gpu")) / array_bytes(arguments)
    return Run(busiest, int(totals[3]) / floor, floor * scale)


# ---- Their peers ----

# Patterns for the mangled names of the kernels in peers.cu. CUB makes each histogram on its own.
CUB_KERNELS = {
    "dot": "DeviceReduceKernel",
    "filter": "DeviceSelectSweepKernel",
    "histogram": "SweepKernel.*(Li256ELi1ELi1E.*BinILi256E|Li0ELi1ELi1E.*BinILi100000E)",
    "mss": "summarise",
    "radixsort": "OnesweepKernel",
    "scan": "DeviceScanKernel.*policy_hubIj",
}


def assemble(ptx: str, scratch: Path) -> list[Kernel]:
    source, cubin = scratch / "peer.ptx", scratch / "peer.cubin"
    source.write_text(ptx)
    log = call(TOOLKIT / "bin/ptxas", "-v", "-arch=sm_90a", source, "-o", cubin)[1]
    kernels = read_kernels(cubin, log)
    for name, threads in re.findall(r"\.entry (\w+)[^{]*\.(?:max|req)ntid (\d+)", ptx):
        kernels[name].threads = int(threads)
    return list(kernels.values())


@cache
def cub_kernels(scratch: Path) -> list[Kernel]:
    flags = ["-O3", "-std=c++17", "-arch=sm_90", "-ptx"]
    call(TOOLKIT / "bin/nvcc", *flags, BENCH / "peers.cu", "-o", scratch / "cub.ptx")
    return assemble((scratch / "cub.ptx").read_text(), scratch)


def peers(name: str, scratch: Path) -> list[tuple[str, Kernel]]:
    if name in CUB_KERNELS:
        return [("CUB", it) for it in cub_kernels(scratch) if re.search(CUB_KERNELS[name], it.name)]
    if not importlib.util.find_spec("triton"):
        return []
    import triton_kernels

    found = []
    for label, generation in triton_kernels.variants(name):
        ptx, shared_bytes = triton_kernels.compile_peer(name, generation)
        [kernel] = assemble(ptx, scratch)
        kernel.shared_bytes += shared_bytes
        found.append((label, kernel))
    return found


# ---- The table ----

ROW = "{:13} {:16} {:>4} {:>6} {:>9} {:>6} {:>6} {:>8} {:8} {:>6} {:>4} {:>6} {:>9} {}"
HEADINGS = "|kernel|regs|spills|occupancy|loads|stores|instrs|for each|maths||moved|bound ms|by"


def widths(accesses: list[int]) -> str:
    return ",".join(str(width) for width in sorted(set(accesses), reverse=True) if width) or "-"


def mathematics(path: Trace) -> list[str]:
    """The opcode that does most of the multiply-adds, and its share of the instructions."""
    done: dict[str, float] = {}
    for instruction in path:
        done[instruction.opcode] = done.get(instruction.opcode, 0) + instruction.multiply_adds
    opcode = max(done, key=done.__getitem__)
    share = sum(i.opcode == opcode and i.multiply_adds > 0 for i in path) / len(path)
    return [opcode, f"{share:.0%}"] if done[opcode] else ["-", "-"]


def guess_operation(kernel: Kernel) -> Operation:
    products = multiply_adds()
    is_product = "tiled" in kernel.name and products.work(inner_loop(kernel, products.work))
    return products if is_product else reads(1)


def describe(program: Path, label: str, kernel: Kernel, measured: Run, listing: bool) -> None:
    """Only the main kernel and its peers do the workload's operation, and so have a bound."""
    is_ours, is_main = kernel in measured.kernels, kernel not in measured.kernels[1:]
    operation = OPERATIONS.get(program.stem) if is_main else None
    operation = operation or guess_operation(kernel)
    path = inner_loop(kernel, operation.work)
    work, large = operation.work(path), sizes(data_set(program, "gpu"))
    trips = operation.count(*large) / work if operation.count and large and work else 0
    seconds, limit = roofline(path, trips, measured.floor if is_main else 0)
    print(
        ROW.format(
            program.stem,
            label,
            kernel.registers,
            kernel.spilled_bytes,
            f"{occupancy(kernel):.0%}" if kernel.threads else "-",
            widths([i.loaded for i in inner_loop(kernel, bytes_loaded)]),
            widths([i.stored for i in inner_loop(kernel, passes(1).work)]),
            *((f"{len(path) / work:#.3g}".rstrip("."), operation.name) if work else "--"),
            *mathematics(path),
            f"{measured.traffic:.2f}" if is_ours and is_main and measured.traffic else "-",
            *((f"{1e3 * seconds:.2f}", limit) if seconds else "--"),
        ),
        flush=True,
    )
    if listing:
        print(*(f"    {instruction.text}" for instruction in path), sep="\n")


def main() -> None:
    folders = BENCH, BENCH / "everyday", BENCH / "tensor"
    known = {it.stem: it for folder in folders for it in sorted(folder.glob("*.fut"))}
    parser = argparse.ArgumentParser("bench/machine-code")
    parser.add_argument("--all", action="store_true", help="every kernel that runs")
    parser.add_argument("--no-peers", action="store_true", help="only Kenaz's kernels")
    parser.add_argument("--fast-math", action="store_true", help="compile with that option")
    parser.add_argument("--listing", action="store_true", help="the instructions that are counted")
    parser.add_argument("workloads", nargs="*", default=known, help="names, or any Futhark files")
    options = parser.parse_args()
    sys.setrecursionlimit(100_000)
    print(ROW.format(*HEADINGS.split("|")))
    with tempfile.TemporaryDirectory() as folder:
        for program in (known.get(name, Path(name)) for name in options.workloads):
            measured = run(program, ["--fast-math"] if options.fast_math else [], Path(folder))
            rows = [(kernel.name, kernel) for kernel in measured.kernels]
            rows = rows if options.all or not any(it.threads for _, it in rows) else rows[:1]
            rows += [] if options.no_peers else peers(program.stem, Path(folder))
            for label, kernel in rows:
                describe(program, label, kernel, measured, options.listing)


if __name__ == "__main__":
    main()
