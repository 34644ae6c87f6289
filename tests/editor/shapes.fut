-- | A place in the plane.
type point = {x: f32, y: f32}

module type metric = {
  val distance : point -> point -> f32
}

module manhattan : metric = {
  def distance (a: point) (b: point) = f32.abs (a.x - b.x) + f32.abs (a.y - b.y)
}

module nearest (M: metric) = {
  -- | How far the closest of the points is.
  def gap [n] (p: point) (ps: [n]point) = f32.minimum (map (M.distance p) ps)
}
