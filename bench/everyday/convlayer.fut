-- A 3x3 convolution layer with channels last, and a rectifier.
-- ==
-- tags { everyday }
-- "tiled" random input { [2][8][8][9]f32 [34][3][3][9]f32 } auto output
-- "scaled" random input { [1][18][18][32]f32 [128][3][3][32]f32 }
-- "cpu" random input { [4][58][58][32]f32 [64][3][3][32]f32 } auto output
-- "gpu" random input { [128][58][58][128]f32 [128][3][3][128]f32 } auto output

def main [b] [h] [w] [c] [f] (images: [b][h][w][c]f32) (filters: [f][3][3][c]f32) =
  let response (image: [h][w][c]f32) y x (filter: [3][3][c]f32) =
    f32.sum (tabulate 3 (\i -> f32.sum (tabulate 3 (\j -> f32.sum (map2 (*) image[y + i, x + j] filter[i, j])))))
  in map (\image -> tabulate_2d (h - 2) (w - 2) (\y x -> map (response image y x >-> f32.max 0) filters)) images
