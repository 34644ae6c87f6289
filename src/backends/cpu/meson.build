sources += files(
  'chunks.c',
  'contention.c',
  'cpu.c',
  'fork.c',
  'selection.c',
  'steps.c',
  'task.c',
  'vectors.c',
  'work.c',
)
