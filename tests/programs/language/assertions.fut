-- An assertion is made, whichever fold drops the value that it guards.

def positive (x: i32) = assert (x > 0) x

#[noinline]
def apart (x: i32) = assert (x > 0) x

-- ==
-- entry: field zero twice compared same_arms called not_inlined in_arm in_loop in_while in_map sized unit tagged function in_rows summed counted read_twice in_operator in_condition slope gradient
-- input { -1 } error: x > 0
-- input { 1 } output { true }

entry field (x: i32) = let q = assert (x > 0) {x, y = 2i32} in q.x == x
entry zero x = (positive x + 1) * 0 == 0
entry twice x = let y = positive x in y - y == 0
entry compared x = positive x <= i32.highest
entry same_arms x = if positive x > 3 then true else true
entry called x = positive x == x
entry not_inlined x = apart x & 0 == 0
entry in_arm x = (if x < 5 then positive x else x) == x
entry in_loop x = (loop y = x for _i < i32.abs x do positive y) * 0 == 0
entry in_while x = (loop y = x while y < 4 do positive y + 1) * 0 == 0
entry in_map x = and (map (\y -> positive y == y) (opaque [1, x]))
entry sized (x: i32) = length (assert (x > 0) [x, x]) == 2
entry unit (x: i32) = let () = assert (x > 0) () in true
entry tagged (x: i32) = match assert (x > 0) (#a x) : #a i32 | #b case #a _ -> true case #b -> false
entry function (x: i32) = length ((assert (x > 0) (\y -> [y])) x) == 1
entry in_rows x = and (flatten (map (\y -> let z = positive y * 0 in map (> z) (opaque [1, 2])) (opaque [1, x])))
entry summed x = i32.sum (map positive (opaque [1, x])) * 0 == 0
entry counted x = length (map positive (opaque [1, x])) == 2
entry read_twice x = let ys = map positive (replicate (opaque 2) x) in and (map2 (==) ys ys)
entry in_operator x = reduce (\a b -> a * positive b) 1 (opaque [1, x]) * 0 == 0
entry in_condition x = (loop y = 0 while y < positive x do y + 1) * 0 == 0
entry slope x = jvp (\y -> assert (x > 0) (2 * y)) (f32.i32 x) 1 == 2

entry gradient (x: i32) =
  all (== 1) (vjp (map (\x -> assert (x > 0) x) >-> f32.sum) (replicate (opaque 2) (f32.i32 x)) 1)

-- ==
-- entry: not_reached
-- input { -1 0i64 } output { 0 empty([0]i32) }

entry not_reached x n =
  ( (if x > 0 then positive x else 0) + loop y = 0 for _i < n do y + positive x
  , tabulate n (\_ -> positive x)
  )
