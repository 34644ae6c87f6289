-- Long work on what a filter keeps.
def main (xs: []f32) = f32.sum (map (\x -> loop y = x for _i < 300 do y / 2 + 1) (filter (< 0) xs))
