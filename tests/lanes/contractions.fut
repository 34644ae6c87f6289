-- Nests that get a schedule, at sizes that leave every tile, slab and group short.
-- ==
-- entry: wide_sums looped nearest
-- random input { [13][401]i8 [67][401]i8 } auto output
-- random input { [263][21]i8 [65][21]i8 } auto output
-- random input { [70][0]i8 [70][0]i8 } auto output

-- ==
-- entry: halves
-- random input { [7][43]f16 [33][43]f16 } auto output

-- ==
-- entry: strided padded planes
-- random input { [2][7][8][7]i32 [33][3][2][7]i32 } auto output

-- ==
-- entry: layers flattened
-- random input { [37][9]i32 [13][9]i32 [8][13]i32 } auto output

-- ==
-- entry: outside
-- input { 40i64 } output { 1440i64 }
-- input { 41i64 } error: out of bounds

def dot [n] (xs: [n]i32) (ys: [n]i32) = i32.sum (map2 (*) xs ys)

entry wide_sums [m] (a: [][m]i8) (b: [][m]i8) =
  map (\x -> map (\y -> dot (map i32.i8 x) (map i32.i8 y)) b) a

-- The order of the steps matters, and each point has a start of its own.
entry looped [n] [m] [p] (a: [n][m]i8) (b: [p][m]i8) =
  tabulate_2d n p (\i j -> loop s = i32.i64 (i - j) for k < m do 3 * s + i32.i8 (a[i, k] ^ b[j, k]))

-- The fold over the distances does not commute.
entry nearest [m] (a: [][m]i8) (b: [][m]i8) =
  let distance x y = i32.sum (map2 (\u v -> i32.abs (i32.i8 u - i32.i8 v)) x y)
  let closer (d, i) (e, j) = if e < d then (e, j) else (d, i)
  in map (\x -> (reduce closer (i32.highest, -1) (zip (map (distance x) b) (indices b))).1) a

entry halves [m] (a: [][m]f16) (b: [][m]f16) =
  map (\x -> map (\y -> f32.maximum (map2 (\u v -> f32.f16 u * f32.f16 v) x y)) b) a

def window rows columns (f: i64 -> i64 -> i32) =
  i32.sum (tabulate rows (\i -> i32.sum (tabulate columns (f i))))

entry strided [h] [w] [c] [r] [s] (images: [][h][w][c]i32) (filters: [][r][s][c]i32) =
  let at (image: [h][w][c]i32) y x (filter: [r][s][c]i32) =
    window r s (\i j -> dot image[2 * y + i, x + 3 * j] filter[i, j])
  in map (\image -> tabulate_2d ((h - r) / 2) (w - 3 * s) (\y x -> map (at image y x) filters)) images

entry padded [h] [w] [c] [r] [s] (images: [][h][w][c]i32) (filters: [][r][s][c]i32) =
  let pixel (image: [h][w][c]i32) y x k = if 0 <= y && y < h && 0 <= x && x < w then image[y, x, k] else 0
  let at image y x (filter: [r][s][c]i32) =
    window r s (\i j -> dot (tabulate c (pixel image (y + i - 1) (x + j - 1))) filter[i, j])
  in map (\image -> tabulate_2d h w (\y x -> map (at image y x) filters)) images

entry planes [h] [w] [c] [r] [s] (images: [][h][w][c]i32) (filters: [][r][s][c]i32) =
  let plane (image: [h][w][c]i32) (filter: [r][s][c]i32) =
    tabulate_2d (h - r + 1) (w - s + 1) (\y x -> window r s (\i j -> dot image[y + i, x + j] filter[i, j]))
  in map (\image -> map (plane image) filters) images

entry layers [m] [h] (rows: [][m]i32) (first: [h][m]i32) (second: [][h]i32) =
  map (\x -> map (dot (map (dot x >-> i32.max 0) first)) second) rows

-- The second sum does not start at zero.
entry flattened [m] (a: [][m]i32) (b: [][m]i32) (_: [][]i32) =
  let products = flatten (map (\x -> map (dot x) b) a)
  let weighted = map2 (\i x -> i32.i64 i * x) (indices products) products
  in (i32.sum weighted, reduce (+) 1 products, weighted)

entry outside (n: i64) =
  let a = opaque (replicate 6 (replicate 40 1i64))
  let b = opaque (replicate 20 (replicate 40 1i64))
  in i64.sum (map (\r -> r[3]) (opaque (tabulate_2d 6 20 (\i j -> i64.sum (tabulate n (\k -> 6 * a[i, k] * b[j, k]))))))

-- Rows that are packed for several panels, inside another nest.
-- ==
-- entry: packed_within
-- random input { [2][13][41]i8 [2][150][41]i8 } auto output
entry packed_within (a: [][][]i8) (b: [][][]i8) =
  let product a b = map (\x -> map (\w -> i32.sum (map2 (\p q -> i32.i8 p * i32.i8 q) x w)) b) a
  in map2 (\a b -> reverse (opaque (product a b))) a b
