"""Usage: frameworks.py torch|jax RUNS < JOBS

Times PyTorch or JAX on the workloads' jobs, for bench/run. Each line of JOBS is a workload's name
and its generators. For each job that the framework has a plain way to do, it prints the name and
the least time in microseconds. PyTorch runs eagerly and JAX under jit, both without TF32.
Without a GPU it refuses, unless REHEARSAL is set.
"""

import importlib
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

Array: TypeAlias = Any
Job: TypeAlias = Callable[..., Any]

ELEMENTS = {"f32": "float32", "f64": "float64", "i32": "int32", "u32": "int32"}
KEYS = 2**31 - 1  # PyTorch can do little with unsigned numbers, so keys have 31 bits


@dataclass
class Framework:
    jobs: dict[str, Job]
    random: Callable[[list[int], str], Array]
    finish: Callable[[Any], object]
    is_on_gpu: bool


def blackscholes(arrays: Array, normal_cdf: Job) -> Job:
    def call(s: Array, k: Array, t: Array) -> Array:
        spot, strike, years = 40 + 20 * s, 40 + 20 * k, 1 + 4 * t
        spread = 0.3 * arrays.sqrt(years)
        d = (arrays.log(spot / strike) + 0.065 * years) / spread
        return spot * normal_cdf(d) - strike * arrays.exp(-0.02 * years) * normal_cdf(d - spread)

    return call


def mean_of_neighbours(padded: Array) -> Array:
    around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return 0.2 * (padded[1:-1, 1:-1] + around)


def with_torch() -> Framework:
    torch = importlib.import_module("torch")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_float32_matmul_precision("highest")

    def random(shape: list[int], element: str) -> Array:
        dtype = getattr(torch, element)
        if dtype.is_floating_point:
            return torch.rand(shape, dtype=dtype, device=device)
        return torch.randint(KEYS, shape, dtype=dtype, device=device)

    def heat(steps: int, grid: Array) -> Array:
        for _ in range(steps):
            grid = mean_of_neighbours(torch.nn.functional.pad(grid[None], [1] * 4, "replicate")[0])
        return grid

    jobs: dict[str, Job] = {
        "blackscholes": blackscholes(torch, torch.special.ndtr),
        "dot": torch.dot,
        "filter": lambda xs: xs[xs > 0.5],
        "heat": heat,
        "histogram": lambda keys: [torch.bincount(keys % n, minlength=n) for n in (256, 100000)],
        "matmul": torch.matmul,
        "radixsort": torch.sort,
        "scan": lambda xs: torch.cumsum(xs, 0, dtype=torch.int32),
        "softmax": lambda rows: torch.softmax(8 * rows, 1),
        "transpose": lambda a: a + a.T,
    }
    on_gpu = device == "cuda"
    return Framework(jobs, random, lambda _: on_gpu and torch.cuda.synchronize(), on_gpu)


def with_jax() -> Framework:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jnp = jax.numpy

    def random(shape: list[int], element: str) -> Array:
        if element.startswith("float"):
            return jax.random.uniform(jax.random.key(0), shape, element)
        return jax.random.randint(jax.random.key(0), shape, 0, KEYS, element)

    def heat(steps: int, grid: Array) -> Array:
        return jax.lax.fori_loop(
            0, steps, lambda _, g: mean_of_neighbours(jnp.pad(g, 1, mode="edge")), grid
        )

    jobs: dict[str, Job] = {
        "blackscholes": blackscholes(jnp, importlib.import_module("jax.scipy.special").ndtr),
        "dot": jnp.dot,
        "heat": heat,
        "histogram": lambda keys: [
            jnp.zeros(n, jnp.int32).at[keys % n].add(1) for n in (256, 100000)
        ],
        "matmul": lambda a, b: jnp.matmul(a, b, precision="highest"),
        "radixsort": jnp.sort,
        "scan": lambda xs: jnp.cumsum(xs, dtype=jnp.int32),
        "softmax": lambda rows: jax.nn.softmax(8 * rows),
        "transpose": lambda a: a + a.T,
    }
    compiled = {name: jax.jit(job) for name, job in jobs.items()}
    return Framework(compiled, random, jax.block_until_ready, jax.default_backend() == "gpu")


def argument(framework: Framework, generator: str) -> Array:
    shape = [int(extent) for extent in re.findall(r"\[(\d+)\]", generator)]
    if not shape:
        return int(generator)
    return framework.random(shape, ELEMENTS[generator.rpartition("]")[2]])


def microseconds(framework: Framework, job: Job, arguments: list[Array]) -> float:
    start = time.perf_counter()
    framework.finish(job(*arguments))
    return (time.perf_counter() - start) * 1e6


def main() -> None:
    if len(sys.argv) != 3 or sys.argv[1] not in ("torch", "jax"):
        sys.exit(__doc__)
    framework = with_torch() if sys.argv[1] == "torch" else with_jax()
    if not framework.is_on_gpu and "REHEARSAL" not in os.environ:
        sys.exit(f"{sys.argv[1]} sees no GPU.")
    for name, *generators in map(str.split, sys.stdin):
        if name not in framework.jobs:
            continue
        arguments = [argument(framework, generator) for generator in generators]
        runs = range(1 + int(sys.argv[2]))
        times = [microseconds(framework, framework.jobs[name], arguments) for _ in runs]
        print(name, max(1, round(min(times[1:]))), flush=True)


if __name__ == "__main__":
    main()
