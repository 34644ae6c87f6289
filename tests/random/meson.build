kenaz_random = executable(
  'kenaz-random',
  files('atoms.c', 'choices.c', 'compounds.c', 'generate.c', 'grammar.c', 'inputs.c', 'main.c',
        'scope.c', 'trial.c'),
  objects: kenaz.extract_objects(cli_common),
  dependencies: compiler,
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
     kwargs: randomly + {'depends': [kenaz, planted, kenaz_random, planted_random]})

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
