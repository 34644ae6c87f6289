-- Loops that read elements and pass on views, some of which are results.

entry flips [n] (xs: [n]i64) = loop (xs, total) = (xs, 0) for i < n do (reverse xs, total + xs[i])

entry tails (xs: []i32) = loop (total, xs) = (0, xs) while length xs > 1 do (total + xs[1], xs[2:])

entry turns [n] (a: [n][n]i32) =
  loop (a, seen) = (a, replicate n 0) for i < n do (transpose a, seen with [i] = a[0, i])

entry hops (xs: []u8) =
  (loop (count, xs) = (0i32, xs) while length xs > 0 do (count + 1, drop (1 + i64.u8 xs[0] % length xs) xs)).0
