-- | Stacks.

open import "shapes"

module type stack = {
  type~ t
  type element

  -- | Adds one on top. The opposite of `pop`@term.
  val push : element -> t -> t

  val pop : t -> t
}

-- | Keeps the elements in an array.
module array_stack (P: {type t}) : stack with element = P.t = {
  type element = P.t
  type~ t = []element
  def secret = 1i32
  def push x (s: t) = s ++ [x]
  def pop (s: t) = init s
}

module points = array_stack {type t = point}

module origin : {
  val at : point
} = {
  -- | Where the axes cross.
  def at : point = {x = 0, y = 0}
}

module nested = {
  module deeper (N: numeric) = {
    -- | Twice as much.
    def double x = x N.+ x
  }

  open deeper i32
}

entry drop_point s = points.pop s
