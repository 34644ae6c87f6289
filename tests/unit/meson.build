examples_of_extending = custom_target(
  input: meson.project_source_root() / 'docs/extending.md',
  output: 'extending.inc',
  command: ['sed', '-n', '/^```c$/,/^```$/{/^```/!p}', '@INPUT@'],
  capture: true,
)

units = executable(
  'units',
  files('algebra.c', 'compare.c', 'containers.c', 'data.c', 'extension.c', 'imp.c', 'manual.c', 'quota.c', 'unit.c',
        'workspace.c'),
  examples_of_extending,
  dependencies: [compiler, criterion],
)

test('units', units, args: '--jobs=1', suite: 'unit')
