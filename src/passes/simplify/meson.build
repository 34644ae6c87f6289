sources += files(
  'array_rules.c',
  'channels.c',
  'control_rules.c',
  'guarded_hoist.c',
  'index_rules.c',
  'nest_rules.c',
  'place.c',
  'scalar_rules.c',
  'simplify.c',
  'trips.c',
  'usage.c',
)
