-- Other weightings than online.fut's. They are folded alike for every back end, and slow to build.
-- ==
-- tags { no_c no_opencl no_cuda no_hip }
-- entry: late masked signed padding fused centred
-- input { 4i64 200i64 } output { [true, true, true, true, true, true, true, true, true] }
-- input { 2i64 0i64 } output { [true, true, true, true, true, true, true, true, true] }

import "online"

entry late n m =
  agrees n m (\keep q ks vs ->
                let weights = exponentials (keep (map (dot q) ks))
                let total = f32.sum weights
                in map (\v -> dot weights v / total) (transpose vs))

entry masked n m =
  agrees n m (\keep q ks vs ->
                let scores = keep (map (dot q) ks)
                let least = f32.minimum scores
                let weights = map2 (\j s -> if j < 100 then 0 else f32.exp ((least - s) / 4)) (iota m) scores
                let scale = 1 / (f32.sum weights + 1e-9)
                in map (dot (map (* scale) weights)) (transpose vs))

-- The peak of an infinite row has a stand-in, and its weights are zero: all, or all but a NaN.
entry padding n m =
  agrees n m (\keep q ks vs ->
                let scores = keep (map (dot q) ks)
                let peak = f32.maximum scores
                let weigh j s = if s == -f32.inf && (j != 160 || q[1] < 0) then 0 else f32.exp (s - peak)
                let weights = map2 weigh (iota m) scores
                let total = f32.sum weights + 1e-9
                in map (dot (map (/ total) weights)) (transpose vs))

entry fused n m =
  agrees n m (\keep q ks vs ->
                let scores = keep (map (dot q) ks)
                let peak = f32.maximum scores
                let weights = map (\s -> -f32.exp (-f32.fma peak 0.5 (s * -0.5))) scores
                in map (dot (map (/ f32.sum weights) weights)) (transpose vs))

entry signed n m =
  agrees n m (\keep q ks vs ->
                let weights = keep (map2 (\j k -> dot q k + (if j < 96 then -10 else 30)) (iota m) ks)
                in map (dot (map (/ f32.sum weights) weights)) (transpose vs))

-- The last contraction is fused with a fold of its own.
entry centred n m =
  agrees n m (\keep q ks vs ->
                let weights = exponentials (keep (map (dot q) ks))
                let mixed = map (dot (map (/ f32.sum weights) weights)) (transpose vs)
                in map (+ f32.minimum mixed) mixed)
