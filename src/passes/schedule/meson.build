sources += files(
  'axis.c',
  'classify.c',
  'cpu.c',
  'destinations.c',
  'jam.c',
  'lanes.c',
  'policy.c',
  'reorder.c',
  'schedule.c',
  'serialise.c',
  'split.c',
  'stage.c',
)
