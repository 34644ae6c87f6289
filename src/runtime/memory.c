/* Counted blocks and their pool. Fresh memory is slow, to ask for on a device and to touch on the
 * host, so a block that falls out of use waits in a list for its size. */
#include "driver.h"
#include "profile.h"

#include <stdlib.h>

enum { SMALLEST_BLOCK = 64, CLASSES_PER_DOUBLING = 8, SPARE_BYTES = 64 << 20 };

/* The classes are the sizes with at most four significant bits. This one is at most `bytes`. */
static int class_within(size_t bytes)
{
    int shift = 60 - __builtin_clzll(bytes);
    return CLASSES_PER_DOUBLING * (shift - 1) + (int)(bytes >> shift);
}

static size_t class_bytes(int size_class)
{
    size_t significand = CLASSES_PER_DOUBLING + (size_t)size_class % CLASSES_PER_DOUBLING;
    return significand << size_class / CLASSES_PER_DOUBLING;
}

static KzBlock *take_idle(KzPool *pool, int size_class)
{
    KzBlock *block = pool->idle[size_class];
    if (block) {
        pool->idle[size_class] = block->next;
        pool->idle_bytes -= block->bytes;
    }
    return block;
}

static void free_block(KzContext *context, KzBlock *block)
{
    kz_driver_free(context, block->address);
    free(block);
}

/* A helper has no helpers, so its `in_task`, which its own thread may be writing, is never read. */
KZ_API void kz_pool_drain(KzContext *context)
{
    KzPool *pool = &context->pool;
    for (int i = 0; i < context->helper_count && !context->in_task; i++)
        kz_pool_drain(&context->helpers[i]);
    if (pool->idle_bytes == 0 || kz_has_lost_device(context))
        return;
    /* Queued work may still use the blocks. A failure here shows again at the next wait. */
    kz_driver_wait(context);
    for (int i = 0; i < KZ_SIZE_CLASSES; i++)
        while (pool->idle[i])
            free_block(context, take_idle(pool, i));
}

KZ_API size_t kz_peak_bytes(const KzContext *context)
{
    size_t bytes = context->pool.peak_bytes;
    for (int i = 0; i < context->helper_count; i++)
        bytes += context->helpers[i].pool.peak_bytes;
    return bytes;
}

/* Whether the host's pool holds clearly more than the program has ever used at once. That happens
 * where arrays shrink or grow from one step of a loop to the next. */
static bool is_bloated(const KzContext *context)
{
    enum { SLACK_BYTES = 1 << 20 };
    const KzPool *pool = &context->pool;
    return pool->used_bytes + pool->idle_bytes > pool->peak_bytes / 8 * 9 + SLACK_BYTES &&
           !kz_has_device(context);
}

/* A waiting block of this class, or of up to twice its size; or eight times, sooner than bloat the
 * pool further. */
static KzBlock *reuse_block(KzContext *context, int size_class)
{
    int last = size_class + CLASSES_PER_DOUBLING * (is_bloated(context) ? 3 : 1);
    KzBlock *block = NULL;
    for (int i = size_class; !block && i <= last && i < KZ_SIZE_CLASSES; i++)
        block = take_idle(&context->pool, i);
    return block;
}

/* Frees the largest of the blocks that were too small. */
static void shed_blocks(KzContext *context, int size_class)
{
    for (int i = size_class - 1; i >= 0; i--)
        while (context->pool.idle[i] && is_bloated(context))
            free_block(context, take_idle(&context->pool, i));
}

/* A host that overcommits never says that it is full, so the pool is also held to a multiple of
 * the most that the program has used at once. */
static int obtain_memory(KzContext *context, KzBlock *block, size_t least_bytes)
{
    if (context->pool.idle_bytes > 2 * context->pool.peak_bytes + SPARE_BYTES)
        kz_pool_drain(context);
    kz_log(context, "Allocating %zu bytes", block->bytes);
    int status = kz_driver_allocate(context, &block->address, block->bytes);
    if (status != FUTHARK_OUT_OF_MEMORY)
        return status;
    kz_pool_drain(context);
    block->bytes = least_bytes;
    return kz_driver_allocate(context, &block->address, block->bytes);
}

/* Some drivers grant more than they promise, so the limit serves only to explain a refusal. */
static void explain_refusal(KzContext *context, size_t bytes)
{
    if (context->largest_block && bytes > context->largest_block)
        kz_error(context, FUTHARK_OUT_OF_MEMORY,
                 "out of memory: an array needs %zu bytes, and the device allows one at most %zu",
                 bytes, context->largest_block);
    else
        kz_error(context, FUTHARK_OUT_OF_MEMORY,
                 "out of memory: cannot add %zu bytes to the %zu in use", bytes,
                 context->pool.used_bytes);
}

static int new_block(KzContext *context, KzBlock **slot, int size_class, size_t least_bytes)
{
    shed_blocks(context, size_class);
    KzBlock *block = calloc(1, sizeof *block);
    if (!block)
        return kz_out_of_memory(context);
    block->bytes = class_bytes(size_class);
    block->owner = context->thread;
    int status = obtain_memory(context, block, least_bytes);
    if (status == FUTHARK_OUT_OF_MEMORY)
        explain_refusal(context, least_bytes);
    if (status)
        free(block);
    else
        *slot = block;
    return status;
}

KZ_API int kz_allocate(KzContext *context, KzBlock **slot, int64_t bytes)
{
    KzPool *pool = &context->pool;
    kz_release(context, slot);
    if ((uint64_t)bytes > PTRDIFF_MAX)
        return kz_error(context, FUTHARK_OUT_OF_MEMORY, "out of memory: an array's size overflows");
    size_t least_bytes = bytes < SMALLEST_BLOCK ? SMALLEST_BLOCK : (size_t)bytes;
    int size_class = class_within(least_bytes - 1) + 1;
    *slot = reuse_block(context, size_class);
    int status = *slot ? 0 : new_block(context, slot, size_class, least_bytes);
    if (status)
        return status;
    (*slot)->references = 1;
    pool->used_bytes += (*slot)->bytes;
    if (pool->peak_bytes < pool->used_bytes)
        pool->peak_bytes = pool->used_bytes;
    return 0;
}

KZ_API int kz_reserve(KzContext *context, KzBlock **slot, int64_t bytes)
{
    const KzBlock *block = *slot;
    bool is_sole = block && block->owner == context->thread && block->references == 1;
    return is_sole && (uint64_t)bytes <= block->bytes ? 0 : kz_allocate(context, slot, bytes);
}

/* Where gcc has expanded this, it cannot follow the count, and warns of a use after free. */
KZ_API __attribute__((noinline)) void kz_release(KzContext *context, KzBlock **slot)
{
    KzPool *pool = &context->pool;
    KzBlock *block = *slot;
    *slot = NULL;
    if (!block || block->owner != context->thread || --block->references > 0)
        return;
    if (block->borrowed) {
        free(block);
        return;
    }
    KzBlock **list = &pool->idle[class_within(block->bytes)];
    block->next = *list;
    *list = block;
    pool->used_bytes -= block->bytes;
    pool->idle_bytes += block->bytes;
}

KZ_API void kz_release_unpooled(KzContext *context, KzBlock **slot)
{
    bool is_last = (*slot)->references == 1 && !(*slot)->borrowed && !kz_has_lost_device(context);
    int size_class = is_last ? class_within((*slot)->bytes) : 0;
    kz_release(context, slot);
    if (is_last)
        free_block(context, take_idle(&context->pool, size_class));
}

KZ_API KzBlock *kz_borrow(void *address, size_t bytes)
{
    KzBlock *block = malloc(sizeof *block);
    if (block)
        *block = (KzBlock){address, bytes, .references = 1, .borrowed = true};
    return block;
}

KZ_API void kz_assign(KzContext *context, KzBlock **slot, KzBlock *block)
{
    if (block && block->owner == context->thread)
        block->references++;
    kz_release(context, slot);
    *slot = block;
}

KZ_API int kz_share_bytes(KzContext *context, int64_t bytes, KzByteAction *action, void *data)
{
    return context->share_bytes ? context->share_bytes(context, bytes, action, data)
                                : action(context, data, 0, bytes);
}

/* A copy is an event of its own only where there is a device. */
static int64_t begin_copy(KzContext *context)
{
    return kz_has_device(context) ? kz_event_begin(context) : 0;
}

KZ_API int kz_read(KzContext *context, void *to, const KzBlock *from, int64_t offset, int64_t bytes)
{
    if (bytes <= 0)
        return kz_synchronise(context);
    int64_t start = begin_copy(context);
    int status = kz_driver_read(context, to, from->address, (size_t)offset, (size_t)bytes);
    status = kz_event_end(context, start, "copy_to_host", "", status);
    return status ? status : kz_synchronise(context);
}

KZ_API int kz_write(KzContext *context, KzBlock *to, int64_t offset, const void *from,
                    int64_t bytes)
{
    if (bytes <= 0)
        return 0;
    int64_t start = begin_copy(context);
    int status = kz_driver_write(context, to->address, (size_t)offset, from, (size_t)bytes);
    return kz_event_end(context, start, "copy_to_device", "", status);
}

KZ_API int kz_copy(KzContext *context, KzBlock *to, int64_t to_offset, const KzBlock *from,
                   int64_t from_offset, int64_t bytes)
{
    if (bytes <= 0)
        return 0;
    int64_t start = begin_copy(context);
    int status = kz_driver_copy(context, to->address, (size_t)to_offset, from->address,
                                (size_t)from_offset, (size_t)bytes);
    return kz_event_end(context, start, "copy_on_device", "", status);
}
