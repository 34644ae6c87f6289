sources += files(
  'allocate.c',
  'double_buffer.c',
  'expand.c',
  'fit.c',
  'loop_layout.c',
  'overlap.c',
  'place.c',
  'privatise.c',
  'short_circuit.c',
)
