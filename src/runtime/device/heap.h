/* The heap, from which threads take the arrays whose sizes only they know. It follows common.h.
 *
 * Nothing is given back while a kernel runs. Instead each allocation in a thread's code keeps its
 * piece for the next trip or point, and at least doubles it if it is too small. So a thread takes
 * less than four times the largest that each of its arrays has been, however long it runs. */

#define KZ_HEAP_LINE 64

/* The line that precedes the heap's room, as in runtime/heap.c. All are counted in lines. */
typedef struct {
    uint64_t asked, room;
    uint32_t largest_refused;
} KzDeviceHeap;

/* As in generated.h. */
KZ_INLINE int64_t kz_times(int64_t size, int64_t extent)
{
    uint64_t product = (uint64_t)size * (uint64_t)extent;
    return extent <= 0 ? 0 : size < 0 || kz_product_high(size, extent) ? -1 : (int64_t)product;
}

/* Gives what had been asked for before. The count must not wrap round, so a narrow one sticks at
 * its top. */
KZ_INLINE uint64_t kz_heap_advance(KZ_SPACE_global KzDeviceHeap *header, uint32_t lines)
{
#if KZ_HAS_WIDE_ATOMICS
    return KZ_ATOMIC_WIDE_ADD(&header->asked, (uint64_t)lines);
#else
    uint32_t guess, held = 0;
    do {
        guess = held;
        held = kz_swap_i32_global(&header->asked, guess, lines > ~guess ? ~0U : guess + lines);
    } while (held != guess);
    return held;
#endif
}

/* Sees to it that the piece of `held` lines at `start` has room. False if the heap has run out. */
KZ_INLINE bool kz_heap_reserve(KZ_SPACE_global char *heap, int64_t *start, int64_t *held,
                               int64_t bytes)
{
    KZ_SPACE_global KzDeviceHeap *header = (KZ_SPACE_global KzDeviceHeap *)heap;
    int64_t needed = (uint64_t)bytes / KZ_HEAP_LINE + (bytes % KZ_HEAP_LINE != 0);
    if (needed <= *held)
        return true;
    uint32_t lines = kz_min_i64(kz_max_i64(needed, 2 * *held), ~0U);
    uint64_t first = kz_heap_advance(header, lines);
    if (lines < needed || first + lines > header->room) {
        KZ_ATOMIC_MAX(&header->largest_refused, lines);
        return false;
    }
    *start = 1 + first;
    *held = lines;
    return true;
}

KZ_INLINE KZ_SPACE_global char *kz_heap_piece(KZ_SPACE_global char *heap, int64_t start)
{
    return heap + KZ_HEAP_LINE * start;
}
