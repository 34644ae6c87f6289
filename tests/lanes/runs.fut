-- Indices that are runs in some vectors and not in others.
-- ==
-- entry: partners mirrored butterflies
-- random input { [256]i32 } auto output
-- random input { [4]i32 } auto output

def bits (n: i64) = i64.i32 (63 - i64.clz n)

entry partners [n] (xs: [n]i32) =
  loop xs for k < bits n do
    let d = 1 << k
    in tabulate n (\i -> if i & d == 0 then xs[i] * 3 + xs[i | d] else xs[i ^ d] - xs[i >> k])

entry mirrored [n] (xs: [n]i32) =
  loop xs for k < bits n do
    let d = 2 << k
    in tabulate n (\i -> xs[i ^ (d - 1)] * 5 + xs[i & (d - 1)] - xs[i | (d - 1)])

entry butterflies [n] (xs: [n]i32) =
  loop xs for k < i32.i64 (bits n) do
    let d = 2 ** k
    let step (j: i32) =
      let (a, b, place) = (xs[j], xs[j + i32.i64 n / 2] * (j % d), j / d * d * 2 + j % d)
      in (i64.i32 place, a + b, i64.i32 (place + d), a - b)
    let (ps, us, qs, vs) = unzip4 (tabulate (n / 2) (i32.i64 >-> step))
    in scatter (copy xs) (ps ++ qs) (us ++ vs)

-- ==
-- entry: flat
-- random input { [5][83]i32 0i64 } auto output
-- random input { [70][3]i32 0i64 } auto output
-- random input { [5][83]i32 -101i64 } auto output
-- random input { [5][83]i32 9223372036854775700i64 } auto output

entry flat [n] [m] (a: [n][m]i32) (offset: i64) =
  tabulate (n * m) (\k -> let k = k + offset in a[k / m % n, k % m] + a[0, (k %% m + m) % m])

-- An i32 wraps in the middle of a vector.
-- ==
-- entry: wrapping
-- random input { [97]i32 } auto output

entry wrapping [n] (xs: [n]i32) =
  tabulate 200 (\i -> xs[i64.i32 (i32.i64 i + 2147483600) % n])
