#include "entry.h"

#include "probes.h"
#include "profile.h"

#include <stdlib.h>
#include <string.h>

/* If the host gives up after a kernel has failed, the next call must not inherit that failure. */
KZ_API int kz_entry_run(KzContext *context, const KzEntry *entry, KzLeaf *results,
                        const KzLeaf *params)
{
    kz_log(context, "Calling %s", entry->name);
    int64_t start = kz_has_device(context) ? 0 : kz_event_begin(context);
    int status = start ? kz_probes_start(context) : 0;
    if (status)
        return status;
    status = entry->function(context, results, params);
    if (start)
        kz_probes_stop(context);
    int earlier = status && context->failure_unread ? kz_synchronise(context) : 0;
    return kz_event_end(context, start, entry->name, entry->location, earlier ? earlier : status);
}

KZ_API KzLeaf *kz_leaves_new(KzLeafTypes types)
{
    size_t bytes = 1;
    for (int i = 0; i < types.count; i++)
        bytes += sizeof(KzLeaf) + sizeof(int64_t) * (size_t)types.at[i].rank;
    KzLeaf *leaves = calloc(1, bytes);
    if (!leaves)
        return NULL;
    int64_t *shape = (int64_t *)(leaves + types.count);
    for (int i = 0; i < types.count; shape += types.at[i++].rank)
        leaves[i].shape = shape;
    return leaves;
}

KZ_API void kz_leaves_free(KzContext *context, KzLeaf *leaves, int count)
{
    for (int i = 0; leaves && i < count; i++)
        kz_release(context, &leaves[i].block);
    free(leaves);
}

KZ_API int64_t kz_leaf_bytes(KzLeafType type, const KzLeaf *leaf)
{
    return kz_array_bytes(type.element, type.rank, leaf->shape);
}

KZ_API int kz_leaf_allocate(KzContext *context, KzLeafType type, KzLeaf *leaf, const int64_t *shape)
{
    for (int i = 0; i < type.rank; i++) {
        if (shape[i] < 0)
            return kz_error(context, FUTHARK_PROGRAM_ERROR, "an array's size cannot be negative");
        leaf->shape[i] = shape[i];
    }
    if (type.rank == 0 || type.element == KZ_UNIT)
        return 0;
    return kz_allocate(context, &leaf->block, kz_leaf_bytes(type, leaf));
}

KZ_API int kz_leaf_write(KzContext *context, KzLeafType type, KzLeaf *leaf, const int64_t *shape,
                         const void *elements)
{
    int status = kz_leaf_allocate(context, type, leaf, shape);
    if (status || type.element == KZ_UNIT)
        return status;
    if (type.rank > 0)
        return kz_write(context, leaf->block, 0, elements, kz_leaf_bytes(type, leaf));
    memcpy(&leaf->scalar, elements, (size_t)kz_leaf_bytes(type, leaf));
    return 0;
}

KZ_API int kz_leaf_read(KzContext *context, KzLeafType type, const KzLeaf *leaf, void *elements)
{
    if (type.rank > 0)
        return kz_read(context, elements, leaf->block, 0, kz_leaf_bytes(type, leaf));
    memcpy(elements, &leaf->scalar, (size_t)kz_leaf_bytes(type, leaf));
    return 0;
}

KZ_API int kz_leaf_unshare(KzContext *context, KzLeafType type, KzLeaf *leaf, int known)
{
    KzBlock *copy = NULL;
    if (!leaf->block || leaf->block->references <= known)
        return 0;
    int status = kz_allocate(context, &copy, kz_leaf_bytes(type, leaf));
    if (!status)
        status = kz_copy(context, copy, 0, leaf->block, 0, kz_leaf_bytes(type, leaf));
    if (!status)
        kz_assign(context, &leaf->block, copy);
    kz_release(context, &copy);
    return status;
}
