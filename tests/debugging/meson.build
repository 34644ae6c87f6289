# The functions in which planted.c puts faults.
planting = '-Wl,--wrap=pipeline_run,--wrap=level_emit_nest,--wrap=emit_gathered,--wrap=emit_vjp'
planting += ',--wrap=step_stage'

planted = executable(
  'planted',
  files('planted.c'),
  objects: kenaz.extract_all_objects(recursive: false),
  dependencies: compiler,
  link_args: planting,
)

foreach name : ['dumps', 'remarks', 'faults', 'choices', 'page']
  test(name, find_program(name), kwargs: in_shell + {'depends': [kenaz, planted]}, suite: 'debugging')
endforeach
