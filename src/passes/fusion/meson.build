sources += files(
  'cluster.c',
  'explain.c',
  'fuse.c',
  'merge.c',
  'pull.c',
)
