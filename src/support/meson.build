sources += files(
  'alloc.c',
  'cache.c',
  'cleanup.c',
  'diagnostic.c',
  'file.c',
  'json.c',
  'map.c',
  'process.c',
  'remarks.c',
  'text.c',
  'vec.c',
)
