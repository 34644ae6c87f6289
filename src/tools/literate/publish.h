/* Writes a page and the files that it shows, and touches no file of anyone else's.
 *
 * A hidden ledger beside the page has a hash of the name and contents of each file that was
 * written for it. Only a file that is in the ledger is replaced or removed, so one that has been
 * edited since is safe too. */
#pragma once

#include "support/text.h"

typedef struct {
    const char *path;
    Text bytes;
} PageFile;

typedef VEC(PageFile) PageFiles;

typedef struct {
    PageFile page;
    const char *directory; /* of the attachments */
    PageFiles attachments;
    const char *program; /* its text */
    bool overwrites;     /* even files that are not in the ledger */
    bool is_complete;    /* so that attachments of earlier runs can go */
} Publication;

/* In 32 hexadecimal digits. */
const char *content_hash(Text bytes);

/* Refuses, before any work is done, a page that cannot have files beside it. */
void page_path_check(const char *path);

/* If any file is in the way or cannot be written, it is a fatal error, and none has changed. */
void publish(const Publication *publication);
