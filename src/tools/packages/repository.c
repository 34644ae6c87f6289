#include "tools/packages/repository.h"

#include "support/cleanup.h"
#include "support/file.h"
#include "support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const char *staging_path(Repositories *store, const char *name)
{
    if (!store->staging) {
        if (access("lib", F_OK) != 0)
            cleanup_add_empty_directory("lib");
        store->staging = cleanup_add_path(format("lib/.kenaz-%d", (int)getpid()));
        directory_make(store->staging);
    }
    return format("%s/%s", store->staging, name);
}

/* ---- Running git ---- */

static Process *git(Repositories *store, Strings arguments, Text input)
{
    Strings command = CONCAT(LIST(Strings, "git"), arguments);
    if (store->verbose)
        fprintf(stderr, "%s\n", string_join(command, " "));
    return process_run(command, input, 0);
}

static const char *clone_of(Repositories *store, const char *path)
{
    const char *url = format("https://%s", package_path_stem(path));
    if (!string_map_get(&store->clones, url)) {
        const char *clone = staging_path(store, format("%d.git", store->clones.count));
        Process *cloning =
            git(store, LIST(Strings, "clone", "--bare", "--quiet", url, clone), (Text){0});
        if (cloning->status != 0)
            fatal_error("cannot clone %s\n%s", url, text_string(&cloning->errors));
        string_map_put(&store->clones, url, clone);
    }
    return string_map_get(&store->clones, url);
}

/* What the command prints, or a fatal error that starts with `otherwise`. */
static Text ask(Repositories *store, const char *path, Strings arguments, Text input,
                const char *otherwise)
{
    Process *answer =
        git(store, CONCAT(LIST(Strings, "--git-dir", clone_of(store, path)), arguments), input);
    if (answer->status != 0)
        fatal_error("%s %s%s%s", path, otherwise, answer->errors.length ? "\n" : "",
                    text_string(&answer->errors));
    return answer->output;
}

static const char *commit_of(Repositories *store, const char *path, const char *revision,
                             const char *otherwise)
{
    Strings question =
        LIST(Strings, "rev-parse", "-q", "--verify", format("%s^{commit}", revision));
    Text answer = ask(store, path, question, (Text){0}, otherwise);
    return string_lines(text_string(&answer)).at[0];
}

/* ---- Versions ---- */

static int compare_versions(const void *a, const void *b)
{
    return version_compare(*(const SemanticVersion *)a, *(const SemanticVersion *)b);
}

SemanticVersions package_versions(Repositories *store, const char *path)
{
    Strings question =
        LIST(Strings, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags/v*");
    Text tags = ask(store, path, question, (Text){0}, "has no list of tags");
    SemanticVersions versions = {0};
    EACH (tag, string_lines(text_string(&tags))) {
        SemanticVersion version = version_parse(tag + 1);
        if (version.text && package_path_admits(path, version))
            PUSH(versions, version);
    }
    if (versions.count > 0)
        qsort(versions.at, (size_t)versions.count, sizeof(SemanticVersion), compare_versions);
    return versions;
}

SemanticVersion package_newest(Repositories *store, const char *path)
{
    SemanticVersions versions = package_versions(store, path);
    for (int i = versions.count - 1; i >= 0; i--)
        if (!*versions.at[i].prerelease)
            return versions.at[i];
    if (versions.count > 0)
        return LAST(versions);
    if (strchr(path, '@'))
        fatal_error("%s has no release of that major version", path);
    char now[32];
    strftime(now, sizeof now, "%Y%m%d%H%M%S", gmtime(&(time_t){time(NULL)}));
    return version_parse(
        format("0.0.0-%s+%s", now, commit_of(store, path, "HEAD", "has no commits")));
}

const char *package_commit(Repositories *store, Requirement r)
{
    const char *revision = version_commit(r.version) ?: format("refs/tags/v%s", r.version.text);
    const char *commit =
        commit_of(store, r.path, revision,
                  format("has no version %s; try `kenaz pkg versions %s`", r.version.text, r.path));
    if (r.commit && !string_starts_with(commit, r.commit))
        fatal_error("%s %s should be commit %s, but is %s.\n"
                    "Its tag has moved: if you trust that, `kenaz pkg add` it again.",
                    r.path, r.version.text, r.commit, commit);
    return commit;
}

/* ---- Files ---- */

typedef VEC(Text) Texts;

/* For each name in the commit its contents, without bytes if it is not a file. A link to a file of
 * the repository counts as that file. Each answer is a line `HASH blob SIZE`, or `PROBLEM SIZE`,
 * followed by a line of that size; or else the question and ` missing`. */
static Texts read_files(Repositories *store, const char *path, const char *commit, Strings names)
{
    Text questions = {0};
    EACH (name, names)
        text_format(&questions, "%s:%s\n", commit, name);
    Text answers = ask(store, path, LIST(Strings, "cat-file", "--batch", "--follow-symlinks"),
                       questions, "cannot be read");
    Texts files = ZEROED(Texts, names.count);
    char *at = answers.bytes;
    EACH_SLOT (file, files) {
        Strings header = string_split(strsep(&at, "\n"), " ");
        if (string_equal(LAST(header), "missing"))
            continue;
        size_t length = strtoull(LAST(header), NULL, 10);
        if (string_equal(header.at[1], "blob"))
            *file = (Text){at, length};
        at += length + 1;
    }
    return files;
}

Manifest package_manifest(Repositories *store, Requirement r)
{
    Text file =
        read_files(store, r.path, package_commit(store, r), LIST(Strings, "futhark.pkg")).at[0];
    if (!file.bytes)
        fatal_error("%s %s is not a package: it has no futhark.pkg", r.path, r.version.text);
    return manifest_parse(source_of(format("%s %s/futhark.pkg", r.path, r.version.text), file));
}

/* A package that has moved keeps its files under the path that its manifest had then. */
void package_extract(Repositories *store, Requirement r, const char *directory)
{
    const char *commit = package_commit(store, r);
    const char *home = format("lib/%s/", package_manifest(store, r).path ?: r.path);
    Strings question = LIST(Strings, "ls-tree", "-r", "-z", "--name-only", commit, "--", home);
    Text listing = ask(store, r.path, question, (Text){0}, "cannot be read");
    if (listing.length == 0)
        fatal_error("%s %s has no files in %s", r.path, r.version.text, home);
    Strings names = {0};
    for (char *name = listing.bytes; *name; name += strlen(name) + 1) {
        if (!string_starts_with(name, home) || strstr(name, "/../") || strpbrk(name, "\r\n") ||
            strcasestr(name, "/.git/"))
            fatal_error("%s %s has a file with the unsafe name %s", r.path, r.version.text, name);
        PUSH(names, name);
    }
    Texts files = read_files(store, r.path, commit, names);
    EACH_INDEX (i, names) {
        const char *target = format("%s/%s", directory, names.at[i] + strlen(home));
        directory_make(path_beside(target, "."));
        if (files.at[i].bytes)
            file_write(target, files.at[i].bytes, files.at[i].length);
        else
            warn((Location){0}, "%s is left out, since it is not a file of its repository",
                 names.at[i]);
    }
}
