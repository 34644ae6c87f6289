#include "stored.h"

#include "context.h"

#include <stdlib.h>
#include <string.h>

enum { STORED_VERSION = 2, STORED_HEADER_BYTES = 16 };
static const char STORED_MARK[7] = {'k', 'e', 'n', 'a', 'z', 0, 0};

KZ_API bool kz_is_stored(const char *bytes)
{
    for (size_t i = 0; i < sizeof STORED_MARK; i++)
        if (bytes[i] != STORED_MARK[i])
            return false;
    return true;
}

/* ---- Storing ---- */

KZ_API uint64_t kz_stored_length(KzLeafTypes types, const KzLeaf *leaves)
{
    uint64_t length = STORED_HEADER_BYTES;
    for (int i = 0; i < types.count; i++) {
        KzLeafType about = types.at[i];
        if (!kz_leaf_is_erased(about))
            length +=
                2 + sizeof(int64_t) * (size_t)about.rank + (size_t)kz_leaf_bytes(about, &leaves[i]);
    }
    return length;
}

static char *put_bytes(char *at, const void *bytes, size_t count)
{
    return (char *)memcpy(at, bytes, count) + count;
}

KZ_API int kz_leaves_store(KzContext *context, KzLeafTypes types, const KzLeaf *leaves, char *at)
{
    uint64_t length = kz_stored_length(types, leaves);
    int status = 0;
    at = put_bytes(at, STORED_MARK, sizeof STORED_MARK);
    *at++ = STORED_VERSION;
    at = put_bytes(at, &length, sizeof length);
    for (int i = 0; !status && i < types.count; i++) {
        KzLeafType about = types.at[i];
        KzLeaf leaf = leaves[i];
        if (kz_leaf_is_erased(about))
            continue;
        *at++ = (char)about.element;
        *at++ = (char)about.rank;
        for (int d = 0; d < about.rank; d++)
            at = put_bytes(at, &leaf.shape[d], sizeof(int64_t));
        status = kz_leaf_read(context, about, &leaf, at);
        at += kz_leaf_bytes(about, &leaf);
    }
    return status;
}

KZ_API int kz_object_store(KzContext *context, const KzType *type, const void *object, void **bytes,
                           size_t *length)
{
    KzLeaf leaves[type->leaves.count];
    int status = kz_object_enter(context, type, object);
    for (int i = 0; !status && i < type->leaves.count; i++)
        leaves[i] = kz_object_leaf(type, object, i);
    if (!status)
        *length = kz_stored_length(type->leaves, leaves);
    if (status || !bytes)
        return kz_leave(context, status);
    char *room = *bytes ? *bytes : malloc(*length);
    status =
        room ? kz_leaves_store(context, type->leaves, leaves, room) : kz_out_of_memory(context);
    if (!status)
        *bytes = room;
    else if (!*bytes)
        free(room);
    return kz_leave(context, status);
}

/* ---- Restoring ---- */

typedef struct {
    const char *at;
    uint64_t left;
    bool is_measured; /* the value says that it ends just there */
} Stored;

/* The next bytes, or null if there are not so many. */
static const char *take_bytes(Stored *stored, int64_t count)
{
    if (count < 0 || (uint64_t)count > stored->left)
        return NULL;
    stored->at += count;
    stored->left -= (uint64_t)count;
    return stored->at - count;
}

static int report_damage(KzContext *context)
{
    return kz_error(context, KZ_ERROR, "the stored value is damaged or cut short");
}

static int restore_header(KzContext *context, Stored *stored)
{
    const char *mark = take_bytes(stored, sizeof STORED_MARK + 1);
    if (!mark || !kz_is_stored(mark))
        return kz_error(context, KZ_ERROR, "these bytes are no value that Kenaz stored");
    int version = (unsigned char)mark[sizeof STORED_MARK];
    if (version == 1)
        return 0;
    if (version != STORED_VERSION)
        return kz_error(context, KZ_ERROR,
                        "the value is stored in format %d, and this program reads 1 to %d", version,
                        STORED_VERSION);
    uint64_t length = 0;
    const char *field = take_bytes(stored, sizeof length);
    if (field)
        memcpy(&length, field, sizeof length);
    if (length < STORED_HEADER_BYTES || length - STORED_HEADER_BYTES > stored->left)
        return report_damage(context);
    *stored = (Stored){stored->at, length - STORED_HEADER_BYTES, true};
    return 0;
}

static int report_other_type(KzContext *context, const char *type_name)
{
    return kz_error(context, KZ_ERROR, "the stored value is damaged, or of another type than %s",
                    type_name);
}

static int restore_bools(KzContext *context, KzLeafType type, KzLeaf *leaf, const char *data)
{
    int64_t count = kz_leaf_bytes(type, leaf);
    char *bools = malloc((size_t)count + 1);
    if (!bools)
        return kz_out_of_memory(context);
    kz_tidy_bools(bools, data, count);
    int status = kz_leaf_write(context, type, leaf, leaf->shape, bools);
    free(bools);
    return status;
}

static int restore_leaf(KzContext *context, Stored *stored, const char *type_name, KzLeafType about,
                        KzLeaf *leaf)
{
    const char *kind = take_bytes(stored, 2);
    if (!kind || kind[0] != (char)about.element || kind[1] != (char)about.rank)
        return report_other_type(context, type_name);
    const char *shape = take_bytes(stored, (int64_t)sizeof(int64_t) * about.rank);
    if (!shape)
        return report_damage(context);
    memcpy(leaf->shape, shape, sizeof(int64_t) * (size_t)about.rank);
    const char *data = take_bytes(stored, kz_leaf_bytes(about, leaf));
    if (!data)
        return report_damage(context);
    return about.element == KZ_BOOL ? restore_bools(context, about, leaf, data)
                                    : kz_leaf_write(context, about, leaf, leaf->shape, data);
}

KZ_API int kz_leaves_restore(KzContext *context, const char *type_name, KzLeafTypes types,
                             KzLeaf *leaves, const void *bytes, size_t *length)
{
    Stored stored = {bytes, bytes ? *length : 0, false};
    int status = restore_header(context, &stored);
    for (int i = 0; !status && i < types.count; i++)
        if (!kz_leaf_is_erased(types.at[i]))
            status = restore_leaf(context, &stored, type_name, types.at[i], &leaves[i]);
    if (!status && stored.is_measured && stored.left > 0)
        status = report_other_type(context, type_name);
    *length = (size_t)(stored.at - (const char *)bytes);
    return status;
}

KZ_API void *kz_object_restore(KzContext *context, const KzType *type, const void *bytes,
                               size_t *length)
{
    KzLeaf *leaves;
    void *object = NULL;
    int status = kz_object_begin(context, type, &leaves);
    if (!status)
        status = kz_leaves_restore(context, type->name, type->leaves, leaves, bytes, length);
    if (!status)
        status = kz_object_check(context, type, leaves);
    kz_object_end(context, type, leaves, &object, status);
    return object;
}
