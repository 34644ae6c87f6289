# The harnesses need the compiler's heap and stack, and so have a `main` of their own.
harnesses = files('harnesses.c', 'main.c')
kenaz_replay = executable('kenaz-replay', harnesses, dependencies: compiler)

test('fuzz', find_program('replay'), kwargs: in_shell + {'depends': kenaz_replay}, suite: 'unit')

# A fuzzer that never freed would soon fill memory, so it has the collector in any build.
if get_option('fuzz')
  runtime = run_command(cc.cmd_array(), '-print-runtime-dir', check: true).stdout().strip()
  executable(
    'kenaz-fuzz',
    harnesses + files('../../src/support/alloc.c'),
    c_args: ['-DKENAZ_LIBFUZZER', '-UKENAZ_NO_COLLECTOR'],
    link_args: [runtime / 'libclang_rt.fuzzer_no_main-@0@.a'.format(host_machine.cpu_family()),
                '-lstdc++'],
    dependencies: [compiler, dependency('bdw-gc')],
  )
endif
