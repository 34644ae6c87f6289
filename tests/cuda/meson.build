buffer_source = files('../../src/runtime/buffer.c', '../../src/runtime/system.c')

# Programs that load the stand-in are built by the user's compiler, without a sanitizer's library.
unsanitized = ['b_sanitize=none']

stand_in_cuda = shared_library(
  'cuda',
  files('driver.c', 'graph.c', 'grid.c', 'memory.c', 'meter.c', 'ptx.c'),
  soversion: '1',
  include_directories: includes,
  dependencies: [cuda, dependency('threads'), dependency('dl'), cc.find_library('m')],
  override_options: unsanitized,
)

stand_in_nvrtc = shared_library(
  'nvrtc',
  files('assembly.c', 'nvrtc.c') + buffer_source,
  soversion: (cc.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', dependencies: cuda).to_int() / 1000).to_string(),
  c_args: [
    '-DSTAND_IN_LIBCUDA="@0@"'.format(stand_in_cuda.full_path()),
    '-DSTAND_IN_DEVICE_HEADER="@0@"'.format(meson.current_source_dir() / 'device.hpp'),
  ],
  include_directories: includes,
  dependencies: cuda,
  link_with: stand_in_cuda,
  override_options: unsanitized,
)

import('fs').copyfile('run')

compile_for_gpu = executable(
  'compile-for-gpu',
  files('compile_for_gpu.c') + buffer_source,
  include_directories: includes,
  dependencies: [cuda, cc.find_library('nvrtc', dirs: toolkit / 'lib64')],
  override_options: unsanitized,
)

probe = executable(
  'probe',
  files('probe.c') + buffer_source,
  include_directories: includes,
  dependencies: cuda,
  link_with: [stand_in_cuda, stand_in_nvrtc],
  override_options: unsanitized,
)

test('stand-in', find_program('tests'), args: [probe, compile_for_gpu], kwargs: in_shell,
     suite: 'cuda')
test('kernels', find_program('kernels'), args: [meson.current_build_dir() / 'run'], kwargs: in_shell,
     suite: 'cuda')
if python.found()
  test('machine-code', find_program('machine-code'), kwargs: in_shell, suite: 'cuda')
endif

# ROCm 6 gave hipRTC a library of its own, and changed some types that the stand-in would need.
has_hip_stand_in = hip.found() and cc.get_define('HIP_VERSION_MAJOR', prefix: '#include <hip/hip_version.h>') == '5'
if has_hip_stand_in
  shared_library(
    'amdhip64',
    files('hip.c'),
    soversion: '5',
    dependencies: [cuda, hip],
    link_with: [stand_in_cuda, stand_in_nvrtc],
    override_options: unsanitized,
  )

  compile_for_amd = executable(
    'compile-for-amd',
    files('compile_for_amd.c') + buffer_source,
    include_directories: includes,
    dependencies: [hip, cc.find_library('amdhip64')],
    override_options: unsanitized,
  )

  test('amd', find_program('amd'), args: [compile_for_amd, meson.current_build_dir() / 'run'],
       kwargs: in_shell, suite: 'hip')
  # The rest of the driver is CUDA's too.
  test('library-hip', find_program('env'), kwargs: in_shell, suite: 'hip',
       args: ['ONLY=callers|device|header|manifest', files('../library/library'), 'hip',
              meson.current_build_dir() / 'run'])
endif
