/* An entry is a file that appears by renaming, and ends with a hash of its contents. Nothing is
 * ever locked: at worst two processes make one entry, or one evicts what another then makes. */
#include "support/cache.h"

#include "support/file.h"
#include "support/map.h"

#include <fcntl.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The cache is trimmed to KEPT_BYTES whenever it may have grown by SLACK_BYTES. */
enum { KEPT_BYTES = 224 << 20, SLACK_BYTES = 32 << 20, BLOCK_BYTES = 4096 };

/* Null if the user has no cache. */
static const char *path_of(const char *name)
{
    const char *root = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (root && *root)
        return format("%s/kenaz/%s", root, name);
    return home && *home ? format("%s/.cache/kenaz/%s", home, name) : NULL;
}

const char *cache_key(Strings ingredients, const char *kind)
{
    SHA2_CTX hasher;
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Init(&hasher);
    EACH (ingredient, ingredients)
        SHA256Update(&hasher, (const uint8_t *)ingredient, strlen(ingredient) + 1);
    return format("%.32s.%s", SHA256End(&hasher, digest), kind);
}

Text cache_load(const char *key)
{
    const char *path = path_of(key);
    Text stored = {0};
    uint64_t seal;
    if (!path || !file_read(path, &stored) || stored.length <= sizeof seal)
        return (Text){0};
    stored.length -= sizeof seal;
    memcpy(&seal, stored.bytes + stored.length, sizeof seal);
    utimensat(AT_FDCWD, path, NULL, 0);
    return seal == hash_bytes(stored.bytes, stored.length) ? stored : (Text){0};
}

/* ---- The bound ---- */

typedef struct {
    const char *path;
    time_t last_used;
    size_t blocks;
} CachedFile;

static size_t blocks_for(size_t bytes)
{
    return bytes / BLOCK_BYTES + 1;
}

static int newest_first(const void *a, const void *b)
{
    time_t first = ((const CachedFile *)a)->last_used, second = ((const CachedFile *)b)->last_used;
    return (first < second) - (first > second);
}

/* Removes the least recently used files. Those include the kernels that executables keep here, and
 * what a killed process has left half written. */
static void trim(void)
{
    VEC(CachedFile) files = {0};
    struct stat status;
    EACH (name, directory_list(path_of(".")))
        if (lstat(path_of(name), &status) == 0 && S_ISREG(status.st_mode))
            PUSH(files, {path_of(name), status.st_mtime, blocks_for((size_t)status.st_size)});
    if (files.count > 0)
        qsort(files.at, (size_t)files.count, sizeof *files.at, newest_first);
    size_t blocks = 0;
    EACH (file, files)
        if ((blocks += file.blocks) > KEPT_BYTES / BLOCK_BYTES)
            unlink(file.path);
}

/* A full cache takes longer to list than a small program to build. So a tally gets one byte for
 * each block that is added, which any number of processes can append at once. */
static void count_growth(size_t blocks)
{
    int tally = open(path_of(".tally"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool has_room = tally >= 0 && write(tally, allocate_plain(blocks), blocks) == (ssize_t)blocks &&
                    lseek(tally, 0, SEEK_CUR) < SLACK_BYTES / BLOCK_BYTES;
    if (tally >= 0)
        close(tally);
    if (!has_room) {
        trim();
        unlink(path_of(".tally"));
    }
}

/* ---- Storing ---- */

typedef struct {
    const char *path;
    Text contents;
} CacheEntry;

static void store(void *argument)
{
    const CacheEntry *entry = argument;
    uint64_t seal = hash_bytes(entry->contents.bytes, entry->contents.length);
    Text stored = entry->contents;
    text_write(&stored, (const char *)&seal, sizeof seal);
    directory_make(path_of("."));
    count_growth(blocks_for(stored.length));
    file_write(entry->path, stored.bytes, stored.length);
}

void cache_store(const char *key, Text contents)
{
    if (path_of(key))
        attempt(store, &(CacheEntry){path_of(key), contents});
}
