#include "tools/packages/actions.h"

#include "driver/output.h"
#include "support/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char MANIFEST[] = "futhark.pkg";

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static Manifest load(void)
{
    if (!exists(MANIFEST))
        fatal_error("there is no %s here; `kenaz pkg add` or `kenaz pkg init` makes one", MANIFEST);
    return manifest_parse(source_require(MANIFEST));
}

static void save(const Manifest *manifest)
{
    output_write(MANIFEST, manifest_text(manifest));
}

static const char *checked_path(const char *path)
{
    const char *complaint = package_path_complaint(path);
    if (complaint)
        fatal_error("`%s` is not a package path: %s", path, complaint);
    return path;
}

/* ---- Editing the manifest ---- */

static void remind(void)
{
    puts("Run `kenaz pkg sync` to bring lib/ up to date.");
}

static void init(Repositories *store, Strings operands)
{
    (void)store;
    if (exists(MANIFEST))
        fatal_error("there is a %s here already", MANIFEST);
    Manifest manifest = {checked_path(operands.at[0])};
    directory_make(format("lib/%s", manifest.path));
    save(&manifest);
    printf("Wrote %s. The package's files go in lib/%s.\n", MANIFEST, manifest.path);
}

static void pin(Repositories *store, Requirement *requirement, SemanticVersion version)
{
    requirement->version = version;
    requirement->commit = package_commit(store, (Requirement){requirement->path, version});
}

static void add(Repositories *store, Strings operands)
{
    Manifest manifest = exists(MANIFEST) ? load() : (Manifest){0};
    const char *path = checked_path(operands.at[0]);
    SemanticVersion version =
        operands.count > 1 ? version_parse(operands.at[1]) : package_newest(store, path);
    if (!version.text)
        fatal_error("`%s` is not a version with three numbers, such as 1.0.0", operands.at[1]);
    if (!strchr(path, '@'))
        path = package_path_for(path, version);
    if (!package_path_admits(path, version))
        fatal_error("version %s goes by the path %s", version.text,
                    package_path_for(path, version));
    if (!requirement_of(manifest.requirements, path))
        PUSH(manifest.requirements, {path});
    pin(store, requirement_of(manifest.requirements, path), version);
    save(&manifest);
    printf("Required %s %s.\n", path, version.text);
    remind();
}

static void forget(Repositories *store, Strings operands)
{
    (void)store;
    Manifest manifest = load();
    Requirements all = manifest.requirements;
    const Requirement *unwanted = requirement_of(all, operands.at[0]);
    if (!unwanted)
        fatal_error("%s does not require %s", MANIFEST, operands.at[0]);
    int position = (int)(unwanted - all.at);
    manifest.requirements = CONCAT(TAKE(all, position), DROP(all, position + 1));
    save(&manifest);
    printf("Removed %s %s.\n", unwanted->path, unwanted->version.text);
    remind();
}

static void upgrade(Repositories *store, Strings operands)
{
    (void)operands;
    Manifest manifest = load();
    Text news = {0};
    EACH_SLOT (r, manifest.requirements) {
        SemanticVersion newest = package_newest(store, r->path);
        const char *commit = version_commit(r->version);
        if (version_compare(newest, r->version) <= 0 ||
            (commit && string_starts_with(newest.build, commit)))
            continue;
        text_format(&news, "Upgraded %s %s => %s.\n", r->path, r->version.text, newest.text);
        pin(store, r, newest);
    }
    if (news.length == 0) {
        puts("Nothing to upgrade.");
        return;
    }
    save(&manifest);
    fputs(news.bytes, stdout);
    remind();
}

static void reformat(Repositories *store, Strings operands)
{
    (void)store;
    (void)operands;
    Manifest manifest = load();
    save(&manifest);
}

static void versions(Repositories *store, Strings operands)
{
    EACH (version, package_versions(store, checked_path(operands.at[0])))
        puts(version.text);
}

/* ---- Filling lib/ ---- */

/* Whether `path` is `directory` or lies in it. */
static bool is_within(const char *path, const char *directory)
{
    return string_starts_with(format("%s/", path), format("%s/", directory));
}

/* Minimal version selection: of each package, the newest version that anything asks for. What
 * depends on the package at hand gets its files as they are here. */
static Requirements select_versions(Repositories *store, const Manifest *root)
{
    Requirements wanted = CLONE(root->requirements), chosen = {0};
    StringMap visited = {0};
    for (int i = 0; i < wanted.count; i++) {
        Requirement r = wanted.at[i], *rival = requirement_of(chosen, r.path);
        const char *key = format("%s %s %s", r.path, r.version.text, r.commit ?: "");
        if (string_map_get(&visited, key) || (root->path && string_equal(r.path, root->path)))
            continue;
        if (root->path && is_within(r.path, root->path))
            fatal_error("%s would lie among this package's own files", r.path);
        string_map_put(&visited, key, key);
        APPEND(wanted, package_manifest(store, r).requirements);
        if (!rival)
            PUSH(chosen, r);
        else if (version_compare(r.version, rival->version) > 0)
            *rival = r;
    }
    return chosen;
}

static void move(const char *from, const char *to)
{
    if (rename(from, to) != 0)
        fatal_error("cannot move %s to %s: %s", from, to, strerror(errno));
}

static void discard(Repositories *store, const char *path)
{
    const char *grave = staging_path(store, format("old/%s", path));
    directory_make(path_beside(grave, "."));
    move(path, grave);
}

/* Gives `directory` the contents of `fresh`. The package's own directory, `own`, never moves, so
 * that no failure can lose it. */
static void graft(Repositories *store, const char *directory, const char *fresh, const char *own)
{
    directory_make(fresh);
    EACH (name, directory_list(directory)) {
        const char *path = format("%s/%s", directory, name);
        if (is_within(staging_path(store, ""), path) || string_equal(path, own))
            continue;
        if (is_within(own, path))
            graft(store, path, format("%s/%s", fresh, name), own);
        else
            discard(store, path);
    }
    EACH (name, directory_list(fresh)) {
        const char *path = format("%s/%s", directory, name);
        if (!exists(path))
            move(format("%s/%s", fresh, name), path);
    }
}

/* To graft through a link would empty a directory elsewhere. */
static void refuse_links_above(const char *own)
{
    for (const char *slash = strchr(own, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *parent = string_copy(own, (size_t)(slash - own));
        if (exists(parent) && !is_directory(parent))
            fatal_error("%s is a link or a file, and only a directory can be filled", parent);
    }
}

static void synchronise(Repositories *store, Strings operands)
{
    (void)operands;
    Manifest manifest = load();
    const char *own = format("lib/%s", manifest.path ?: "");
    refuse_links_above(own);
    directory_make("lib");
    Requirements chosen = select_versions(store, &manifest);
    EACH (r, chosen)
        package_extract(store, r, staging_path(store, format("new/%s", r.path)));
    graft(store, "lib", staging_path(store, "new"), own);
    EACH (r, chosen)
        printf("%s %s\n", r.path, r.version.text);
}

static void check(Repositories *store, Strings operands)
{
    (void)operands;
    Manifest manifest = load();
    EACH (r, select_versions(store, &manifest))
        printf("%s %s\n", r.path, r.version.text);
    if (!manifest.path)
        return;
    const char *own = format("lib/%s", manifest.path);
    if (!exists(own) || files_under(own, ".fut").count == 0)
        fatal_error("%s should hold the package's .fut files, but has none", own);
}

/* ---- By name ---- */

static const struct {
    const char *name, *operands;
    int least, most;
    void (*run)(Repositories *store, Strings operands);
} ACTIONS[] = {
    {"add", " PATH [X.Y.Z]", 1, 2, add}, {"check", "", 0, 0, check},
    {"fmt", "", 0, 0, reformat},         {"init", " PATH", 1, 1, init},
    {"remove", " PATH", 1, 1, forget},   {"sync", "", 0, 0, synchronise},
    {"upgrade", "", 0, 0, upgrade},      {"versions", " PATH", 1, 1, versions},
};

void package_action_run(Repositories *store, Strings operands)
{
    for (int i = 0; operands.count > 0 && i < COUNT_OF(ACTIONS); i++) {
        if (!string_equal(operands.at[0], ACTIONS[i].name))
            continue;
        if (operands.count - 1 < ACTIONS[i].least || operands.count - 1 > ACTIONS[i].most)
            fatal_error("expected `kenaz pkg %s%s`", ACTIONS[i].name, ACTIONS[i].operands);
        ACTIONS[i].run(store, DROP(operands, 1));
        return;
    }
    fatal_error("expected add, check, fmt, init, remove, sync, upgrade or versions; try --help");
}
