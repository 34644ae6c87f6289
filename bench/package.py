"""Measures the Python package: the README's training step beside JAX, the cost of a trivial call,
and the memory that a call on 1 GB takes. It needs the packages kenaz and jax.
"""

import re
import resource
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import kenaz


def jax_loss(net: Any, images: Any, labels: Any) -> Any:
    scores = jnp.maximum(images @ net["hidden"].T, 0) @ net["output"].T
    chosen = jnp.take_along_axis(scores, labels[:, None], axis=1)[:, 0]
    return jnp.mean(jax.nn.logsumexp(scores, axis=1) - chosen)


def jax_step(net: Any, images: Any, labels: Any, rate: float) -> tuple[Any, Any]:
    value, slope = jax.value_and_grad(jax_loss)(net, images, labels)
    return value, jax.tree.map(lambda w, g: w - rate * g, net, slope)


def time_steps(step: Callable[..., Any], net: Any, images: Any, labels: Any) -> tuple[float, float]:
    """Milliseconds for each of 100, and the last loss."""
    start = time.perf_counter()
    for _ in range(100):
        loss, net = step(net, images, labels, 0.1)
    jax.block_until_ready(net)
    return 10 * (time.perf_counter() - start), float(loss)


def race_the_readme() -> None:
    readme = (Path(__file__).parent.parent / "README.md").read_text()
    example: dict[str, Any] = {}
    exec(re.findall(r"```python\n(.*?)for _ in", readme, re.DOTALL)[0], example)
    data = example["net"], example["images"], example["labels"]
    rivals = {
        "Kenaz": (example["model"].step, data),
        "JAX": (jax.jit(jax_step), jax.device_put(data)),
    }
    runs = [[time_steps(step, *given) for step, given in rivals.values()] for _ in range(11)]
    for name, own in zip(rivals, zip(*runs[1:], strict=True), strict=True):
        print(
            f"{name}: {statistics.median(ms for ms, _ in own):.2f} ms a step; loss {own[0][1]:.4f}"
        )


def measure_calls() -> None:
    module = kenaz.compile("""
        entry number (x: i32) = x + 1
        entry array (xs: []f32) = map (+ 1) xs
        entry update (xs: *[]f32) = xs with [0] = 7""")
    for entry, argument in (module.number, 1), (module.array, np.ones(4, np.float32)):
        timer = timeit.Timer("entry(argument)", globals={"entry": entry, "argument": argument})
        print(f"A call on a small {entry.__name__}: {min(timer.repeat(5, 100_000)) * 10:.2f} µs")
    large = np.ones(250_000_000, np.float32)
    for name, entry in ("in place", module.update.in_place), ("mapped", module.array):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        entry(large)
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / 1e9
        print(f"1 GB {name}: the peak grows by {growth:.2f} GB")


if __name__ == "__main__":
    measure_calls()
    race_the_readme()
