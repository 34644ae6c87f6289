sources += files(
  'actions.c',
  'buffers.c',
  'completion.c',
  'diagnostics.c',
  'hover.c',
  'jobs.c',
  'lenses.c',
  'places.c',
  'project.c',
  'references.c',
  'rename.c',
  'rpc.c',
  'server.c',
  'symbols.c',
  'syntax.c',
)

embedded += files('capabilities.json')
