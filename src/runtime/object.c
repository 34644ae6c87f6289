#include "object.h"

#include "context.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Objects and their leaves ---- */

static void *place_of(const KzType *type, const void *object, int leaf)
{
    return (char *)object + type->offsets[leaf];
}

static size_t shape_bytes(int rank)
{
    return sizeof(int64_t) * (size_t)rank;
}

static bool same_shape(const int64_t *a, const int64_t *b, int rank)
{
    return rank == 0 || memcmp(a, b, shape_bytes(rank)) == 0;
}

KZ_API KzLeaf kz_object_leaf(const KzType *type, const void *object, int leaf)
{
    KzLeafType about = type->leaves.at[leaf];
    KzLeaf view = {.block = NULL};
    if (about.rank == 0) {
        memcpy(&view.scalar, place_of(type, object, leaf), (size_t)kz_element_bytes(about.element));
    } else {
        KzArray *array = place_of(type, object, leaf);
        view.block = array->block;
        view.shape = array->shape;
    }
    return view;
}

static void copy_leaf(KzContext *context, KzLeafType type, KzLeaf *to, KzLeaf from)
{
    to->scalar = from.scalar;
    for (int i = 0; i < type.rank; i++)
        to->shape[i] = from.shape[i];
    kz_assign(context, &to->block, from.block);
}

/* Gives the caller a value that aliases the leaves. */
static int pack(KzContext *context, const KzType *type, const KzLeaf *leaves, void *out)
{
    bool is_number = type->kind == KZ_KIND_PRIMITIVE;
    void *object = is_number ? out : calloc(1, (size_t)type->offsets[type->leaves.count] + 1);
    if (!object)
        return kz_out_of_memory(context);
    for (int i = 0; i < type->leaves.count; i++) {
        KzLeafType about = type->leaves.at[i];
        void *place = place_of(type, object, i);
        if (about.rank == 0) {
            memcpy(place, &leaves[i].scalar, (size_t)kz_element_bytes(about.element));
        } else {
            memcpy(((KzArray *)place)->shape, leaves[i].shape, shape_bytes(about.rank));
            kz_assign(context, &((KzArray *)place)->block, leaves[i].block);
        }
    }
    if (!is_number)
        memcpy(out, &object, sizeof object);
    return 0;
}

static void discard(KzContext *context, const KzType *type, void *object)
{
    if (!object || type->kind == KZ_KIND_PRIMITIVE)
        return;
    for (int i = 0; i < type->leaves.count; i++)
        if (type->leaves.at[i].rank > 0)
            kz_release(context, &((KzArray *)place_of(type, object, i))->block);
    free(object);
}

/* A host program may pass on the null that an earlier call gave for want of memory. */
static int require(KzContext *context, const KzType *type, const void *object)
{
    if (object)
        return 0;
    return kz_error(context, FUTHARK_PROGRAM_ERROR, "a value of type %s is null", type->name);
}

KZ_API int kz_object_enter(KzContext *context, const KzType *type, const void *object)
{
    kz_enter(context);
    int status = require(context, type, object);
    return status ? status : kz_require_started(context);
}

KZ_API int kz_object_begin(KzContext *context, const KzType *type, KzLeaf **leaves)
{
    kz_enter(context);
    *leaves = kz_leaves_new(type->leaves);
    return *leaves ? kz_require_started(context) : kz_out_of_memory(context);
}

KZ_API int kz_object_end(KzContext *context, const KzType *type, KzLeaf *leaves, void *out,
                         int status)
{
    if (!status)
        status = pack(context, type, leaves, out);
    kz_leaves_free(context, leaves, type->leaves.count);
    return kz_leave(context, status);
}

KZ_API int kz_object_free(KzContext *context, const KzType *type, void *object)
{
    kz_enter(context);
    discard(context, type, object);
    return kz_leave(context, 0);
}

/* ---- Leaves from outside ---- */

static uint32_t tag_of(const KzType *sum, KzLeaf tag)
{
    return sum->leaves.at[0].element == KZ_U8 ? (uint8_t)tag.scalar.as_i8
                                              : (uint32_t)tag.scalar.as_i32;
}

static bool is_value(const KzType *type, const KzLeaf *leaves, int depth, bool is_live);

static bool are_values(KzFields fields, const KzLeaf *leaves, int depth, bool is_live)
{
    for (int i = 0; i < fields.count; i++)
        if (!is_value(fields.at[i].type, leaves + fields.at[i].first_leaf, depth, is_live))
            return false;
    return true;
}

/* `depth` counts the dimensions of enclosing arrays. Only the shapes of what is not live count. */
static bool is_value(const KzType *type, const KzLeaf *leaves, int depth, bool is_live)
{
    if (type->kind == KZ_KIND_PRIMITIVE)
        return true;
    if (type->kind == KZ_KIND_RECORD)
        return are_values(type->fields, leaves, depth, is_live);
    if (type->kind == KZ_KIND_ARRAY) {
        for (int i = 1; i < type->leaves.count; i++)
            if (!same_shape(leaves[0].shape + depth, leaves[i].shape + depth, type->rank))
                return false;
        return is_value(type->element, leaves, depth + type->rank, false);
    }
    int64_t tag = tag_of(type, leaves[0]);
    for (int i = 0; i < type->variant_count; i++)
        if (!are_values(type->variants[i].payload, leaves, depth, is_live && i == tag))
            return false;
    return !is_live || tag < type->variant_count;
}

KZ_API int kz_object_check(KzContext *context, const KzType *type, const KzLeaf *leaves)
{
    if (is_value(type, leaves, 0, true))
        return 0;
    return kz_error(context, KZ_ERROR, "no value of type %s has these shapes and tags", type->name);
}

/* ---- Arrays of numbers ---- */

KZ_API void *kz_array_new(KzContext *context, const KzType *type, const void *elements,
                          const int64_t *shape)
{
    KzLeaf *leaf;
    void *array = NULL;
    int status = kz_object_begin(context, type, &leaf);
    if (!status)
        status = kz_leaf_write(context, type->leaves.at[0], leaf, shape, elements);
    kz_object_end(context, type, leaf, &array, status);
    return array;
}

KZ_API int kz_array_values(KzContext *context, const KzType *type, const void *array,
                           void *elements)
{
    int status = kz_object_enter(context, type, array);
    if (!status) {
        KzLeaf leaf = kz_object_leaf(type, array, 0);
        status = kz_leaf_read(context, type->leaves.at[0], &leaf, elements);
    }
    return kz_leave(context, status);
}

static int borrow(KzContext *context, KzLeafType type, KzLeaf *leaf, void *address,
                  const int64_t *shape)
{
    int64_t bytes = kz_array_bytes(type.element, type.rank, shape);
    if (bytes < 0)
        return kz_error(context, FUTHARK_PROGRAM_ERROR, "no array can have this shape");
    if (!(leaf->block = kz_borrow(address, (size_t)bytes)))
        return kz_out_of_memory(context);
    memcpy(leaf->shape, shape, shape_bytes(type.rank));
    return 0;
}

KZ_API void *kz_array_borrow(KzContext *context, const KzType *type, void *address,
                             const int64_t *shape)
{
    KzLeaf *leaf;
    void *array = NULL;
    int status = kz_object_begin(context, type, &leaf);
    if (!status)
        status = borrow(context, type->leaves.at[0], leaf, address, shape);
    kz_object_end(context, type, leaf, &array, status);
    return array;
}

KZ_API void *kz_array_address(const void *array)
{
    const KzBlock *block = ((const KzArray *)array)->block;
    return block ? block->address : NULL;
}

/* ---- Arrays of any kind ---- */

KZ_API const int64_t *kz_array_shape(const void *array)
{
    return ((const KzArray *)array)->shape;
}

/* The row-major position of an element. */
static int locate(KzContext *context, const KzType *type, const void *array, const int64_t *indices,
                  int64_t *position)
{
    if (require(context, type, array))
        return FUTHARK_PROGRAM_ERROR;
    const int64_t *shape = kz_array_shape(array);
    uint64_t sum = 0;
    for (int i = 0; i < type->rank; i++) {
        if (indices[i] < 0 || indices[i] >= shape[i])
            return kz_error(context, KZ_ERROR,
                            "Index [%" PRId64 "] out of bounds for a dimension of size %" PRId64,
                            indices[i], shape[i]);
        sum = sum * (uint64_t)shape[i] + (uint64_t)indices[i];
    }
    *position = (int64_t)sum;
    return 0;
}

/* `type` is the row's, and `rank` counts the dimensions that the array has besides. */
static int get_row(KzContext *context, KzLeafType type, KzLeaf array, int rank, int64_t position,
                   KzLeaf *row)
{
    int status = kz_leaf_allocate(context, type, row, array.shape + rank);
    if (status)
        return status;
    int64_t bytes = kz_leaf_bytes(type, row), offset = position * bytes;
    return type.rank == 0 ? kz_read(context, &row->scalar, array.block, offset, bytes)
                          : kz_copy(context, row->block, 0, array.block, offset, bytes);
}

static int put_row(KzContext *context, KzLeafType type, KzBlock *array, int64_t position,
                   KzLeaf row)
{
    int64_t bytes = kz_leaf_bytes(type, &row), offset = position * bytes;
    return type.rank == 0 ? kz_write(context, array, offset, &row.scalar, bytes)
                          : kz_copy(context, array, offset, row.block, 0, bytes);
}

/* Writes nothing unless the element has the right shape. */
static int put_element(KzContext *context, const KzType *type, const void *array, int64_t position,
                       const void *element)
{
    KzLeafTypes rows = type->element->leaves;
    int status = require(context, type->element, element);
    for (int i = 0; !status && i < rows.count; i++)
        if (!same_shape(kz_object_leaf(type->element, element, i).shape,
                        kz_object_leaf(type, array, i).shape + type->rank, rows.at[i].rank))
            status = kz_error(context, KZ_ERROR, "the elements of an array must have one shape");
    for (int i = 0; !status && i < rows.count; i++)
        status = put_row(context, rows.at[i], kz_object_leaf(type, array, i).block, position,
                         kz_object_leaf(type->element, element, i));
    return status;
}

KZ_API int kz_array_index(KzContext *context, const KzType *type, void *out, const void *array,
                          const int64_t *indices)
{
    KzLeaf *rows;
    int64_t position = 0;
    int status = kz_object_begin(context, type->element, &rows);
    if (!status)
        status = locate(context, type, array, indices, &position);
    for (int i = 0; !status && i < type->leaves.count; i++)
        status = get_row(context, type->element->leaves.at[i], kz_object_leaf(type, array, i),
                         type->rank, position, &rows[i]);
    return kz_object_end(context, type->element, rows, out, status);
}

/* The array's aliases keep their elements. */
KZ_API int kz_array_set(KzContext *context, const KzType *type, void *array, const void *element,
                        const int64_t *indices)
{
    int64_t position = 0;
    int status = kz_object_enter(context, type, array);
    if (!status)
        status = locate(context, type, array, indices, &position);
    for (int i = 0; !status && i < type->leaves.count; i++) {
        KzLeaf leaf = kz_object_leaf(type, array, i);
        status = kz_leaf_unshare(context, type->leaves.at[i], &leaf, 1);
        ((KzArray *)place_of(type, array, i))->block = leaf.block;
    }
    return kz_leave(context,
                    status ? status : put_element(context, type, array, position, element));
}

static const void *object_at(const void *objects, int64_t position)
{
    const void *object;
    memcpy(&object, (const char *)objects + position * sizeof object, sizeof object);
    return object;
}

/* The elements have the shape of the model. Without one, their sizes stay zero. */
static int make_room(KzContext *context, const KzType *type, KzLeaf *leaves, const int64_t *shape,
                     const void *model)
{
    int status = 0;
    for (int i = 0; !status && i < type->leaves.count; i++) {
        memcpy(leaves[i].shape, shape, shape_bytes(type->rank));
        for (int d = 0; model && d < type->element->leaves.at[i].rank; d++)
            leaves[i].shape[type->rank + d] = kz_object_leaf(type->element, model, i).shape[d];
        status = kz_leaf_allocate(context, type->leaves.at[i], &leaves[i], leaves[i].shape);
    }
    return status;
}

KZ_API int kz_array_stack(KzContext *context, const KzType *type, void *out, const void *elements,
                          const int64_t *shape)
{
    KzLeaf *leaves;
    void *array = NULL;
    int64_t count = kz_array_bytes(KZ_U8, type->rank, shape);
    int status = kz_object_begin(context, type, &leaves);
    if (!status)
        status = make_room(context, type, leaves, shape, count > 0 ? object_at(elements, 0) : NULL);
    if (!status)
        status = pack(context, type, leaves, &array);
    for (int64_t i = 0; !status && i < count; i++)
        status = put_element(context, type, array, i, object_at(elements, i));
    discard(context, type, array);
    return kz_object_end(context, type, leaves, out, status);
}

/* ---- Records, and arrays of them ---- */

/* Makes the fields' leaves aliases of the values'. */
static int gather(KzContext *context, KzFields fields, const void *const *values, KzLeaf *leaves)
{
    for (int i = 0; i < fields.count; i++) {
        const KzType *type = fields.at[i].type;
        if (require(context, type, values[i]))
            return FUTHARK_PROGRAM_ERROR;
        for (int j = 0; j < type->leaves.count; j++)
            copy_leaf(context, type->leaves.at[j], &leaves[fields.at[i].first_leaf + j],
                      kz_object_leaf(type, values[i], j));
    }
    return 0;
}

static int pack_field(KzContext *context, const KzType *type, const void *object, KzField field,
                      KzSlot *slot)
{
    KzLeaf views[field.type->leaves.count];
    for (int i = 0; i < field.type->leaves.count; i++)
        views[i] = kz_object_leaf(type, object, field.first_leaf + i);
    return pack(context, field.type, views, slot);
}

/* Hands over all of the packed values, or after a failure none. */
static int deliver(KzContext *context, KzFields fields, const KzSlot *slots, void *const *outs,
                   int status)
{
    for (int i = 0; i < fields.count; i++) {
        const KzType *field = fields.at[i].type;
        if (status)
            discard(context, field, slots[i].object);
        else
            memcpy(outs[i], &slots[i],
                   field->kind == KZ_KIND_PRIMITIVE ? (size_t)field->offsets[1] : sizeof(void *));
    }
    return status;
}

static int scatter(KzContext *context, const KzType *type, const void *object, KzFields fields,
                   void *const *outs)
{
    KzSlot slots[fields.count + 1];
    int status = 0;
    memset(slots, 0, sizeof slots);
    for (int i = 0; !status && i < fields.count; i++)
        status = pack_field(context, type, object, fields.at[i], &slots[i]);
    return deliver(context, fields, slots, outs, status);
}

KZ_API int kz_record_new(KzContext *context, const KzType *type, void *out,
                         const void *const *fields)
{
    KzLeaf *leaves;
    int status = kz_object_begin(context, type, &leaves);
    if (!status)
        status = gather(context, type->fields, fields, leaves);
    for (int i = 1; !status && i < type->leaves.count; i++)
        if (!same_shape(leaves[0].shape, leaves[i].shape, type->rank))
            status = kz_error(context, KZ_ERROR, "arrays of different shapes cannot be zipped");
    return kz_object_end(context, type, leaves, out, status);
}

KZ_API int kz_record_project(KzContext *context, const KzType *type, const void *record, int first,
                             int count, void *const *outs)
{
    int status = kz_object_enter(context, type, record);
    if (!status)
        status = scatter(context, type, record, (KzFields){type->fields.at + first, count}, outs);
    return kz_leave(context, status);
}

/* ---- Sums ---- */

/* The leaves from `first` up to `end`. */
typedef struct {
    int first, end;
} LeafRange;

static LeafRange leaves_of_payload(KzFields payload)
{
    if (payload.count == 0)
        return (LeafRange){0, 0};
    KzField last = payload.at[payload.count - 1];
    return (LeafRange){payload.at[0].first_leaf, last.first_leaf + last.type->leaves.count};
}

/* What the type says of this dimension, or else the live payload does, or else 0. */
static int64_t blank_size(const KzType *type, const KzLeaf *leaves, LeafRange live,
                          const int64_t *dimension)
{
    int64_t size = type->sizes[dimension - leaves->shape];
    for (int i = live.first; size < 0 && i < live.end; i++)
        for (int d = 0; d < type->leaves.at[i].rank; d++)
            if (type->sizes[&leaves[i].shape[d] - leaves->shape] == size)
                return leaves[i].shape[d];
    return size < 0 ? 0 : size;
}

static int make_blank(KzContext *context, const KzType *type, KzLeaf *leaves, LeafRange live,
                      int leaf)
{
    KzLeafType about = type->leaves.at[leaf];
    KzLeaf *blank = &leaves[leaf];
    for (int d = 0; d < about.rank; d++)
        blank->shape[d] = blank_size(type, leaves, live, &blank->shape[d]);
    int64_t bytes = kz_leaf_bytes(about, blank);
    void *zeros = bytes < 0 ? NULL : calloc((size_t)bytes + 1, 1);
    int status = zeros ? kz_leaf_write(context, about, blank, blank->shape, zeros)
                       : kz_out_of_memory(context);
    free(zeros);
    return status;
}

KZ_API int kz_sum_new(KzContext *context, const KzType *type, int variant, void *out,
                      const void *const *payload)
{
    KzLeaf *leaves;
    LeafRange live = leaves_of_payload(type->variants[variant].payload);
    int status = kz_object_begin(context, type, &leaves);
    if (!status)
        status = gather(context, type->variants[variant].payload, payload, leaves);
    for (int i = 1; !status && i < type->leaves.count; i++)
        if (type->leaves.at[i].rank > 0 && (i < live.first || i >= live.end))
            status = make_blank(context, type, leaves, live, i);
    if (!status && type->leaves.at[0].element == KZ_U8)
        leaves->scalar.as_i8 = (int8_t)variant;
    else if (!status)
        leaves->scalar.as_i32 = variant;
    return kz_object_end(context, type, leaves, out, status);
}

/* The tags in a restored array are not checked, so one that is unknown counts as the last. */
KZ_API int kz_sum_variant(const KzType *type, const void *sum)
{
    int64_t tag = tag_of(type, kz_object_leaf(type, sum, 0));
    return tag < type->variant_count ? (int)tag : type->variant_count - 1;
}

KZ_API int kz_sum_destruct(KzContext *context, const KzType *type, int variant, const void *sum,
                           void *const *outs)
{
    const KzVariant *variants = type->variants;
    int status = kz_object_enter(context, type, sum);
    if (!status && kz_sum_variant(type, sum) != variant)
        status = kz_error(context, FUTHARK_PROGRAM_ERROR, "the value is #%s, and not #%s",
                          variants[kz_sum_variant(type, sum)].name, variants[variant].name);
    if (!status)
        status = scatter(context, type, sum, variants[variant].payload, outs);
    return kz_leave(context, status);
}

/* ---- Entry points ---- */

/* A consumed block may be overwritten only if `params` and the caller's argument alone hold it.
 * Any third reference is a constant's, another argument's, or a value's that the caller may keep.
 */
static int take_arguments(KzContext *context, const KzFunction *function, KzLeaf *params,
                          const void *const *arguments)
{
    KzLeafTypes types = function->entry->params;
    int count = 0, status = 0;
    for (int i = 0; i < function->params.count; i++) {
        const KzType *type = function->params.at[i].type;
        if (require(context, type, arguments[i]))
            return FUTHARK_PROGRAM_ERROR;
        for (int j = 0; j < type->leaves.count; j++)
            if (!kz_leaf_is_erased(type->leaves.at[j]))
                copy_leaf(context, type->leaves.at[j], &params[count++],
                          kz_object_leaf(type, arguments[i], j));
    }
    for (int i = 0; !status && i < types.count; i++)
        if (types.at[i].unique)
            status = kz_leaf_unshare(context, types.at[i], &params[i], 2);
    return status;
}

/* Takes the value's leaves from `*next` on. */
static int pack_result(KzContext *context, const KzType *type, const KzLeaf **next, KzSlot *slot)
{
    KzLeaf views[type->leaves.count];
    for (int i = 0; i < type->leaves.count; i++)
        views[i] = kz_leaf_is_erased(type->leaves.at[i]) ? (KzLeaf){.block = NULL} : *(*next)++;
    return pack(context, type, views, slot);
}

static int call_function(KzContext *context, const KzFunction *function, KzSlot *slots,
                         const void *const *arguments)
{
    const KzEntry *entry = function->entry;
    KzLeaf *params = kz_leaves_new(entry->params), *results = kz_leaves_new(entry->results);
    const KzLeaf *next = results;
    int status = params && results ? take_arguments(context, function, params, arguments)
                                   : kz_out_of_memory(context);
    if (!status)
        status = kz_entry_run(context, entry, results, params);
    for (int i = 0; !status && i < function->results.count; i++)
        status = pack_result(context, function->results.at[i].type, &next, &slots[i]);
    kz_leaves_free(context, params, entry->params.count);
    kz_leaves_free(context, results, entry->results.count);
    return status;
}

KZ_API int kz_function_call(KzContext *context, const KzFunction *function, void *const *outs,
                            const void *const *arguments)
{
    KzSlot slots[function->results.count + 1];
    memset(slots, 0, sizeof slots);
    kz_enter(context);
    int status = kz_require_started(context);
    if (!status)
        status = call_function(context, function, slots, arguments);
    return kz_leave(context, deliver(context, function->results, slots, outs, status));
}
