sources += files(
  'api.c',
  'api_tables.c',
  'api_types.c',
  'boundary.c',
  'elementary.c',
  'print.c',
  'spelling.c',
)
