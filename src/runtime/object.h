/* The values of the C API. The compiler describes their types in tables, so each generated API
 * function, and each command of a server, is one call of a function below, which takes the
 * context's lock.
 *
 * An object is its counted arrays, each a KzArray, followed by its numbers, flat. So the address of
 * a number is an object too, and that is how numbers are passed in. Wherever `out` appears, it is
 * the address of the caller's number or object pointer, and is written only on success. */
#ifndef KZ_OBJECT_H
#define KZ_OBJECT_H

#include "entry.h"

/* ---- Types ---- */

typedef struct {
    KzBlock *block;
    int64_t shape[];
} KzArray;

typedef struct KzType KzType;

/* A field of a record, a member of a payload, or an entry point's parameter or result. */
typedef struct {
    const char *name;
    const KzType *type;
    int first_leaf;
    bool unique;
} KzField;

typedef struct {
    const KzField *at;
    int count;
} KzFields;

typedef struct {
    const char *name;
    KzFields payload;
} KzVariant;

typedef enum { KZ_KIND_PRIMITIVE, KZ_KIND_ARRAY, KZ_KIND_RECORD, KZ_KIND_SUM } KzKind;

struct KzType {
    const char *name;
    KzKind kind;
    KzLeafTypes leaves; /* an empty record has one, of unit; a sum's first is its tag */
    const int *offsets; /* of each leaf in an object, and lastly of the object's end */
    int rank;
    const KzType *element; /* of an array */
    KzFields fields;       /* of a record; of an array of them, each is an array */
    const KzVariant *variants;
    int variant_count;
    /* For each dimension of a sum's leaves: its size, or a negative name that equal ones share. */
    const int64_t *sizes;
};

typedef struct {
    const KzEntry *entry;
    KzFields params, results;
    const char *const *attributes, *const *tuning_params; /* each ended by a null */
} KzFunction;

/* Room for a value of any type, fit to be an `out`. */
typedef union {
    void *object;
    int64_t number;
} KzSlot;

/* ---- Objects of any kind ---- */

/* A view, which holds no reference. */
KZ_API KzLeaf kz_object_leaf(const KzType *type, const void *object, int leaf);

/* A function that makes a value lies between these two, and fills in the leaves, which are null
 * only if the status is not 0. */
KZ_API int kz_object_begin(KzContext *context, const KzType *type, KzLeaf **leaves);
KZ_API int kz_object_end(KzContext *context, const KzType *type, KzLeaf *leaves, void *out,
                         int status);

/* As kz_enter, for work on a value that exists; refuses a null one. */
KZ_API int kz_object_enter(KzContext *context, const KzType *type, const void *object);

/* Refuses leaves from outside that no value has: ragged arrays of records, or an unknown tag. */
KZ_API int kz_object_check(KzContext *context, const KzType *type, const KzLeaf *leaves);

KZ_API int kz_object_free(KzContext *context, const KzType *type, void *object);

/* `outs` and `arguments`, like any list of values below, hold one for each field. */
KZ_API int kz_function_call(KzContext *context, const KzFunction *function, void *const *outs,
                            const void *const *arguments);

/* ---- Arrays of numbers ---- */

KZ_API void *kz_array_new(KzContext *context, const KzType *type, const void *elements,
                          const int64_t *shape);
KZ_API int kz_array_values(KzContext *context, const KzType *type, const void *array,
                           void *elements);

/* The array lies in the caller's own memory, which is never freed. */
KZ_API void *kz_array_borrow(KzContext *context, const KzType *type, void *address,
                             const int64_t *shape);
KZ_API void *kz_array_address(const void *array);

/* ---- Arrays of any kind ---- */

KZ_API const int64_t *kz_array_shape(const void *array);
KZ_API int kz_array_index(KzContext *context, const KzType *type, void *out, const void *array,
                          const int64_t *indices);
KZ_API int kz_array_set(KzContext *context, const KzType *type, void *array, const void *element,
                        const int64_t *indices);

/* `elements` is a C array of object pointers. */
KZ_API int kz_array_stack(KzContext *context, const KzType *type, void *out, const void *elements,
                          const int64_t *shape);

/* ---- Records, arrays of records, and sums ---- */

KZ_API int kz_record_new(KzContext *context, const KzType *type, void *out,
                         const void *const *fields);

/* Gives aliases of `count` fields from the `first` on: all of them, or none. */
KZ_API int kz_record_project(KzContext *context, const KzType *type, const void *record, int first,
                             int count, void *const *outs);

KZ_API int kz_sum_new(KzContext *context, const KzType *type, int variant, void *out,
                      const void *const *payload);
KZ_API int kz_sum_variant(const KzType *type, const void *sum);
KZ_API int kz_sum_destruct(KzContext *context, const KzType *type, int variant, const void *sum,
                           void *const *outs);

#endif
