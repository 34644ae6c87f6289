-- Walks of very unequal length through a table, as a ray tracer makes through its tree.
-- ==
-- tags { everyday }
-- "tiled" input { 2100i64 } auto output
-- "scaled" input { 16384i64 }
-- "cpu" input { 400000i64 } auto output
-- "gpu" input { 40000000i64 } auto output

def hash (x: i32) = let x = (x ^ (x >> 16)) * 0x45d9f3b in (x ^ (x >> 16)) & 0x7fffffff

def main (n: i64) : f32 =
  let node i =
    let h = hash (i32.i64 i)
    in {low = f32.i32 (h % 97), high = f32.i32 (h % 89) + 40, left = h % 1024, right = hash h % 1024}
  let nodes = opaque (tabulate 1024 node)
  let walk (p: i32) =
    (loop (total, at, fuel) = (0, p % 1024, if hash p % 8 == 0 then 400 else 10) while fuel > 0 do
       let box = nodes[at]
       let x = f32.i32 ((p + fuel) & 127)
       in if x < box.low then (total, box.left, fuel - 1)
          else if x > box.high then (total, box.right, fuel - 1)
          else (total + f32.sqrt (x - box.low) / (box.high + 1), box.right, fuel - 1)).0
  in f32.maximum (opaque (tabulate n (i32.i64 >-> walk)))
