sources += files(
  'batch.c',
  'builtins.c',
  'item.c',
  'media.c',
  'recipe.c',
  'script.c',
  'server.c',
  'show.c',
  'syntax.c',
  'transfer.c',
)
