-- A function of the inner counter, in a branch that may never be taken.
def main (xs: []f32) =
  map (\x -> if x < 0 then loop s = x for k < 4000 do f32.cos (f32.i32 k) - s else x) xs
