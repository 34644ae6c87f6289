/* Values of any type in files. One is its leaves, in order, in the data formats. */
#ifndef KZ_VALUE_FILE_H
#define KZ_VALUE_FILE_H

#include "data.h"
#include "object.h"

typedef struct {
    const char *path;
    KzReader reader;
} KzValueFile;

/* An opaque value may also be as a library stored it. */
KZ_API int kz_value_read(KzContext *context, KzValueFile *file, const KzType *type, KzSlot *slot);
KZ_API int kz_value_require_end(KzContext *context, KzValueFile *file);

KZ_API int kz_value_write(KzContext *context, FILE *file, KzFormat format, const KzType *type,
                          const void *value);

#endif
