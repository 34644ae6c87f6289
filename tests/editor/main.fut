import "shapes"

module near = nearest manhattan

def corner (x: f32) : point = {x, y = 0}

def main [n] (xs: [n]f32) =
  let label = "😀é" let points = map corner xs
  let doubled = points ++ points
  in (label, near.gap (corner 1) doubled)

-- >>> (corner 2, manhattan.distance (corner 1) (corner 4))
