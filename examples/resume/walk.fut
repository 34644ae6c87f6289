-- A random walk whose state main.c keeps in a file.
-- ==
-- input { 3i64 } output { 3i64 }

type walk = {steps: i64, seed: u32, position: i64}

entry start : walk = {steps = 0, seed = 1, position = 0}

entry advance (walk: walk) (count: i64) : walk =
  loop {steps, seed, position} = walk for _ < count do
    let seed = seed * 1664525 + 1013904223
    in {steps = steps + 1, seed, position = position + if seed >> 31 == 0 then 1 else -1}

def main count = (advance start count).steps
