sources += files(
  'approximate.c',
  'division.c',
  'guard_work.c',
  'hoist_checks.c',
  'inline.c',
  'keep_assertions.c',
  'multiply_add.c',
  'nans.c',
  'pipeline.c',
  'remove_checks.c',
  'report.c',
  'rules.c',
  'tabulate_invariants.c',
)

subdir('ad')
subdir('debug')
subdir('fusion')
subdir('simplify')
subdir('kernels')
subdir('schedule')
subdir('vectorise')
subdir('memory')
