#include "tools/document/document.h"

#include "driver/workspace.h"
#include "frontend/files.h"
#include "support/file.h"
#include "tools/document/site.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* ---- Checking ---- */

static Strings files_named(const char *path)
{
    if (string_equal(normal_path(path), "/prelude"))
        return (Strings){0};
    Strings files = programs_at(path);
    if (files.count == 0)
        fatal_error("there are no .fut files in %s", path);
    return files;
}

/* The prelude comes first, since as an import it would be trusted, and not indexed. */
static CheckedFiles check_files(Workspace *workspace, Strings paths, bool verbose)
{
    Strings roots = LIST(Strings, "/prelude/prelude.fut");
    EACH (path, paths)
        APPEND(roots, files_named(path));
    CheckedFiles files = {0};
    StringMap seen = {0};
    EACH (root, roots) {
        if (string_map_get(&seen, normal_path(root)) ||
            source_is_ignored(loader_read(workspace->loader, root)))
            continue;
        if (verbose)
            fprintf(stderr, "checking %s\n", root);
        EACH (file, checked_files(checked_require(workspace_check(workspace, root)))) {
            const char *path = normal_path(file->source->path);
            if (!string_map_get(&seen, path))
                PUSH(files, file);
            string_map_put(&seen, path, file);
        }
    }
    return files;
}

/* ---- Writing ---- */

static void require_replaceable(const char *path)
{
    struct stat status;
    Text contents = {0};
    if (lstat(path, &status) != 0)
        return;
    bool is_read = S_ISREG(status.st_mode) && file_read(path, &contents);
    const char *text = text_string(&contents);
    if (!is_read || !strstr(string_copy(text, strcspn(text, "\n")), GENERATOR_MARK))
        fatal_error("%s was not written by `kenaz doc`, and will not be overwritten", path);
}

static void write_site(SiteFiles files, DocOptions options)
{
    EACH (file, files)
        require_replaceable(format("%s/%s", options.output, file.url));
    EACH (file, files) {
        const char *path = format("%s/%s", options.output, file.url);
        if (options.verbose)
            fprintf(stderr, "writing %s\n", path);
        directory_make(path_beside(path, "."));
        file_write(path, file.text, strlen(file.text));
    }
}

/* Only the warnings about doc comments are shown, and none of the checker's. */
void document_paths(Strings paths, DocOptions options)
{
    Workspace *workspace = workspace_new((WorkspaceOptions){WARNINGS_HIDDEN, .indexes = true});
    CheckedFiles files = check_files(workspace, paths, options.verbose);
    workspace->ambient.warning_policy = WARNINGS_SHOWN;
    write_site(site_files(site_outline(files)), options);
}
