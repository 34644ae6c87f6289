sources += files('describe.c', 'names.c', 'stub.c')
