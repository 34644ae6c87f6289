#include "support/map.h"

#include "support/alloc.h"
#include "support/text.h"

#include <string.h>

uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return hash;
}

/* ---- Ids ---- */

/* A null value marks a free entry, so a null that was put is kept as ERASED. */
typedef struct MapEntry {
    int64_t id;
    const void *value;
} MapEntry;

static const char ERASED;

/* The entry with this id, or else the free one where it belongs. Ids come in runs, so each run of
 * RUN is kept together, for the cache. One more than that is odd, and so a step that gets anywhere.
 */
static inline MapEntry *find(const IdMap *map, int64_t id)
{
    enum { RUN = 16 };
    uint64_t key = (uint64_t)id, mask = (uint64_t)map->capacity - 1;
    for (uint64_t i = hash_mix(0, key / RUN) + key % RUN;; i += RUN + 1) {
        MapEntry *entry = &map->entries[i & mask];
        if (entry->id == id || !entry->value)
            return entry;
    }
}

/* A large map is paged: an entry then holds the values of PAGE neighbouring ids, which for the
 * variables of a program takes a quarter of the memory. */
enum { MOST_UNPAGED = 128, PAGE = 8 };

static bool is_paged(const IdMap *map)
{
    return map->capacity > MOST_UNPAGED;
}

/* Where the id's value is kept. The table must have room. */
static const void **claim(IdMap *map, int64_t id)
{
    int64_t key = is_paged(map) ? (int64_t)((uint64_t)id / PAGE) : id;
    MapEntry *entry = find(map, key);
    map->used += !entry->value;
    entry->id = key;
    if (!is_paged(map))
        return &entry->value;
    if (!entry->value)
        entry->value = NEW_ARRAY(void *, PAGE);
    return (const void **)entry->value + (uint64_t)id % PAGE;
}

static void grow(IdMap *map)
{
    IdMap old = *map;
    map->capacity = !old.capacity ? 8 : (old.capacity == MOST_UNPAGED ? 2 : 4) * old.capacity;
    map->entries = NEW_ARRAY(MapEntry, map->capacity);
    map->used = is_paged(&old) ? old.used : 0;
    for (int i = 0; i < old.capacity; i++) {
        const MapEntry *entry = &old.entries[i];
        if (entry->value && is_paged(&old))
            *find(map, entry->id) = *entry;
        else if (entry->value)
            *claim(map, entry->id) = entry->value;
    }
}

void *id_map_get(const IdMap *map, int64_t id)
{
    const void *value = NULL;
    if (is_paged(map)) {
        const void *const *page = find(map, (int64_t)((uint64_t)id / PAGE))->value;
        value = page ? page[(uint64_t)id % PAGE] : NULL;
    } else if (map->capacity) {
        value = find(map, id)->value;
    }
    return value == &ERASED ? NULL : (void *)value;
}

void id_map_put(IdMap *map, int64_t id, const void *value)
{
    if (3 * map->used >= 2 * map->capacity)
        grow(map);
    const void **place = claim(map, id);
    map->count += !*place;
    *place = value ?: &ERASED;
}

/* ---- Strings ---- */

/* A map of strings takes a hash to the chain of the keys that have it. */
typedef struct Link {
    const char *key;
    const void *value;
    struct Link *next;
} Link;

static Link *link_of(Link *chain, const char *key)
{
    while (chain && !string_equal(chain->key, key))
        chain = chain->next;
    return chain;
}

static int64_t hash_string(const char *key)
{
    return (int64_t)hash_bytes(key, strlen(key));
}

void *string_map_get(const StringMap *map, const char *key)
{
    const Link *link = map->count ? link_of(id_map_get(map, hash_string(key)), key) : NULL;
    return link ? (void *)link->value : NULL;
}

void string_map_put(StringMap *map, const char *key, const void *value)
{
    int64_t hash = hash_string(key);
    Link *chain = id_map_get(map, hash), *link = link_of(chain, key);
    if (link)
        link->value = value;
    else
        id_map_put(map, hash, NEW(Link, key, value, chain));
}
