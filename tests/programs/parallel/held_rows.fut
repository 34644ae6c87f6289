-- Maps whose rows a GPU holds in registers. The widths give teams within a warp and of several, last
-- rounds that are partly empty, and rows that do not suit. The heights leave some teams idle.

-- ==
-- entry: layer_norm log_sum_exp
-- compiled random input { [37][36]f32 [36]f32 } auto output
-- compiled random input { [3][1028]f32 [1028]f32 } auto output
-- compiled random input { [3][130]f32 [130]f32 } auto output
-- compiled random input { [2][8196]f32 [8196]f32 } auto output

entry layer_norm [m] (rows: [][m]f32) (gains: [m]f32) =
  let normalise row =
    let mean = f32.sum row / f32.i64 m
    let spread = f32.sqrt (f32.sum (map (\x -> (x - mean) ** 2) row) / f32.i64 m)
    in map2 (\x gain -> (x - mean) / spread * gain) row gains
  in map normalise rows

entry log_sum_exp [m] (rows: [][m]f32) (biases: [m]f32) =
  let one row =
    let row = map2 (+) row biases
    let peak = f32.maximum row
    in peak + f32.log (f32.sum (map (\x -> f32.exp (x - peak)) row))
  in map one rows

-- An operator that does not commute, in a reduction and in a scan, whose result is also read.
-- ==
-- entry: in_order
-- compiled random input { [2][5][40]i32 } auto output
-- compiled random input { [1][3][1100]i32 } auto output
entry in_order (planes: [][][]i32) =
  let compose (a, b) (c, d) = (a * c, b * c + d)
  let one row =
    let (_, whole) = reduce compose (1, 0) (map (\x -> (x | 1, x)) row)
    let parts = map (.1) (scan compose (1, 0) (map (\x -> (x | 1, x + whole)) row))
    let top = i32.maximum parts
    in (parts, map (\x -> u8.i32 (x ^ top)) parts, whole)
  in unzip3 (map (map one >-> unzip3) planes)

-- Quotients have the bits of a plain division, for numbers of all magnitudes, and for none.
-- ==
-- entry: quotients
-- compiled random input { [600][64]u32 } auto output
entry quotients (rows: [][]u32) =
  let one row =
    let divisor = f32.from_bits (reduce (^) 0 row)
    let bits x = if f32.isnan x then 0 else f32.to_bits x
    in map (\x -> bits (f32.from_bits x / divisor)) row
  in map one rows

-- One row that is two results.
-- ==
-- entry: twice
-- compiled random input { [2][32]i32 } auto output
entry twice (rows: [][]i32) = unzip (map (\row -> let ys = map (+ i32.maximum row) row in (ys, ys)) rows)
