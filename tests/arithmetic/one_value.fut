-- A value that fusion or a kernel of two passes computes twice comes out the same both times.
-- ==
-- entry: below_peak fast_below_peak
-- input { [1f32, 2f32, 5f32] 0.1f32 } output { [0.632456f32, 0.547723f32, 0f32] }

-- ==
-- entry: softmax fast_softmax
-- input { [-1e30f32, -1e30f32] 0.1f32 } output { [0.5f32, 0.5f32] }
-- input { [9.1e10f32, 1f32, 2f32] 0.3f32 } output { [1f32, 0f32, 0f32] }

-- ==
-- entry: turn
-- input { 0.1 0.7 0.1 0.7 } output { 0.0 }

-- ==
-- entry: cancelling
-- input { [0.1, 0.1] [0.7, -0.7] } output { [0.07, -0.07] 0.0 }

-- ==
-- entry: strays
-- input { 1000i64 0.1 } output { 0i64 }

-- ==
-- entry: repeats
-- input { [10.0, 10.0, 10.0, 10.0] 0.1 } output { [1.0, 1.0, 1.0, 1.0] }

-- ==
-- entry: missed
-- input { 200i64 } output { 0i64 }

-- ==
-- entry: past_one
-- input { 2000i64 } output { 0i64 }

def distances (xs: []f32) (k: f32) =
  let ds = map (* k) xs
  let m = f32.maximum ds
  in map (\d -> f32.sqrt (m - d)) ds

def weights (xs: []f32) (gain: f32) =
  let ys = map (* gain) xs
  let m = f32.maximum ys
  let es = map (\y -> f32.exp (y - m)) ys
  in map (/ f32.sum es) es

entry below_peak xs k = distances xs k
entry fast_below_peak xs k = #[fast_math] distances xs k
entry softmax xs gain = weights xs gain
entry fast_softmax xs gain = #[fast_math] weights xs gain

entry turn (ax: f64) (ay: f64) (bx: f64) (by: f64) = f64.sgn (ax * by - ay * bx)

-- The products are seen, so the sum is of those.
entry cancelling [n] (xs: [n]f64) (ys: [n]f64) =
  let ps = map2 (*) xs ys in (ps, f64.sgn (f64.sum ps))

entry strays (n: i64) (k: f64) =
  let xs = opaque (tabulate n (\i -> f64.i64 (i % 20)))
  let kept = opaque (filter (\p -> p - 1 > 0) (map (* k) xs))
  in i64.sum (map (\p -> i64.bool (!(p > 1 && p < 2))) kept)

entry repeats (xs: []f64) (k: f64) =
  (flatmap' (\x -> let p = x * k in replicate (i64.f64 (f64.ceil (p - 1)) + 1) p) xs).3

-- The loop is scalar code, and the map is in lanes or on a device.
entry missed (n: i64) =
  let xs = opaque (tabulate n (\i -> 0.37 * f32.i64 i))
  let ys = opaque (map f32.sin xs)
  in loop misses = 0 for i < n do
       if f32.sin xs[(i + misses / n) % n] == ys[i] then misses else misses + 1

entry past_one (n: i64) =
  let near_turn i = 2 * f64.pi * f64.i64 (i % 50) + f64.i64 (i - n / 2) * 1e-11
  in i64.sum (map (\y -> i64.bool (y > 1)) (opaque (map f64.cos (opaque (tabulate n near_turn)))))
