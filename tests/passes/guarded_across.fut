def main [n] [m] (a: [n][m]f32) =
  tabulate_2d m n (\i j -> a[j, i] + if j > 0 then a[j - 1, i] else 0)
