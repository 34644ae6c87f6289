-- Sums of floats whose last bits depend on the order. Each entry point takes rows and columns.

def noise (i: i64) = f32.u32 ((u32.i64 i * 2654435761) >> 8) / 8388608 - 0.9

def table n m = opaque (tabulate_2d n m (\i j -> noise (i * m + j)))

def compose (a: f32, b: f32) (c, d) = (a * c, b * c + d)

-- The assertion keeps it out of vectors.
def checked_add (a: f32) b = assert (a < 1e30) (a + b)

#[noinline]
def total (xs: []f32) = f32.sum xs

entry reductions n m =
  let rows = table n m
  in ( f32.sum (map f32.sum rows)
     , map (\xs -> (reduce compose (1, 0) (map (\x -> (1 - x / 1e6, x)) xs)).1) rows
     , map (total >-> f32.abs) rows
     , reduce (map2 (+)) (replicate m 0) rows
     )

def segmented starts (xs: []f32) =
  let join (s, x) (t, y) = (s || t, if t then y else x + y)
  in map (.1) (scan join (false, 0) (zip (map starts xs) xs))

entry scans n m =
  let rows = table n m
  in ( map (scan (+) 0) rows
     , scan checked_add 0 (flatten rows)
     , map (.1) (scan compose (1, 0) (map (\x -> (1 - x / 1e6, f32.sqrt (x + 1))) (flatten rows)))
     , segmented (> 1.09) (flatten rows)
     , segmented (> 1.09997) (opaque (flatten rows))
     )

entry accumulations n m =
  let rows = table n m
  let bin (x: f32) = i64.f32 (x * 1e4) % 7
  let loss weights = f32.sum (map (map (\x -> x * weights[bin x] ** 2) >-> f32.sum) rows)
  in (map (\xs -> hist (+) 0 7 (map bin xs) xs) rows, vjp loss (tabulate 7 noise) 1)
