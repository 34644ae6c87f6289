interpreter = import('python').find_installation(pure: false)

interpreter.install_sources(
  'kenaz/__init__.py',
  'kenaz/__main__.py',
  'kenaz/compiler.py',
  'kenaz/loading.py',
  'kenaz/py.typed',
  'kenaz/pytorch.py',
  subdir: 'kenaz',
)

custom_target(
  input: kenaz,
  output: 'kenaz-compiler',
  command: [find_program('strip'), '-o', '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: interpreter.get_install_dir() / 'kenaz',
)
