sources += files(
  'files.c',
  'format.c',
  'layout.c',
  'normalise.c',
  'style.c',
  'style_of_declarations.c',
  'tokens.c',
)
