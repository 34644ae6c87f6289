kenaz_random = executable(
  'kenaz-random',
  files('atoms.c', 'choices.c', 'compounds.c', 'generate.c', 'grammar.c', 'inputs.c', 'main.c',
        'nests.c', 'schedules.c', 'scope.c', 'trial.c'),
  dependencies: compiler,
)

scheduling = executable(
  'kenaz-scheduling',
  files('scheduling.c'),
  objects: [kenaz.extract_all_objects(recursive: false),
            kenaz_random.extract_objects('choices.c', 'schedules.c')],
  dependencies: compiler,
  link_args: '-Wl,--wrap=pipeline_named',
)

planted_random = executable(
  'planted',
  files('../debugging/planted.c'),
  objects: [kenaz_random.extract_all_objects(recursive: true)],
  dependencies: compiler,
  link_args: planting,
)

randomly = in_shell + {'suite': 'random'}
test('tool', find_program('tests'),
     kwargs: randomly + {'depends': [kenaz, planted, kenaz_random, planted_random, scheduling]})

# Each takes seeds of its own.
ways = {
  'passes': ['--count=150', '--pipeline=seq,gpu'],
  'risks': ['--count=50', '--pipeline=seq,gpu', '--risky'],
  'derivatives': ['--count=30', '--smooth', '--batch=1', '--pipeline=seq'],
}
foreach name, machine : machines
  on_it = ['--backend', machine[0], '--runner', machine.get(1, '')]
  foreach bits : name in ['c', 'multicore'] ? ['128', '256', '512'] : ['128']
    ways += {name + '-' + bits: on_it + ['--count=10', '--vector-bits', bits]}
  endforeach
endforeach
seed = 0
foreach name, arguments : ways
  seed += 200
  test('random-' + name, kenaz_random, kwargs: randomly,
       args: arguments + ['--seed', seed.to_string(), '--failures', meson.current_build_dir()])
endforeach

# The compiler has to follow the same schedules.
test('random-schedules', find_program('env'), kwargs: randomly + {'depends': scheduling},
     args: ['KENAZ=' + scheduling.full_path(), 'CFLAGS=-O0', kenaz_random, '--schedules', '--fuel=16',
            '--count=100', '--batch=100', '--pipeline=seq', '--backend=multicore', '--failures',
            meson.current_build_dir()])
test('steps', scheduling, kwargs: randomly,
     args: ['test', '--no-terminal', '--concurrency=1', '--oracle=evaluator',
            meson.current_source_dir() / 'steps'])
