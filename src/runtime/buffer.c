#include "buffer.h"

#include "system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

KZ_API char *kz_buffer_extend(KzBuffer *buffer, size_t length)
{
    if (buffer->failed)
        return NULL;
    if (buffer->length + length >= buffer->capacity) {
        size_t capacity = 2 * buffer->length + length + 64;
        char *bytes = realloc(buffer->bytes, capacity);
        buffer->failed = !bytes;
        if (!bytes)
            return NULL;
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    buffer->length += length;
    buffer->bytes[buffer->length] = 0;
    return buffer->bytes + buffer->length - length;
}

KZ_API void kz_buffer_write(KzBuffer *buffer, const void *bytes, size_t length)
{
    char *end = kz_buffer_extend(buffer, length);
    if (end)
        memcpy(end, bytes, length);
}

KZ_API void kz_buffer_vformat(KzBuffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    char *end = kz_buffer_extend(buffer, length);
    if (end)
        vsnprintf(end, length + 1, format, again);
    va_end(again);
}

KZ_API void kz_buffer_format(KzBuffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kz_buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

KZ_API char *kz_buffer_take(KzBuffer *buffer)
{
    KzBuffer taken = *buffer;
    *buffer = (KzBuffer){0};
    if (!taken.failed)
        return taken.bytes;
    free(taken.bytes);
    return NULL;
}

KZ_API bool kz_buffer_read(KzBuffer *buffer, FILE *file)
{
    enum { STEP = 1 << 16 };
    for (char *end; (end = kz_buffer_extend(buffer, STEP));) {
        size_t length = fread(end, 1, STEP, file);
        buffer->length -= STEP - length;
        end[length] = 0;
        if (length < STEP)
            return !ferror(file);
    }
    return false;
}

KZ_API bool kz_buffer_read_line(KzBuffer *buffer, FILE *file)
{
    buffer->length = 0;
    for (int next = 0; next != '\n' && (next = getc(file)) != EOF;)
        kz_buffer_write(buffer, &(char){(char)next}, 1);
    return buffer->length > 0 && !buffer->failed;
}

KZ_API bool kz_buffer_load(KzBuffer *buffer, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool loaded = kz_buffer_read(buffer, file);
    fclose(file);
    return loaded;
}

static bool write_in_place(const KzBuffer *buffer, const char *path)
{
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(buffer->bytes, 1, buffer->length, file) == buffer->length;
    return file && fclose(file) == 0 && written;
}

KZ_API bool kz_buffer_save(const KzBuffer *buffer, const char *path)
{
    if (buffer->failed)
        return false;
    /* Renaming onto /dev/stdout or a pipe would destroy it. */
    if (kz_system_is_special(path))
        return write_in_place(buffer, path);

    KzBuffer name = {0};
    kz_buffer_format(&name, "%s.%d.%p.tmp", path, kz_system_process_number(), (const void *)buffer);
    char *draft = kz_buffer_take(&name);
    bool saved = draft && write_in_place(buffer, draft) && kz_system_replace(draft, path);
    int cause = errno;
    if (draft && !saved)
        remove(draft);
    free(draft);
    errno = cause;
    return saved;
}
