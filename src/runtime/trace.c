#include "trace.h"

#include "context.h"
#include "entry.h"

#include <stdlib.h>
#include <string.h>

/* Puts a copy of the elements in `data`. */
static int fetch_elements(KzContext *context, KzLeafType type, const KzLeaf *leaf, KzData *data)
{
    int64_t bytes = kz_leaf_bytes(type, leaf);
    data->bytes = data->owned = malloc((size_t)bytes + 1);
    if (!data->owned)
        return kz_out_of_memory(context);
    int status = leaf->block ? kz_read(context, data->owned, leaf->block, 0, bytes)
                             : kz_leaf_read(context, type, leaf, data->owned);
    if (!status && type.element == KZ_BOOL)
        kz_tidy_bools(data->owned, data->owned, bytes);
    return status;
}

static int print_labelled(KzContext *context, const char *label, KzLeafType type,
                          const KzLeaf *leaf, FILE *file, KzFormat format)
{
    if (type.rank > KZ_MAX_RANK)
        return kz_error(context, KZ_ERROR, "data has at most %d dimensions", KZ_MAX_RANK);
    KzData data = {type.element, type.rank, {0}, NULL, NULL};
    for (int i = 0; i < type.rank; i++)
        data.shape[i] = leaf->shape[i];
    int status = 0;
    if (leaf->block && !kz_has_device(context) && type.element != KZ_BOOL)
        data.bytes = leaf->block->address;
    else
        status = fetch_elements(context, type, leaf, &data);
    if (!status && label)
        fprintf(file, "%s: ", label);
    if (!status)
        kz_data_write(file, &data, format);
    free(data.owned);
    return status;
}

KZ_API int kz_leaf_print(KzContext *context, KzLeafType type, const KzLeaf *leaf, FILE *file,
                         KzFormat format)
{
    return print_labelled(context, NULL, type, leaf, file, format);
}

/* Even a number comes in a block. */
KZ_API int kz_trace(KzContext *context, const char *label, int element, int rank,
                    const int64_t *shape, const KzBlock *block)
{
    KzLeaf leaf = {.block = (KzBlock *)block, .shape = (int64_t *)shape};
    return print_labelled(context, label, (KzLeafType){(KzElement)element, rank, false}, &leaf,
                          context->log, KZ_TEXT);
}
