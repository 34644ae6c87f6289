-- Assertions, holes, and the attributes that bear on them.

def pick (xs: []i32) (i: i64) = xs[i]
def pick_all (xs: []i32) (is: []i64) = map (pick xs) is

-- ==
-- entry: located
-- input { [1, 2, 3] [-1i64] }
-- error: Index \[-1\] out of bounds for array of shape \[3\].*failures.fut:3:33
entry located (xs: []i32) (is: []i64) = pick_all xs is

-- A failure inside the prelude is reported where the program called it.
-- ==
-- entry: in_prelude
-- input { -1i64 } error: size -1.*failures.fut:16:
entry in_prelude (n: i64) = replicate n true

-- ==
-- entry: quoted
-- input { 4 } output { 2 }
-- input { 5 } error: x % 2 == 0
entry quoted (x: i32) = assert (x % 2 == 0) (x / 2)

-- ==
-- entry: unchecked
-- input { 5 } output { 5 }
entry unchecked (x: i32) = #[unsafe] assert (x < 0) x

-- ==
-- entry: holes
-- input { 0 } output { [1] }
-- input { 1 } error: hole
-- input { 2 } error: hole
entry holes (x: i32) : [1]i32 = if x == 0 then [1] else if x == 1 then ??? else ??? x true

-- ==
-- entry: blanks
-- input { [1i64, 0i64] } output { [0i64, 1i64] [0i64, 1i64] }
entry blanks (is: []i64) = (scatter (#[blank] copy is) is is, scatter (#[scratch] copy is) is is)

-- ==
-- entry: hints
-- input { [1, 2] } output { 9 }
entry hints (xs: []i32) =
  let sum = #[sequential] i32.sum (#[opaque] #[trace] xs)
  in #[unroll] #[no_such_attribute] loop x = 0 for _i < 3i32 do x + sum

-- The marks that passes leave on statements mean nothing in the source.
-- ==
-- entry: private_marks
-- input { [1i64, 3i64, 4294967296i64] } output { [0i64, 2i64, 0i64] }
entry private_marks (is: []i64) =
  #[in_bounds] #[narrow] #[scheduled] #[grouped] #[across]
  scatter (replicate 3 0) is (map (* 2) is)

-- ==
-- entry: guarded_function
-- input { 2 } output { 3 }
-- input { 0 } error: x > 0
entry guarded_function (x: i32) =
  let f = assert (x > 0) (+ x)
  in f 1
