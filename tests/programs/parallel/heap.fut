-- Maps whose points make arrays of sizes that only they know. On a GPU those come from a heap. The
-- tuning file keeps it small, so that the large cases' kernels are launched again and again.

-- ==
-- warning: ^$

def ramp (n: i64) : []i64 = #[noinline] opaque (iota n)

def doubled (n: i64) : []i64 = loop xs = [1] while length xs < n do xs ++ map (+ 1) xs

-- ==
-- entry: grows
-- input { 0i64 } output { 0i64 }
-- input { 5i64 } output { 21i64 }
-- compiled input { 3000i64 } output { 1484260i64 }
entry grows (n: i64) = i64.sum (tabulate n (\i -> i64.sum (doubled (i % 150))))

-- Each trip's array outlives the next, which is shorter or longer.
-- ==
-- entry: generations
-- input { 4i64 3i64 } output { 283i64 }
-- compiled input { 300i64 200i64 } output { 6406601i64 }
entry generations (n: i64) (trips: i64) =
  let point i =
    let (old, new) =
      loop (old, new) = (ramp 1, ramp (i % 7)) for t < trips + i % 3 do
        (new, tabulate ((i + t) % 23) (\j -> (j + i64.sum old) % 1000))
    in i64.sum old + 2 * i64.sum new
  in i64.sum (tabulate n point)

-- ==
-- entry: squares
-- input { 4i64 } output { 20i64 }
-- compiled input { 2000i64 } output { 20140000i64 }
entry squares (n: i64) =
  let point i =
    let m = opaque (tabulate_2d (i % 20) (i % 20) (\y x -> x * y + i))
    in i64.sum (tabulate (i % 20) (\j -> m[j, j]))
  in i64.sum (tabulate n point)

-- What a launch that was cut short has added must not count.
-- ==
-- entry: gradient
-- input { 4i64 } output { [1f32, 4, 3] }
-- compiled input { 3000i64 } output { [107660f32, 109400, 108940] }
entry gradient (n: i64) =
  let f (ws: [3]f32) = tabulate n (\i -> loop s = 0 for x in doubled (i % 150) do s + ws[x % 3])
  in vjp f [1, 1, 1] (replicate n 1)

-- The operator adds, by way of an array.
-- ==
-- entry: bins
-- input { 4i64 } output { [8i64, 7, 9] }
-- compiled input { 3000i64 } output { [1498505i64, 1499506, 1500507] }
entry bins (n: i64) =
  let add a b = a + b + (opaque (ramp (1 + b % 200 * 30) with [0] = a))[0] - a
  in reduce_by_index [5, 6, 7] add 0 (map (% 3) (iota n)) (iota n)

-- ==
-- entry: fails
-- compiled input { 3000i64 } error: out of bounds
entry fails (n: i64) = tabulate n (\i -> (doubled (i % 150))[if i == n - 1 then 300 else 0])

-- ==
-- entry: exhausts
-- compiled input { 1000i64 } error: out of memory
entry exhausts (n: i64) =
  let point i =
    loop xs = [i] for t < 1 + i % 2 do replicate (if i == 500 then 1 << 62 else 2) (t + xs[0])
  in tabulate n (\i -> (point i)[0])
