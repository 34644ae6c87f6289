-- Each tile would pack its rows for the whole length of a channel.
def main (xs: [2][1000250]f32) (ys: [2][1000250]f32) =
  tabulate_2d 250 16 (\i j ->
                        f32.sum (tabulate 2 (\c -> f32.sum (tabulate 1000000 (\k -> (xs[c, i + k] - 1) * ys[c, j + k])))))
