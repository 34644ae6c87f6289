sources += files(
  'chunks.c',
  'contention.c',
  'cpu.c',
  'feed.c',
  'fork.c',
  'relay.c',
  'selection.c',
  'sieve.c',
  'steps.c',
  'task.c',
  'vectors.c',
  'work.c',
)
