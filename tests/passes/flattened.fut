def main [m] (a: [][m]f32) (b: [][m]f32) =
  f32.maximum (map f32.abs (flatten (map (\x -> map (\y -> f32.sum (map2 (*) x y)) b) a)))
