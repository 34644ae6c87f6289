sources += files(
  'blocks.c',
  'literate.c',
  'parse.c',
  'plot.c',
  'publish.c',
  'run.c',
)
