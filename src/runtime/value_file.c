#include "value_file.h"

#include "context.h"
#include "stored.h"
#include "trace.h"

#include <stdlib.h>
#include <string.h>

/* The formats have no unit, so an array of it is one of bool with a further, empty dimension. */
static KzLeafType type_in_files(KzLeafType type)
{
    return type.element == KZ_UNIT ? (KzLeafType){KZ_BOOL, type.rank + 1, false} : type;
}

static int report_complaint(KzContext *context, const KzValueFile *file)
{
    int line, column;
    kz_reader_position(&file->reader, &line, &column);
    return kz_error(context, KZ_ERROR, "%s:%d:%d: %s", file->path, line, column,
                    file->reader.complaint);
}

static int read_leaf(KzContext *context, KzValueFile *file, KzLeafType type, KzLeaf *leaf)
{
    KzLeafType expected = type_in_files(type);
    KzData data;
    if (!kz_data_read(&file->reader, &expected, &data))
        return report_complaint(context, file);
    int status = kz_leaf_write(context, type, leaf, data.shape, data.bytes);
    free(data.owned);
    return status;
}

KZ_API int kz_value_read(KzContext *context, KzValueFile *file, const KzType *type, KzSlot *slot)
{
    KzReader *reader = &file->reader;
    size_t length = (size_t)(reader->end - reader->at);
    if (type->kind != KZ_KIND_PRIMITIVE && length > 8 && kz_is_stored(reader->at)) {
        slot->object = kz_object_restore(context, type, reader->at, &length);
        reader->at += length;
        return slot->object ? 0 : KZ_ERROR;
    }
    KzLeaf *leaves;
    int status = kz_object_begin(context, type, &leaves);
    for (int i = 0; !status && i < type->leaves.count; i++)
        if (!kz_leaf_is_erased(type->leaves.at[i]))
            status = read_leaf(context, file, type->leaves.at[i], &leaves[i]);
    if (!status)
        status = kz_object_check(context, type, leaves);
    return kz_object_end(context, type, leaves, slot, status);
}

KZ_API int kz_value_require_end(KzContext *context, KzValueFile *file)
{
    if (!kz_reader_has_more(&file->reader))
        return 0;
    strcpy(file->reader.complaint, "the file holds more values than were asked for");
    return report_complaint(context, file);
}

static int write_leaf(KzContext *context, KzLeafType type, KzLeaf leaf, FILE *file, KzFormat format)
{
    int64_t shape[type.rank + 1];
    if (type.element == KZ_UNIT) {
        memcpy(shape, leaf.shape, sizeof *shape * (size_t)type.rank);
        shape[type.rank] = 0;
        leaf.shape = shape;
    }
    return kz_leaf_print(context, type_in_files(type), &leaf, file, format);
}

KZ_API int kz_value_write(KzContext *context, FILE *file, KzFormat format, const KzType *type,
                          const void *value)
{
    int status = 0;
    kz_enter(context);
    for (int i = 0; !status && i < type->leaves.count; i++)
        if (!kz_leaf_is_erased(type->leaves.at[i]))
            status = write_leaf(context, type->leaves.at[i], kz_object_leaf(type, value, i), file,
                                format);
    return kz_leave(context, status);
}
