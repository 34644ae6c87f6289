-- A padded 3x3 convolution layer in half precision, with single-precision sums.
-- ==
-- tags { everyday }
-- "tiled" random input { [2][7][10][40]f16 [72][3][3][40]f16 } auto output
-- "scaled" random input { [1][16][16][64]f16 [128][3][3][64]f16 }
-- "gpu" random input { [128][56][56][128]f16 [128][3][3][128]f16 } auto output

def main [b] [h] [w] [c] [f] (images: [b][h][w][c]f16) (filters: [f][3][3][c]f16) =
  let at (image: [h][w][c]f16) y x k = if 0 <= y && y < h && 0 <= x && x < w then image[y, x, k] else 0
  let response image y x (filter: [3][3][c]f16) =
    let tap i j = f32.sum (tabulate c (\k -> f32.f16 (at image (y + i - 1) (x + j - 1) k) * f32.f16 filter[i, j, k]))
    in f32.sum (map f32.sum (tabulate_2d 3 3 tap))
  in map (\image -> tabulate_2d h w (\y x -> map (response image y x >-> f32.max 0 >-> f16.f32) filters)) images
