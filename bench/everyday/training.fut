-- The gradient of a two-layer network's loss with respect to its weights.
-- ==
-- tags { everyday }
-- "tiled" random input { [70][66]f32 [67][66]f32 [68][67]f32 } auto output
-- "scaled" random input { [256][128]f32 [128][128]f32 [128][128]f32 }
-- "cpu" random input { [1024][256]f32 [256][256]f32 [64][256]f32 } auto output
-- "gpu" random input { [65536][1024]f32 [1024][1024]f32 [256][1024]f32 } auto output

def layer [m] [p] (weights: [p][m]f32) (x: [m]f32) : [p]f32 =
  map (\w -> f32.sum (map2 (*) w x) / f32.i64 m) weights

def loss rows (hidden, output) : f32 =
  f32.sum (map (\x -> f32.sum (map (\y -> y * y) (layer output (map f32.tanh (layer hidden x))))) rows)

def main [m] [h] [p] (rows: [][m]f32) (hidden: [h][m]f32) (output: [p][h]f32) =
  vjp (loss rows) (hidden, output) 1
