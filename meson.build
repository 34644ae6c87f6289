project(
  'kenaz',
  'c',
  version: '0.1.0',
  license: 'ISC',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
static = get_option('static')

# Nodes are written as positional initialisers that stop at the last field that matters.
add_project_arguments('-D_GNU_SOURCE', '-Wno-missing-field-initializers', language: 'c')
add_project_arguments('-DKENAZ_VERSION="@0@"'.format(meson.project_version()), language: 'c')
if get_option('b_sanitize') != 'none'
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

dependencies = [
  dependency('threads'),
  dependency('jansson', static: static),
  dependency('libcmark', static: static),
  dependency('libedit', static: static),
  dependency('libpng', static: static),
  dependency('libmd', static: static),
  dependency('zlib', static: static),
  cc.find_library('m'),
]
if get_option('collector')
  dependencies += dependency('bdw-gc', static: static)
else
  add_project_arguments('-DKENAZ_NO_COLLECTOR', language: 'c')
endif

# The compiler needs none of these. They are for checking the runtime, and for the tests.
opencl = dependency('OpenCL', required: false)
cpython = dependency('python3', version: '>= 3.11', required: false, include_type: 'system')
toolkit = get_option('toolkit')
cuda = dependency('', required: false)
if import('fs').is_file(toolkit / 'include/nvrtc.h')
  cuda = declare_dependency(compile_args: ['-isystem', toolkit / 'include'])
endif
hip = dependency('', required: false)
if cc.has_header('hip/hiprtc.h', args: '-D__HIP_PLATFORM_AMD__')
  hip = declare_dependency(compile_args: '-D__HIP_PLATFORM_AMD__=')
endif

includes = include_directories('src')

# Each folder adds its C files to `sources`, and what the compiler carries as text to `embedded`.
sources = []
embedded = []
subdir('prelude')
subdir('src/support')
subdir('src/runtime')
subdir('src/ir')
subdir('src/frontend')
subdir('src/passes')
subdir('src/backends')
subdir('src/driver')
subdir('src/tools')
subdir('src/cli')

sources += custom_target(
  input: embedded,
  output: 'embedded.c',
  command: [find_program('scripts/embed'), meson.project_source_root(), '@INPUT@'],
  capture: true,
)

compiler = declare_dependency(
  link_with: static_library(
    'compiler',
    sources,
    include_directories: includes,
    dependencies: dependencies,
  ),
  include_directories: includes,
  dependencies: dependencies,
)

kenaz = executable(
  'kenaz',
  cli_sources,
  dependencies: compiler,
  link_args: static ? ['-static'] : [],
  install: not get_option('wheel'),
)

if get_option('wheel')
  subdir('python')
else
  custom_target(
    input: 'docs/kenaz.1.in',
    output: 'kenaz.1',
    command: [find_program('scripts/man-page'), kenaz, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

if get_option('tests')
  subdir('tests')
endif
