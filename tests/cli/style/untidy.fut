-- | Every kind of phrase, written untidily. It parses, but means nothing.
import   "a"
open import "b"


type~ sizes [n] 'a=?[k][j].*[n+1][]a
type shape = #dot|#line f32 (i32,i32,)
  -- the widest
  |#box {w:f32,
         h:f32}
type^ step = (n:i64)->[n]f32
  ->f32->bool

module type stack = { type t 'a
  -- | Makes one.

  val empty 'a:t a
  val (<>) 'a:
     t a->t a
  module inner:{val x:i32} include base with t=i32
}
module type maker = (a:stack)->
  {val x:i32}
module make (a:stack) (b:stack)
   :stack with t 'a=[]a
          with inner.u=i32 = { def x=1
  -- nothing more
}
module lambda = \(a:stack)->make a (other:stack)
module nothing = {
}

-- | Hidden.
local let (a:i32)+++(b:i32)=a- -b
#[inline] #[foo(1,bar)] entry pick 'a [n]
  (xs:[n]a) ({i,j=(#[x] k)}:{i:i64,j:i64},
  _) = let [m] (ys:[m]a)=xs[i:,::-1] in
    let ys[0].x=1 let twice x:i32=x*
      2 -- doubled

    in assert (n>0)
    match ys case #some -1 _->f32.(a`max`b) case _->
    if !a then (.x.y) else if b then (+1)
    else (2 f32.*)

let walk = loop (a,b)=(0rXIV,1_0i8) while a<b do
   let r={a,b=
     0x1p-2} with a=1
     with b=2 in (map2 (\x y->
  x+y) (0..2...n) [1,
  2,]|>sum:>[n]f32)
let each xs = loop xs for x in xs do #[unsafe] tabulate 3 \i->
  ??? ++ "a\n" ++ ['b']
-- The end.
