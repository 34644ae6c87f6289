mpfr = dependency('mpfr', version: '>= 4.2', required: false, disabler: true)

instances = []
foreach name, flags : {'native': ['-march=native'], 'plain': []}
  instances += static_library(
    name + '-instances',
    'instances.c',
    c_args: flags + ['-O2', '-g0', '-DINSTANCES=@0@_instances'.format(name)],
    include_directories: includes,
  )
endforeach

check = executable('check', 'check.c', link_with: instances, dependencies: [mpfr, cc.find_library('m')])
test('elementary', check, args: '40000', suite: 'c', timeout: 900)

if host_machine.cpu_family() == 'x86_64'
  executable('race', '../../bench/elementary.c', link_with: instances[0], dependencies: [cc.find_library('dl'), cc.find_library('m')])
endif
