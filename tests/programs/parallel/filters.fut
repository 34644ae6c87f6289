-- Filters, whose blocks pack what they keep, against loops that do so in order.

import "support"

def in_order [n] 'a (p: a -> bool) (xs: [n]a) : []a =
  let (ys, count) = loop (ys, count) = (copy xs, 0) for x in xs do
                      if p x then (ys with [count] = copy x, count + 1) else (ys, count)
  in take count ys

def agrees 'a (same: a -> a -> bool) (p: a -> bool) (xs: []a) =
  let (ys, zs) = (opaque (filter p xs), in_order p xs)
  in length ys == length zs && all (\i -> same ys[i] zs[i]) (indices ys)

-- None are kept, a few, most and all. A start of 1 misaligns the argument.
-- ==
-- entry: words mixed
-- input { 0i64 0i64 500 } output { true }
-- input { 3i64 0i64 2000 } output { true }
-- input { 9001i64 0i64 0 } output { true }
-- input { 9002i64 1i64 2 } output { true }
-- input { 9003i64 0i64 700 } output { true }
-- input { 8192i64 0i64 2000 } output { true }
entry words n start limit = agrees (==) (< limit) (vector n)[start:]

entry mixed n start limit =
  let (a, b, c) = opaque (unzip3 (map (\x -> (x % 3 == 0, i16.i32 x, i64.i32 x << 30)) (vector n)))
  in agrees (==) (\(_, x, _) -> i32.i16 x < limit) (zip3 a b c)[start:]

-- The same scan and scatter, into an array that is too short, and lies within another.
-- ==
-- entry: into_a_slice
-- input { 9001i64 1i64 4099i64 } output { true }
-- input { 9001i64 4i64 10i64 } output { true }
-- input { 20i64 4i64 30i64 } output { true }
entry into_a_slice (n: i64) (start: i64) (room: i64) =
  let xs = vector n
  let flags = map (< 700) xs
  let places = map2 (\flag count -> if flag then count - 1 else -1) flags (scan (+) 0 (map i64.bool flags))
  let whole = opaque (replicate (start + room + 9) (-1))
  let kept = in_order (< 700) xs
  let ys = scatter whole[start:start + room] places xs
  in all (\i -> ys[i] == if i < length kept then kept[i] else -1) (iota room)

-- ==
-- entry: failing
-- input { 9001i64 9001i64 } output { 40504500i64 }
-- input { 9001i64 9000i64 } error: out of bounds
-- input { 9001i64 17i64 } error: out of bounds
entry failing (n: i64) (m: i64) =
  let table = vector m
  in i64.sum (opaque (filter (\i -> table[i] >= 0) (opaque (iota n))))
