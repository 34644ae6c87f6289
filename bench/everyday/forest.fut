-- Prediction by a forest of complete decision trees: chains of dependent gathers.
-- ==
-- tags { everyday }
-- "tiled" random input { [8][255]u8 [8][511]f32 [300][32]f32 } auto output
-- "scaled" random input { [256][255]u8 [256][511]f32 [256][32]f32 }
-- "cpu" random input { [64][255]u8 [64][511]f32 [50000][32]f32 } auto output
-- "gpu" random input { [256][255]u8 [256][511]f32 [4000000][32]f32 } auto output

def predict [d] (x: [d]f32) (features: []u8) (values: []f32) : f32 =
  values[loop node = 0 for _level < 8 do
           2 * node + (if x[i64.u8 features[node] % d] < values[node] then 1 else 2)]

def main [t] (features: [t][]u8) (values: [t][]f32) (rows: [][]f32) : []f32 =
  map (\x -> f32.sum (map2 (predict x) features values)) rows
