/* Leaves in the data formats. A library has this only if its program traces. */
#ifndef KZ_TRACE_H
#define KZ_TRACE_H

#include "data.h"

KZ_API int kz_leaf_print(KzContext *context, KzLeafType type, const KzLeaf *leaf, FILE *file,
                         KzFormat format);

#endif
