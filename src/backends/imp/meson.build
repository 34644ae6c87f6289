sources += files(
  'check.c',
  'imp.c',
  'intrinsic.c',
  'lanes.c',
  'lanes_arithmetic.c',
  'lanes_memory.c',
  'nest.c',
  'routine.c',
  'run.c',
  'statement.c',
  'storage.c',
  'view.c',
)
