run_cases = executable('run-cases', 'run.c', dependencies: compiler)

foreach name : ['consumption', 'differentiate', 'inline', 'simplify', 'hoist', 'hoist_checks', 'remove_checks', 'fuse', 'kernels', 'schedule', 'vectorise',
                'folds', 'memory', 'multiply_add', 'runner', 'stencils', 'workloads']
  test(name, run_cases, args: files(name + '.cases'), suite: 'passes')
endforeach
