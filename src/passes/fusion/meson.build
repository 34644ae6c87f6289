sources += files(
  'cluster.c',
  'concats.c',
  'explain.c',
  'filters.c',
  'fuse.c',
  'merge.c',
  'pull.c',
  'repeats.c',
  'totals.c',
)
