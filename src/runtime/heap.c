/* The host's side of the heap, from which a kernel's threads take the arrays whose sizes only they
 * know (device/heap.h). A kernel that runs out is launched again, with a larger heap or, once that
 * has reached its limit, with fewer threads. All sizes are counted in lines. */
#include "context.h"
#include "generated.h"

#include <inttypes.h>
#include <stdlib.h>

/* The line that precedes the heap's room, as in device/heap.h. */
typedef struct {
    int64_t asked, room;
    uint32_t largest_refused;
} KzHeapHeader;

enum { HEAP_LINE_BYTES = 64, FIRST_HEAP_LINES = 1 << 14 };

static int start_heap(KzContext *context, int64_t lines)
{
    KzHeapHeader header = {.room = lines};
    int status = kz_allocate(context, &context->heap, kz_times(HEAP_LINE_BYTES, 1 + lines));
    return status ? status : kz_write(context, context->heap, 0, &header, sizeof header);
}

static int64_t heap_limit(const KzContext *context)
{
    return context->sizes.heap_bytes / HEAP_LINE_BYTES;
}

KZ_API int kz_heap_open(KzContext *context)
{
    int64_t lines = kz_max_i64(context->heap_lines, FIRST_HEAP_LINES);
    return start_heap(context, kz_min_i64(lines, heap_limit(context)));
}

KZ_API KzBlock *kz_heap(KzContext *context)
{
    return context->heap;
}

/* Twice what was asked for, within the limit. That gives way to a few of the largest array, so that
 * one large point does not leave a single thread to do all the small ones. */
static int restart_heap(KzContext *context, KzHeapHeader header, int64_t *threads)
{
    int64_t lines = 2 * kz_max_i64(header.asked, header.room);
    if (*threads > 1)
        lines =
            kz_min_i64(lines, kz_max_i64(heap_limit(context), 4 * (int64_t)header.largest_refused));
    if (lines > header.room) {
        int status = start_heap(context, lines);
        if (status != FUTHARK_OUT_OF_MEMORY || *threads == 1)
            return status;
        free(kz_buffer_take(&context->error));
    }
    *threads = (*threads + 3) / 4;
    return start_heap(context, header.room);
}

KZ_API int kz_heap_review(KzContext *context, int64_t *threads)
{
    KzHeapHeader header;
    int status = kz_read(context, &header, context->heap, 0, sizeof header);
    if (!status && header.largest_refused > 0) {
        kz_log(context, "A heap of %" PRId64 " bytes was too small for %" PRId64 " threads",
               HEAP_LINE_BYTES * header.room, *threads);
        return restart_heap(context, header, threads);
    }
    if (!status)
        context->heap_lines = header.room;
    kz_release(context, &context->heap);
    *threads = 0;
    return status;
}
