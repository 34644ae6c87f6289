/* Takes a thousand steps of walk.fut, from wherever the last run has left it in a file:
 *
 *     kenaz c --library walk.fut && cc -O2 main.c walk.c -lm -o walk && ./walk state
 */
#include "walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct futhark_context *ctx;

static void require(bool holds, const char *path)
{
    if (holds)
        return;
    char *message = futhark_context_get_error(ctx);
    fprintf(stderr, "%s: %s", path, message ? message : "cannot be written\n");
    exit(1);
}

/* The length keeps a file that was cut short from being read past its end. */
static struct futhark_opaque_walk *load(const char *path)
{
    struct futhark_opaque_walk *walk = NULL;
    char bytes[256];
    FILE *file = fopen(path, "rb");
    if (file) {
        walk = futhark_restore_sized_opaque_walk(ctx, bytes, fread(bytes, 1, sizeof bytes, file));
        fclose(file);
    } else {
        futhark_entry_start(ctx, &walk);
    }
    require(walk, path);
    return walk;
}

static void save(const struct futhark_opaque_walk *walk, const char *path)
{
    void *bytes = NULL;
    size_t length;
    require(futhark_store_opaque_walk(ctx, walk, &bytes, &length) == 0, path);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0, path);
    free(bytes);
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "state";
    struct futhark_context_config *cfg = futhark_context_config_new();
    ctx = futhark_context_new(cfg);
    struct futhark_opaque_walk *before = load(path), *after;
    int64_t steps;
    require(futhark_entry_advance(ctx, &after, before, 1000) == 0, path);
    require(futhark_project_opaque_walk_steps(ctx, &steps, after) == 0, path);
    save(after, path);
    printf("%" PRId64 " steps\n", steps);

    futhark_free_opaque_walk(ctx, before);
    futhark_free_opaque_walk(ctx, after);
    futhark_context_free(ctx);
    futhark_context_config_free(cfg);
    return 0;
}
