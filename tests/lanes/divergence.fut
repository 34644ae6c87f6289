-- Loops whose lengths differ from point to point, which are raced against scalar code and packed
-- together. The inputs are long enough for both ways of each race to run.
-- ==
-- entry: steps longest behind_branch own_limits scattered with_rows filtered binned inner_sum
-- random input { [2501]u16 } auto output
-- random input { [3]u16 } auto output
-- input { empty([0]u16) } auto output

def collatz (x: u16) : (i32, i32) =
  let (_, steps, highest) =
    loop (x, steps, highest) = (i32.u16 (x >> 8) + 1, 0, 0) while x != 1 do
      (if x & 1 == 0 then x >> 1 else 3 * x + 1, steps + 1, i32.max highest x)
  in (steps, highest)

entry steps xs = unzip (map collatz xs)

entry longest xs =
  let (steps, highest) = unzip (map collatz xs) in (i32.sum steps, i32.maximum highest)

entry behind_branch xs = map (\x -> if x % 3 == 0 then -1 else (collatz (x / 3)).0 + i32.u16 x) xs

entry own_limits (xs: []u16) =
  map (\x -> loop y = f32.u16 x for k < i32.u16 (x & 31) do f32.sqrt (y + f32.i32 k) * 3) xs

entry scattered [n] (xs: [n]u16) =
  scatter (replicate n 0) (map (\i -> n - 1 - i) (iota n)) (map (collatz >-> (.1)) xs)

entry with_rows xs = map (\x -> let (a, b) = collatz x in [a, b, a + b]) xs

entry filtered xs = filter (\x -> (collatz x).0 > 30) xs

entry binned xs = hist (+) 0 16 (map (\x -> i64.i32 (collatz x).0 % 16) xs) (map i32.u16 xs)

entry inner_sum (xs: []u16) =
  map (\x -> loop y = f32.u16 x while y > 2 do f32.sum (tabulate 9 (\k -> y / f32.i64 (k + 20)))) xs

-- A check fails in the longest loop, and holds in the others.
-- ==
-- entry: checked
-- input { 1500i64 1500i64 } output { 1124250i64 }
-- input { 1500i64 1498i64 } error: Assertion is false

entry checked (n: i64) (most: i64) =
  let length_of i = if i % 128 == 91 then i else i % 4
  let count i = (loop (k, left) = (0, length_of i) while left > 0 do
                   (k + 1, left - 64 / assert (k * 64 < most - 27) 1)).0
  in i64.sum (tabulate n (\i -> i + i64.bool (count i < 0)))
