-- Operators that go wrong on two neutral elements, which never meet in sequence.

def mean (n: f32, a: f32) (m, b) = (n + m, (n * a + m * b) / (n + m))

def checked_max (n: i32, a: i32) (m, b) = assert (n + m > 0) (n + m, i32.max a b)

def weigh (x: f32) = if x < 0 then (0f32, 0f32) else (1, x)

-- ==
-- entry: means
-- input { [1f32, 2, 3] } output { 2f32 2f32 [1f32, 1.5, 2] }
-- input { [4f32, -1, -1, -1, -1, 2] } output { 3f32 3f32 [4f32, 4, 4, 4, 4, 3] }
entry means xs =
  let items = map weigh xs
  in ((reduce_comm mean (0, 0) items).1, (reduce mean (0, 0) items).1, map (.1) (scan mean (0, 0) items))

-- Only the first of these elements is not neutral.
-- ==
-- entry: sparse
-- input { 1i64 } output { 7 7 }
-- input { 100000i64 } output { 7 7 }
entry sparse n =
  let items = tabulate n (\i -> if i == 0 then (1, 7) else (0, 0))
  in ((reduce checked_max (0, 0) items).1, i32.minimum (map (.1) (scan checked_max (0, 0) items)))

-- ==
-- entry: rows
-- input { [[1f32, 2, 3], [5f32, -1, -1]] } output { [2f32, 5] }
entry rows = map (\xs -> (reduce mean (0, 0) (map weigh xs)).1)

-- An empty bin keeps what it held.
-- ==
-- entry: bins
-- input { 50000i64 } output { [2f32, 0, 9] [2, 0, 9] }
entry bins n =
  ( map (.1) (reduce_by_index [(0, 0), (0, 0), (0, 9)] mean (0, 0) (replicate n 0) (replicate n (1, 2)))
  , map (.1) (reduce_by_index [(0, 0), (0, 0), (0, 9)] checked_max (0, 0) (replicate n 0) (replicate n (1, 2)))
  )

-- ==
-- entry: centre
-- input { [1f32, 0, 0, 1] [[1f32, 4], [0f32, 0], [0f32, 0], [3f32, 8]] } output { [2f32, 6] }
entry centre [n] [d] (weights: [n]f32) (points: [n][d]f32) =
  let merge (v, p) (w, q) = (v + w, map2 (\a b -> (mean (v, a) (w, b)).1) p q)
  in (reduce merge (0, replicate d 0) (zip weights points)).1
