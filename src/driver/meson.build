sources += files(
  'build.c',
  'evaluation.c',
  'options.c',
  'output.c',
  'passes.c',
  'toolchain.c',
  'values.c',
  'workspace.c',
)
