sources += files(
  'ast.c',
  'comments.c',
  'concrete.c',
  'lexer.c',
  'parse_modules.c',
  'parse_terms.c',
  'parser.c',
)
