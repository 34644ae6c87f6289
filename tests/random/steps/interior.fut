-- The test for the interior outlives its branch, and cannot stay once the map is a loop.
-- ==
-- input { 9i64 } output { [true, true, true, true, true, true, true, false, false] }

-- schedule: serialise(i)
def main (n: i64) = tabulate n (< 7)
