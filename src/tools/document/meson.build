sources += files(
  'code.c',
  'document.c',
  'links.c',
  'markdown.c',
  'outline.c',
  'pages.c',
)

embedded += files(
  'entry.html',
  'inherited.html',
  'members.html',
  'page.html',
  'search.js',
  'style.css',
)
