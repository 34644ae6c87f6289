-- Kernels count in 32 bits where they can. These values lie on either side of that. The first large
-- size has all kernels built again with wide indices, so such cases come last.

-- ==
-- entry: tripled
-- input { 3i64 999999999i64 } output { [2999999997i64, 3000000000, 3000000003] }
entry tripled n (by: i64) = tabulate n (\i -> i + by + (i + by) + (i + by))

-- ==
-- entry: rounded
-- input { 24i64 } output { 2200000440i64 }
entry rounded n = i64.maximum (tabulate n (\i -> (i / 3 * 3 + 1) * (i / 5 * 5 + 100000000)))

-- ==
-- entry: divided
-- input { 4i64 3i64 } output { [0i64, 0, 0, 1] [0i64, 1, 2, 0] [0i64, 0, 0, 3] }
-- input { 4i64 4294967297i64 } output { [0i64, 0, 0, 0] [0i64, 1, 2, 3] [0i64, 0, 0, 0] }
-- input { 4i64 -3i64 } output { [0i64, -1, -1, -1] [0i64, -2, -1, 0] [0i64, 3, 3, 3] }
entry divided n (by: i64) = unzip3 (tabulate n (\i -> (i / by, i % by, i / by * by)))

-- ==
-- entry: shifted
-- input { 3i64 999999999i64 } output { [1999999998i64, 2000000000, 2000000002] [true, true, true] }
-- input { 3i64 -999999999i64 } output { [-1999999998i64, -1999999996, -1999999994] [false, false, false] }
-- input { 3i64 1073741823i64 } output { [2147483646i64, 2147483648, 2147483650] [true, true, true] }
-- input { 3i64 -4294967294i64 } output { [-8589934588i64, -8589934586, -8589934584] [false, false, false] }
entry shifted n (by: i64) = unzip (tabulate n (\i -> ((i + by) * 2, i < by)))

-- ==
-- entry: wrapped
-- input { 3i64 9223372036854775807i64 } output { [false, true, true] }
entry wrapped n (by: i64) = tabulate n (\i -> i + by < by)
