#include "driver/output.h"

#include "support/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool looks_like_source(const char *path)
{
    EACH (extension, LIST(Strings, ".fut", ".kir", ".c", ".h"))
        if (string_ends_with(path, extension))
            return true;
    return false;
}

bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void require_writable(const char *path)
{
    if (looks_like_source(path))
        fatal_error("%s looks like a program, and will not be overwritten", path);
    if (access(path, W_OK) != 0 && access(path_beside(path, "."), W_OK) != 0 &&
        !string_equal(path, "-"))
        fatal_error("cannot write %s: %s", path, strerror(errno));
}

void output_check(const char *path, Strings inputs)
{
    if (!path)
        return;
    require_writable(path);
    EACH (input, inputs)
        if (input && is_same_file(path, input))
            fatal_error("%s is an input, and will not be overwritten", path);
}

void output_write(const char *path, const char *text)
{
    require_writable(path);
    if (string_equal(path, "-"))
        fputs(text, stdout);
    else
        file_write(path, text, strlen(text));
}
