"""Usage: editor.py KENAZ PROGRAM [EDITS] [--requests]

Makes random edits to a program in the language server. Prints how long diagnostics take to follow
one, and the server's memory along the way. With --requests each edit has a random request too, and
any fault that the server finds in itself is printed.
"""

import itertools
import random
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests/editor"))
from client import Client, random_edits, random_request


def resident_megabytes(process: int) -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) // 1024


def measure(kenaz: str, program: Path, count: int, with_requests: bool) -> bool:
    client, chance = Client(kenaz), random.Random(0)
    uri = client.open(program, program.read_text())
    client.diagnostics(uri)
    times, memory = [], []
    for step, version in enumerate(itertools.islice(random_edits(client, uri, 0), count), 1):
        start = time.perf_counter()
        client.diagnostics(uri, version)
        times.append(1000 * (time.perf_counter() - start))
        if with_requests and (fault := random_request(client, uri, chance)):
            client.log.append(fault)
        if step % max(count // 10, 1) == 0:
            memory.append(resident_megabytes(client.process.pid))
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    print(f"{program.name}: median {cuts[49]:.1f} ms, 99% {cuts[98]:.1f}, worst {max(times):.1f}")
    print("MB at each tenth:", *memory)
    for fault in sorted(set(client.log)):
        print(fault)
    return bool(client.close() == 0 and not client.log)


if __name__ == "__main__":
    kenaz, program, *rest = (word for word in sys.argv[1:] if word != "--requests")
    count = int(rest[0]) if rest else 10000
    sys.exit(not measure(kenaz, Path(program).resolve(), count, "--requests" in sys.argv))
