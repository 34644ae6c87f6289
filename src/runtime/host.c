/* What the drivers of programs that keep their arrays in the host's memory have in common. */
#include "driver.h"
#include "system.h"

#include <string.h>

KZ_API void kz_driver_list(FILE *file)
{
    fputs("#0  the host\n", file);
}

KZ_API void kz_driver_enter(KzContext *context)
{
    (void)context;
}

KZ_API int kz_driver_leave(KzContext *context)
{
    (void)context;
    return 0;
}

/* Huge pages make a large block several times cheaper to touch first, and spare the TLB. Blocks
 * that began at the same place in a page would compete for the same sets of every cache, so each is
 * staggered. What the system gave is noted just before it. */
KZ_API int kz_driver_allocate(KzContext *context, void **address, size_t bytes)
{
    enum { CACHE_LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20, PLACES = 16 };
    bool is_large = bytes >= 2 * HUGE_PAGE, is_staggered = bytes >= 16 * PAGE;
    size_t place = is_staggered ? context->pool.staggered++ % PLACES : 0;
    size_t offset = CACHE_LINE + place * ((is_large ? PAGE : 0) + PAGE / PLACES);
    char *start = kz_system_allocate(offset + bytes, is_large ? HUGE_PAGE : CACHE_LINE, is_large);
    if (!start)
        return FUTHARK_OUT_OF_MEMORY;
    *address = start + offset;
    ((void **)*address)[-1] = start;
    return 0;
}

KZ_API void kz_driver_free(KzContext *context, void *address)
{
    (void)context;
    kz_system_free(((void **)address)[-1]);
}

/* `ends` holds the target, and then the source. */
static int copy_bytes(KzContext *context, void *ends, int64_t first, int64_t end)
{
    char **to_and_from = ends;
    (void)context;
    memcpy(to_and_from[0] + first, to_and_from[1] + first, (size_t)(end - first));
    return 0;
}

KZ_API int kz_driver_copy(KzContext *context, void *to, size_t to_offset, void *from,
                          size_t from_offset, size_t bytes)
{
    char *ends[] = {(char *)to + to_offset, (char *)from + from_offset};
    return kz_share_bytes(context, (int64_t)bytes, copy_bytes, ends);
}

KZ_API int kz_driver_read(KzContext *context, void *to, void *from, size_t offset, size_t bytes)
{
    return kz_driver_copy(context, to, 0, from, offset, bytes);
}

KZ_API int kz_driver_write(KzContext *context, void *to, size_t offset, const void *from,
                           size_t bytes)
{
    return kz_driver_copy(context, to, offset, (void *)from, 0, bytes);
}

KZ_API int kz_driver_wait(KzContext *context)
{
    (void)context;
    return 0;
}
