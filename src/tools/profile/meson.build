sources += files('page.c', 'profile.c', 'report.c', 'tables.c')
embedded += files('profile.html')
