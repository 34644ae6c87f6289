-- Counts how many samples lie at each distance from the origin, for spread.py.
-- ==
-- entry: distances
-- input { 2i64 [[0f32, 0.5], [1f32, 1], [0f32, 1], [3f32, 4]] }
-- output { [1i64, 2] }

module tally : {
  type~ t
  val of_bins [n] : i64 -> [n]i64 -> t
  val merge : t -> t -> t
  val counts : t -> []i64
} = {
  type~ t = []i64
  def of_bins count bins : t = hist (+) 0 count bins (map (const 1) bins)
  def merge [n] (a: [n]i64) (b: t) : t = map2 (+) a (b :> [n]i64)
  def counts (tally: t) = tally
}

-- | The length of each row.
entry lengths (points: [][]f32) = map (\p -> f32.sqrt (f32.sum (map2 (*) p p))) points

-- | A tally with bins of width 1.
entry count (bins: i64) (xs: []f32) : tally.t = tally.of_bins bins (map i64.f32 xs)

entry merge (a: tally.t) (b: tally.t) : tally.t = tally.merge a b
entry counts (t: tally.t) = tally.counts t
entry distances bins points = counts (count bins (lengths points))
