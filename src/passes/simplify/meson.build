sources += files(
  'array_rules.c',
  'control_rules.c',
  'guarded_hoist.c',
  'index_rules.c',
  'live_groups.c',
  'nest_rules.c',
  'place.c',
  'scalar_rules.c',
  'short_rules.c',
  'simplify.c',
  'trips.c',
  'usage.c',
)
