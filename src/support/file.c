#include "support/file.h"

#include "support/cleanup.h"
#include "support/map.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Pairs of path and text, ended by a null. Written by scripts/embed. */
extern const char *const embedded_files[];

/* Editors pass a socket as standard input, which cannot be opened by name. */
bool file_read(const char *path, Text *contents)
{
    FILE *file =
        string_equal(path, "/dev/stdin") ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rb");
    if (!file)
        return false;
    char block[1 << 16];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
        text_write(contents, block, length);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    errno = cause;
    return cause == 0;
}

/* Old Macs end a line with a carriage return alone. */
static void mend_line_ends(char *text)
{
    while ((text = strchr(text, '\r'))) {
        size_t returns = strspn(text, "\r");
        if (text[returns] != '\n')
            memset(text, '\n', returns);
        text += returns;
    }
}

const Source *source_of(const char *path, Text contents)
{
    char *text = string_copy(text_string(&contents), contents.length);
    if (strlen(text) != contents.length)
        user_error((Location){NEW(Source, path, NULL), 1, 1, 1, 1},
                   "the file holds zero bytes; save it as UTF-8 text");
    mend_line_ends(text);
    return NEW(Source, path, string_unmarked(text));
}

const Source *source_read(const char *path)
{
    Text contents = {0};
    return file_read(path, &contents) ? source_of(path, contents) : NULL;
}

const Source *source_require(const char *path)
{
    const Source *source = source_read(path);
    if (!source)
        fatal_error("cannot read %s: %s", path, strerror(errno));
    return source;
}

/* To rename a file onto a pipe, or onto a link such as /dev/stdout, would destroy that. */
static bool is_stream(const char *path)
{
    struct stat status;
    return (string_starts_with(path, "/dev/") ? lstat : stat)(path, &status) == 0 &&
           !S_ISREG(status.st_mode);
}

PendingFile draft_write(const char *path, const char *bytes, size_t length, mode_t mode)
{
    PendingFile draft = {path};
    if (!is_stream(path))
        draft.temporary =
            cleanup_add_path(path_beside(path, format("kenaz-%d-%" PRIx64 ".tmp", (int)getpid(),
                                                      hash_bytes(path, strlen(path)))));
    int descriptor = open(draft.temporary ?: path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    bool written = file && fwrite(bytes, 1, length, file) == length;
    if (!file || fclose(file) != 0 || !written)
        fatal_error("cannot write %s: %s", path, strerror(errno));
    return draft;
}

void draft_commit(PendingFile draft)
{
    if (draft.temporary && rename(draft.temporary, draft.path) != 0)
        fatal_error("cannot write %s: %s", draft.path, strerror(errno));
}

void file_write(const char *path, const char *bytes, size_t length)
{
    draft_commit(draft_write(path, bytes, length, 0666));
}

void directory_make(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash && slash != path && access(path, F_OK) != 0)
        directory_make(string_copy(path, (size_t)(slash - path)));
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        fatal_error("cannot make the directory %s: %s", path, strerror(errno));
}

Strings directory_list(const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        fatal_error("cannot read %s: %s", path, strerror(errno));
    Strings names = {0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!string_equal(name, ".") && !string_equal(name, ".."))
            PUSH(names, string_copy(name, strlen(name)));
        free(entries[i]);
    }
    free(entries);
    return names;
}

bool is_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

Strings files_under(const char *directory, const char *ending)
{
    Strings files = {0};
    EACH (name, directory_list(directory)) {
        const char *path =
            format(string_ends_with(directory, "/") ? "%s%s" : "%s/%s", directory, name);
        if (*name != '.' && is_directory(path))
            APPEND(files, files_under(path, ending));
        else if (*name != '.' && string_ends_with(name, ending) && !is_stream(path))
            PUSH(files, path);
    }
    return files;
}

Strings programs_at(const char *path)
{
    bool is_folder = *path && is_directory(format("%s/", path));
    return is_folder ? files_under(path, ".fut") : LIST(Strings, path);
}

const char *path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return format("%.*s%s", slash && *name != '/' ? (int)(slash + 1 - path) : 0, path, name);
}

const char *normal_path(const char *path)
{
    Strings steps = {0};
    EACH (step, string_split(path, "/")) {
        if (string_equal(step, "..") && steps.count && !string_equal(LAST(steps), ".."))
            TRUNCATE(steps, steps.count - 1);
        else if (!string_equal(step, "."))
            PUSH(steps, step);
    }
    return format("%s%s", *path == '/' ? "/" : "", string_join(steps, "/"));
}

const char *path_without_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? string_copy(path, (size_t)(dot - path)) : path;
}

const char *embedded_file(const char *path)
{
    for (const char *const *entry = embedded_files; *entry; entry += 2)
        if (string_equal(entry[0], path))
            return entry[1];
    return NULL;
}
