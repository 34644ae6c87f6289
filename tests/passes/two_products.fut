def dot xs ys = f32.sum (map2 (*) xs ys)

def main [n] [m] [l] [p] (a: [n][m]f32) (b: [n][l]f32) (u: [p][m]f32) (v: [p][l]f32) =
  map2 (\x y -> map2 (\s t -> dot x s * dot y t) u v) a b
