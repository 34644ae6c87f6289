sources += files(
  'actions.c',
  'manifest.c',
  'repository.c',
  'version.c',
)
