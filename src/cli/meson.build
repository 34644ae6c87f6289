cli_common = files('command.c', 'evaluation.c', 'values.c')
cli_blocks = files('suite/block.c', 'values.c')
cli_sources = cli_common + files(
  'autotune.c',
  'bench.c',
  'check.c',
  'compile.c',
  'datacmp.c',
  'dataset.c',
  'dev.c',
  'main.c',
  'packages/manifest.c',
  'packages/repository.c',
  'packages/version.c',
  'pass_options.c',
  'pkg.c',
  'profile.c',
  'queries.c',
  'run.c',
  'suite/block.c',
  'suite/property.c',
  'suite/script.c',
  'suite/server.c',
  'suite/statistics.c',
  'suite/subject.c',
  'suite/suite.c',
  'suite/trial.c',
  'test.c',
  'toolchain.c',
)

embedded += files('profile.html')
