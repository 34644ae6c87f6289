-- | Shapes in the *plane*, measured by `area`@term.
--
-- See [below](#further-reading), `stack`@mtype@"stacks", `f32.sqrt`@term and `<+>`@term.
--
-- ## Further reading

-- | A position.
type point = {x: f32, y: f32}

type shape =
    #circle point f32
  | #segment point point

-- | How much of the plane it covers.
--
-- A segment covers none.
def area (s: shape) : f32 =
  match s
  case #circle _ r -> f32.pi * r * r
  case _ -> 0

def (<+>) (a: point) (b: point) : point = {x = a.x + b.x, y = a.y + b.y}

def pairs xs ys = zip xs (map (f32.* 2) ys)

def swap [n] (a: *[n]i32, {i, j}) (k: i64) = (a with [i + k] = j, iota k)

local def helper = 1i32

def same (xs: *[]i32) (p: (*[]bool, point)) = (xs, p.0)
