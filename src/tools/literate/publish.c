#include "tools/literate/publish.h"

#include "support/cleanup.h"
#include "support/file.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *content_hash(Text bytes)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)text_string(&bytes), bytes.length, digest);
    return string_copy(digest, 32);
}

/* ---- The ledger ---- */

static const char *entry_for(PageFile file)
{
    Text text = {0};
    text_format(&text, "%s/%s", basename(file.path), content_hash(file.bytes));
    return content_hash(text);
}

/* Of the file as it is now, or "" if it cannot be read. */
static const char *entry_at(const char *path)
{
    PageFile file = {path};
    return file_read(path, &file.bytes) ? entry_for(file) : "";
}

static const char *ledger_path(const char *page)
{
    return path_beside(page, format(".%s.kenaz", basename(page)));
}

static Strings read_ledger(const char *page)
{
    const Source *ledger = source_read(ledger_path(page));
    return string_split(ledger ? ledger->text : "", "\r\n");
}

static void write_ledger(const char *page, Strings entries)
{
    const char *text = format("%s\n", string_join(entries, "\n"));
    file_write(ledger_path(page), text, strlen(text));
}

/* Pages whose names differ only in their extensions have one directory of attachments. */
static Strings entries_of_namesakes(const char *page)
{
    Strings entries = {0};
    const char *own = basename(page), *stem = path_without_extension(own);
    EACH (name, directory_list(path_beside(page, ".")))
        if (!string_equal(name, own) && string_equal(path_without_extension(name), stem))
            APPEND(entries, read_ledger(path_beside(page, name)));
    return entries;
}

/* ---- Files ---- */

static bool is_regular(const char *path, struct stat *status)
{
    return lstat(path, status) == 0 && S_ISREG(status->st_mode);
}

void page_path_check(const char *path)
{
    struct stat status;
    if (string_equal(path, "-") || (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        fatal_error("a page must be a plain file, and %s is not", path);
}

static void require_replaceable(const char *path, Strings known)
{
    struct stat status;
    if (lstat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) &&
         (status.st_size == 0 || strings_include(known, entry_at(path)))))
        return;
    fatal_error("%s was not written by `kenaz literate`, or has changed since.\n"
                "Move it away, or pass --force to overwrite it.",
                path);
}

static Strings attachment_paths(const Publication *p)
{
    Strings paths = {0};
    if (access(format("%s/.", p->directory), F_OK) == 0)
        EACH (name, directory_list(p->directory))
            if (is_regular(format("%s/%s", p->directory, name), &(struct stat){0}))
                PUSH(paths, format("%s/%s", p->directory, name));
    return paths;
}

/* Gives the entries of those that stay, because the program links to them or loads them. One that
 * another page shows is left to that page. */
static Strings remove_stale(const Publication *p, Strings stale)
{
    Strings kept = {0}, shared = entries_of_namesakes(p->page.path);
    int removed = 0;
    EACH (path, attachment_paths(p)) {
        const char *entry = entry_at(path);
        if (!strings_include(stale, entry))
            continue;
        if (strstr(p->program, format("%s/%s", basename(p->directory), basename(path))))
            PUSH(kept, entry);
        else if (!strings_include(shared, entry))
            removed += remove(path) == 0;
    }
    if (removed > 0)
        rmdir(p->directory);
    return kept;
}

/* The ledger learns of a file before that appears, and forgets it only after it has gone. */
void publish(const Publication *p)
{
    PageFiles files = CONCAT(p->attachments, LIST(PageFiles, p->page));
    Strings fresh = {0}, stale = {0};
    EACH (file, files)
        PUSH(fresh, entry_for(file));
    EACH (entry, read_ledger(p->page.path))
        if (!strings_include(fresh, entry))
            PUSH(stale, entry);
    EACH (file, files)
        if (!p->overwrites)
            require_replaceable(file.path, CONCAT(fresh, stale));

    if (p->attachments.count > 0 && access(p->directory, F_OK) != 0) {
        cleanup_add_empty_directory(p->directory);
        directory_make(p->directory);
    }
    VEC(PendingFile) drafts = {0};
    EACH (file, files)
        PUSH(drafts, draft_write(file.path, text_string(&file.bytes), file.bytes.length, 0666));
    write_ledger(p->page.path, CONCAT(fresh, stale));
    EACH (draft, drafts)
        draft_commit(draft);
    if (p->is_complete && stale.count > 0) {
        Strings kept = remove_stale(p, stale);
        write_ledger(p->page.path, CONCAT(fresh, kept));
    }
}
