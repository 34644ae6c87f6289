# Every test ends with a tally, "N passed, N failed", which scripts/test adds up.
criterion = dependency('criterion', required: false, disabler: true)
oclgrind = find_program('oclgrind', required: false)
python = find_program('../build-python/bin/python', required: false) # from scripts/setup

# The tests share one cache of runtimes and of PoCL's kernels, and leave the user's alone.
test_environment = environment({
  'KENAZ': kenaz.full_path(),
  'BUILD': meson.project_build_root(),
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
  'CUDA_HOME': toolkit,
  'PYTHON': python.found() ? python.full_path() : '',
  'PYTHONPATH': meson.project_source_root() / 'python',
  'PYTHONDONTWRITEBYTECODE': '1',
})
test_environment.prepend('PATH', meson.project_build_root())
in_shell = {'env': test_environment, 'depends': kenaz, 'timeout': 900}

subdir('unit')
subdir('elementary')
subdir('fuzz')
subdir('passes')
subdir('debugging')

# For each way to run a program: its back end, and what it runs under.
machines = {'c': ['c'], 'multicore': ['multicore']}
if opencl.found()
  machines += {'opencl': ['opencl']}
endif
if cuda.found()
  subdir('cuda')
  machines += {'cuda': ['cuda', meson.current_build_dir() / 'cuda/run']}
endif

subdir('random')

test('outputs', find_program('library/outputs'), kwargs: in_shell, suite: 'cli')
test('older-api', find_program('library/older-api'), kwargs: in_shell, suite: 'cli')
test('clones', find_program('library/clones'), kwargs: in_shell, suite: 'c')
if python.found()
  foreach name : ['clients', 'language_server', 'npy', 'package', 'terminal']
    test(name, python, args: files('python' / name + '.py'), kwargs: in_shell, suite: 'python')
  endforeach
  foreach name, machine : machines
    test('calls-' + name, find_program('env'), kwargs: in_shell, suite: ['python', name],
         args: [name == 'cuda' ? machine[1] : [], python.full_path(), files('python/calls.py'), name])
  endforeach
endif
if opencl.found()
  test('examples', find_program('library/examples'), kwargs: in_shell, suite: 'opencl')
endif
test('neovim', find_program('editor/neovim'), kwargs: in_shell, suite: 'cli')
test('lint', find_program('lint'), kwargs: in_shell, suite: 'lint', priority: 2)
foreach name : ['commands', 'building', 'data', 'derivatives', 'diagnostics', 'document', 'format', 'limits',
               'literate', 'measuring', 'packages', 'profiles', 'repl', 'testing']
  test(name, find_program('cli' / name), kwargs: in_shell, suite: 'cli')
endforeach
if opencl.found()
  test('manual', find_program('cli/manual'), kwargs: in_shell, suite: 'cli')
endif

through_kenaz_test = ['test', '--no-terminal', '--concurrency=1', '--timeout=300']
programs = [meson.current_source_dir() / 'programs', meson.project_source_root() / 'examples']
arithmetic = ['--oracle=evaluator', meson.current_source_dir() / 'arithmetic']
small = ['--dataset=small', '--oracle=evaluator']
workloads = small + ['--exclude=gradient', '--exclude=everyday', meson.project_source_root() / 'bench']

# Their kernels take long to compile, and programs/ad has the same forms.
test('gradients', kenaz, kwargs: in_shell, suite: 'multicore',
     args: through_kenaz_test + small + ['--backend=multicore', meson.project_source_root() / 'bench/gradients'])

test('programs-evaluated', kenaz, args: through_kenaz_test + ['-i'] + programs, kwargs: in_shell,
     suite: 'evaluator')

usual_build = find_program('../build/kenaz', required: false)
if not get_option('collector') and usual_build.found()
  test('same-bytes', find_program('same-bytes'), args: usual_build.full_path(), kwargs: in_shell,
       suite: 'sanitized', priority: 1)
endif

foreach name, machine : machines
  run = through_kenaz_test + ['--backend', machine[0], '--runner', machine.get(1, '')]
  on_it = in_shell + {'suite': name}
  early = on_it + {'priority': 1}
  sanitized = early + {'suite': [name, 'sanitized']}
  on_cpu = name in ['c', 'multicore']
  # For a GPU these take long to optimise. The workloads are optimised, and scripts/check-kernels optimises these.
  plainly = (on_cpu ? [] : ['CFLAGS=-O0']) + [kenaz] + run
  plainly += name == 'opencl' ? '--pass-option=--build-option=-cl-opt-disable' : []
  test('programs-' + name, find_program('env'), args: plainly + programs,
       kwargs: name == 'multicore' ? sanitized : early)
  test('workloads-' + name, kenaz, args: run + workloads, kwargs: on_cpu ? sanitized : early)
  test('arithmetic-' + name, kenaz, args: run + arithmetic, kwargs: on_it)
  test('executables-' + name, find_program('cli/executables'), args: machine, kwargs: on_it)
  test('library-' + name, find_program('library/library'), args: machine, kwargs: on_it)
  test('server-' + name, find_program('library/server'), args: machine, kwargs: on_it)
  if name in ['opencl', 'cuda']
    test('devices-' + name, find_program('library/devices'), args: machine, kwargs: on_it)
  endif
endforeach

if opencl.found() and oclgrind.found()
  run = through_kenaz_test + ['--backend=opencl', '--runner', files('under-oclgrind')]
  test('workloads-oclgrind', kenaz, args: run + workloads, kwargs: in_shell, suite: 'oclgrind')
  test('fft-oclgrind', find_program('versions'), kwargs: in_shell, suite: 'oclgrind',
       args: ['opencl', files('under-oclgrind', '../bench/everyday/fft.fut')])
  if cc.find_library('oclgrind', required: false).found()
    test('traffic', find_program('traffic'), kwargs: in_shell, suite: 'oclgrind')
  endif
endif

# PoCL runs each block as one thread, so it reaches no barriers, tiles or warps. These two do.
like_a_gpu = {}
if cuda.found()
  like_a_gpu += {'cuda': machines['cuda']}
endif
if opencl.found() and oclgrind.found()
  like_a_gpu += {'oclgrind': ['opencl', files('under-oclgrind')]}
endif

# For each version of a nest, the two thresholds that force it.
versions = {'outer': [1, 999999999], 'block': [1, 1], 'flat': [999999999, 999999999]}
parallel = meson.current_source_dir() / 'programs/parallel'
foreach name, machine : like_a_gpu
  foreach version, least : versions
    run = through_kenaz_test + ['--backend', machine[0], '--runner', machine[1],
                                '--pass-option=--param=default_threshold=@0@'.format(least[0]),
                                '--pass-option=--param=default_row_width=@0@'.format(least[1])]
    sample = [parallel / 'rows.fut']
    if version == 'outer'
      sample = ['--dataset=tiled', '--oracle=evaluator', files('../bench/matmul.fut', '../bench/transpose.fut')]
    endif
    test(version + '-' + name, find_program('env'),
         args: ['CFLAGS=-O0', kenaz] + run + [name == 'cuda' ? parallel : sample], kwargs: in_shell, suite: name)
  endforeach
endforeach

# A second implementation of OpenCL's GPU path, whose threads run in lock step, eight at a time.
if opencl.found() and import('fs').exists('/etc/OpenCL/vendors/rusticl.icd')
  on_rusticl = in_shell + {'suite': 'rusticl'}
  test('versions-rusticl', find_program('env'), kwargs: on_rusticl,
       args: ['SKIPPED=training|attention', files('versions'), 'opencl', files('on-rusticl')])
  test('programs-rusticl', kenaz, kwargs: on_rusticl,
       args: through_kenaz_test + ['--backend=opencl', '--runner', files('on-rusticl'),
                                   parallel / 'neutral.fut', parallel / 'views.fut'])
endif

# Our own vectors at each width: with the processor's instructions, without them, and on threads.
lanes = through_kenaz_test + ['--oracle=evaluator', meson.current_source_dir() / 'lanes']
foreach bits, way : {'128': ['c', '-O1'], '256': ['multicore', '-O1 -march=native'], '512': ['c', '-O1 -march=native']}
  run = lanes + ['--backend', way[0], '--pass-compiler-option=--vector-bits=' + bits]
  if way[0] == 'multicore'
    run += ['--pass-option=--num-threads=7', '--pass-option=--param=default_threshold=1']
  endif
  test('lanes-' + bits, find_program('env'), args: ['CFLAGS=' + way[1], kenaz] + run, kwargs: in_shell, suite: way[0])
endforeach

# Vectors narrower than the processor's give its instructions operands that clang may refuse.
test('lanes-clang', find_program('env'), kwargs: in_shell, suite: 'c',
     args: ['CC=clang', 'CFLAGS=-O0 -march=native', kenaz] + through_kenaz_test + [
       '--oracle=evaluator', '--pass-compiler-option=--vector-bits=128', files('lanes/halves.fut')])

test('reproducible', find_program('reproducible/tests'), kwargs: in_shell, suite: 'multicore')
test('threads', find_program('threads/tests'), kwargs: in_shell, suite: 'multicore')

# With this threshold every nest forks. ThreadSanitizer cannot start among very random addresses.
test('races', find_program('env'), kwargs: in_shell, suite: 'multicore',
     args: ['CFLAGS=-O1 -fsanitize=thread', kenaz] + through_kenaz_test + workloads + [
       '--backend=multicore', '--runner=setarch -R', '--pass-option=--num-threads=3',
       '--pass-option=--param=default_threshold=1'])

# A host's flags may allow the C compiler liberties with floats. It must take none.
without_avx512 = host_machine.cpu_family() == 'x86_64' ? ' -mno-avx512f' : ''
everything = files('arithmetic/high_products.fut', 'arithmetic/one_value.fut', 'arithmetic/same_bits.fut')
without_nans = files('arithmetic/one_value.fut', 'lanes/masks.fut')
foreach name, way : {
  'gcc': ['gcc', '-O3 -march=native' + without_avx512, '256', everything],
  'gcc-baseline': ['gcc', '-O2', '128', everything],
  'gcc-fast-math': ['gcc', '-O1 -ffast-math -march=native', '128', without_nans],
  'clang': ['clang', '-O3 -march=native', '512', everything],
  'clang-fast-math': ['clang', '-O2 -ffast-math -march=native', '256', files('arithmetic/one_value.fut')],
}
  test('arithmetic-' + name, find_program('env'), kwargs: in_shell, suite: 'c',
       args: ['CC=' + way[0], 'CFLAGS=' + way[1], kenaz] + through_kenaz_test + [
         '--oracle=evaluator', '--pass-compiler-option=--vector-bits=' + way[2], way[3]])
endforeach
