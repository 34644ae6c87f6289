/* Formatting files in place, and standard input as a filter. */
#include "support/excerpt.h"
#include "support/file.h"
#include "tools/format/format.h"
#include "tools/format/tokens.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path; /* null for standard input */
    bool only_check;
} FormatJob;

/* Keeps the permissions, the owner if this user may, and any symbolic link that leads to the file.
 */
static void file_replace(const char *path, const char *text)
{
    struct stat status;
    char target[PATH_MAX];
    if (!realpath(path, target) || stat(target, &status) != 0 || access(target, W_OK) != 0)
        fatal_error("cannot write %s: %s", path, strerror(errno));
    PendingFile draft = draft_write(target, text, strlen(text), 0600);
    if (draft.temporary && chown(draft.temporary, status.st_uid, status.st_gid) != 0 &&
        errno != EPERM)
        fatal_error("cannot write %s: %s", path, strerror(errno));
    if (draft.temporary && chmod(draft.temporary, status.st_mode & ALLPERMS) != 0)
        fatal_error("cannot write %s: %s", path, strerror(errno));
    draft_commit(draft);
}

static int first_different_line(const char *a, const char *b)
{
    int line = 1;
    for (; *a && *a == *b; a++, b++)
        line += *a == '\n';
    return line;
}

static void format_one(void *argument)
{
    const FormatJob *job = argument;
    const char *name = job->path ?: "<stdin>";
    Text contents = {0};
    if (!file_read(job->path ?: "/dev/stdin", &contents))
        fatal_error("cannot read %s: %s", name, strerror(errno));
    const char *before = text_string(&contents), *after = format_source(source_of(name, contents));
    bool changes = !string_equal(before, after);
    if (job->only_check && changes)
        fatal_error("%s:%d: not formatted", name, first_different_line(before, after));
    else if (!job->only_check && !job->path)
        fputs(shows_colours(STDOUT_FILENO) ? source_highlighted(NEW(Source, name, after)) : after,
              stdout);
    else if (changes)
        file_replace(job->path, after);
}

static Status format_reporting(FormatJob job)
{
    Failure failure = attempt(format_one, &job);
    fputs(failure.message, stderr);
    return failure.status;
}

Status format_paths(Strings paths, bool only_check)
{
    if (paths.count == 0 || (paths.count == 1 && string_equal(paths.at[0], "-")))
        return format_reporting((FormatJob){NULL, only_check});
    Status worst = STATUS_OK;
    EACH (path, paths)
        EACH (file, programs_at(path)) {
            Status status = format_reporting((FormatJob){file, only_check});
            worst = status > worst ? status : worst;
        }
    return worst;
}
