-- Four f16s fill half of the narrowest register.
-- ==
-- random input { [37]f16 } auto output
def main (xs: []f16) = map (\x -> f32.f16 x * 3) xs
