"""Maps a kernel over a dask.array in two worker processes, and reduces the result.

    pip install "dask[array,distributed]"
    python3 spread.py [SCHEDULER-ADDRESS]

Modules, entry points and handles all pickle. A module travels as its source, so a worker needs
only the package `kenaz` and a C compiler, and builds the module for its own processor.
"""

import sys
from pathlib import Path

import dask
import dask.array
import numpy as np
from dask.distributed import Client, LocalCluster

import kenaz


def main() -> None:
    program = kenaz.load(Path(__file__).with_name("tally.fut"), backend="c")
    random = dask.array.random.default_rng(0)
    points = random.standard_normal((1_000_000, 3), chunks=(125_000, 3), dtype=np.float32)

    lengths = points.map_blocks(program.lengths, drop_axis=1, meta=np.empty(0, np.float32))
    tallies = [dask.delayed(program.count)(8, block) for block in lengths.to_delayed()]
    while len(tallies) > 1:
        tallies = [*tallies[2:], dask.delayed(program.merge)(*tallies[:2])]

    cluster = sys.argv[1] if sys.argv[1:] else LocalCluster(n_workers=2, dashboard_address=None)
    with Client(cluster) as client:
        mean, tally = dask.compute(lengths.mean(), tallies[0])
        workers = len(client.scheduler_info()["workers"])
    counts = program.counts(tally)
    print(f"{workers} workers: mean length {mean:.2f}; {counts.sum()} points in bins {counts}")


if __name__ == "__main__":
    main()
