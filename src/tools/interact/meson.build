sources += files(
  'computation.c',
  'display.c',
  'interpreter.c',
  'line_editor.c',
  'repl.c',
)
