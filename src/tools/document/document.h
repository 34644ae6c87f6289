/* `kenaz doc`: linked, searchable HTML for a package and for the prelude.
 *
 *     document.c   checks the files, and writes the site
 *     outline.c    what each page lists
 *     links.c      where a name leads
 *     code.c       headings, with their names linked
 *     markdown.c   doc comments
 *     pages.c      the pages, from the templates beside it */
#pragma once

#include "support/text.h"

typedef struct {
    const char *output; /* a directory */
    bool verbose;
} DocOptions;

/* Each path is a file, a directory of them, or "/prelude". What they import is documented too, and
 * so is the prelude. Nothing is written if a file has an error, or if one that this command did not
 * write is in the way. */
void document_paths(Strings paths, DocOptions options);
