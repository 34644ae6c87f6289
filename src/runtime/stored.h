/* Opaque values as bytes. The format is the same on every back end, and every later release reads
 * it:
 *
 *     "kenaz" 0 0 version  length[8]  (element rank extent[8 * rank] data)*
 *
 * There is a KzElement and a rank, a byte each, for every leaf but a lone unit. The length is that
 * of the whole; version 1 has none. Numbers are little-endian. */
#ifndef KZ_STORED_H
#define KZ_STORED_H

#include "object.h"

/* Whether the bytes begin as a stored value does. None is read after the first that differs. */
KZ_API bool kz_is_stored(const char *bytes);

/* As futhark_store_opaque_*. */
KZ_API int kz_object_store(KzContext *context, const KzType *type, const void *object, void **bytes,
                           size_t *length);

/* Reads at most `*length` bytes, and leaves there how many it took. Null on failure. */
KZ_API void *kz_object_restore(KzContext *context, const KzType *type, const void *bytes,
                               size_t *length);

/* The same for bare leaves, under the context's lock. Their shapes are not held to each other. */
KZ_API uint64_t kz_stored_length(KzLeafTypes types, const KzLeaf *leaves);
KZ_API int kz_leaves_store(KzContext *context, KzLeafTypes types, const KzLeaf *leaves, char *at);
KZ_API int kz_leaves_restore(KzContext *context, const char *type_name, KzLeafTypes types,
                             KzLeaf *leaves, const void *bytes, size_t *length);

#endif
