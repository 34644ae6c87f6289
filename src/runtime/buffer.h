/* Growing strings of bytes. Running out of memory is remembered, so that a run of writes needs
 * only one check, at its end. */
#ifndef KZ_BUFFER_H
#define KZ_BUFFER_H

#include "program.h"

#include <stdarg.h>
#include <stdio.h>

#ifdef __MINGW_PRINTF_FORMAT /* where plain `printf` means Microsoft's, which is not C99's */
#define KZ_PRINTF_LIKE(position) \
    __attribute__((format(__MINGW_PRINTF_FORMAT, position, (position) + 1)))
#else
#define KZ_PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#endif

/* A zeroed buffer is empty. Once written to, its bytes are followed by a zero; `free` them. */
typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
} KzBuffer;

/* Appends `length` bytes for the caller to fill in, or gives null. */
KZ_API char *kz_buffer_extend(KzBuffer *buffer, size_t length);

KZ_API void kz_buffer_write(KzBuffer *buffer, const void *bytes, size_t length);
KZ_API void kz_buffer_format(KzBuffer *buffer, const char *format, ...) KZ_PRINTF_LIKE(2);
KZ_API void kz_buffer_vformat(KzBuffer *buffer, const char *format, va_list arguments);

/* Empties the buffer, and gives its bytes to the caller; null if a write has failed. */
KZ_API char *kz_buffer_take(KzBuffer *buffer);

/* Replaces the contents by the next line, with its end. False if there is none. */
KZ_API bool kz_buffer_read_line(KzBuffer *buffer, FILE *file);

/* These give false with errno set. The first two append; the last replaces the file in one step. */
KZ_API bool kz_buffer_read(KzBuffer *buffer, FILE *file);
KZ_API bool kz_buffer_load(KzBuffer *buffer, const char *path);
KZ_API bool kz_buffer_save(const KzBuffer *buffer, const char *path);

#endif
