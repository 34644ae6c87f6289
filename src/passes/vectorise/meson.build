sources += files(
  'arithmetic.c',
  'arrays.c',
  'by_lanes.c',
  'collapse.c',
  'control.c',
  'cost.c',
  'division.c',
  'narrow.c',
  'refine.c',
  'values.c',
  'vectorise.c',
  'widen.c',
)
