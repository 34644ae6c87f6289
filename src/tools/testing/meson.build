sources += files(
  'autotune.c',
  'bench.c',
  'block.c',
  'comparison.c',
  'lookup.c',
  'property.c',
  'runner.c',
  'statistics.c',
  'subject.c',
  'suite.c',
  'trial.c',
)
