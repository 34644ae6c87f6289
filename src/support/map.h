/* Hash maps from ids and from strings to pointers. A zeroed map is empty and an absent key reads
 * as null. They cannot be iterated, so no output ever depends on their order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct MapEntry *entries;
    int count;          /* of the keys that have been put */
    int used, capacity; /* of the entries */
} IdMap, StringMap;

void *id_map_get(const IdMap *map, int64_t id);
void id_map_put(IdMap *map, int64_t id, const void *value);

/* Keys are compared by content, and must outlive the map. */
void *string_map_get(const StringMap *map, const char *key);
void string_map_put(StringMap *map, const char *key, const void *value);

uint64_t hash_mix(uint64_t hash, uint64_t value);
uint64_t hash_bytes(const char *bytes, size_t length);
