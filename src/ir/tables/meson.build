sources += files(
  'access.c',
  'aliases.c',
  'consumption.c',
  'memory.c',
  'prove.c',
  'ranges.c',
  'sum.c',
  'wise.c',
)
