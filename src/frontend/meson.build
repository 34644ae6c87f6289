sources += files('files.c', 'frontend.c')
subdir('syntax')
subdir('types')
subdir('lower')
