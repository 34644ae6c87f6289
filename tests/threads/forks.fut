def noise (i: i64) : i64 = ((i * 6364136223846793005 + 1442695040888963407) >> 40) & 0xffffff

entry mixed (n: i64) =
  let xs = tabulate n noise
  let counts bins = hist (+) 0 bins (map (% bins) xs) xs |> map2 (*) (iota bins) |> i64.sum
  let uneven x = (loop (x, steps) = (x % 4096 + 1, 0i64) while x > 1 do (x / 2, steps + 1)).1
  in (i64.sum (scan (+) 0 xs), length (filter (< 99999) xs), i64.sum (map uneven xs),
      counts 3, counts (n / 10 + 1), counts (n * 20 + 1))

-- Each step's arrays are a little shorter than the last one's.
entry shrinking (n: i64) =
  length (loop xs = iota n while length xs > 1000 do opaque (map noise xs[:length xs * 9 / 10]))

entry long_scans (n: i64) =
  let xs = tabulate n noise
  in (i64.sum (opaque (scan (+) 0 xs)), f64.sum (opaque (scan (+) 0 (map f64.i64 xs))))

entry bins (n: i64) (k: i64) = i64.maximum (hist (+) 0 k (tabulate n (\i -> noise i % k)) (iota n))

-- Each fork has work for two or three threads, and between forks they fall asleep.
entry small_forks (n: i64) =
  loop x = 0 for _i < 100 do
    let x = loop x for _j < 300000 do noise x ^ x
    in i64.sum (tabulate n (\i -> noise (i + x)))

entry first_failure (n: i64) = let xs = iota n in i64.sum (map (\i -> xs[2 * i]) xs)

entry same (xs: []i32) = xs
