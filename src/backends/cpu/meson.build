sources += files(
  'chunks.c',
  'contention.c',
  'cpu.c',
  'feed.c',
  'fork.c',
  'relay.c',
  'selection.c',
  'steps.c',
  'task.c',
  'vectors.c',
  'work.c',
)
