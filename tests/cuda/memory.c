/* Device memory, and the hooks through which kernels reach it. */
#include "stand_in.h"

#include <stdlib.h>
#include <string.h>

typedef struct Allocation {
    char *start;
    size_t bytes;
    struct Allocation *next;
} Allocation;

static Allocation *allocations;
static size_t bytes_in_use;

void *memory_allocate(size_t bytes)
{
    enum { ALIGNMENT = 256 };
    void *start;
    if (bytes > setting("STAND_IN_MEMORY", 4ULL << 30) - bytes_in_use)
        return NULL;
    Allocation *allocation = malloc(sizeof *allocation);
    /* The margin keeps a small overrun from landing in the next allocation. */
    if (!allocation || posix_memalign(&start, ALIGNMENT, bytes + 16 * ALIGNMENT) != 0)
        misuse("the host is out of memory");
    *allocation = (Allocation){start, bytes, allocations};
    allocations = allocation;
    bytes_in_use += bytes;
    meter.peak_bytes = bytes_in_use > meter.peak_bytes ? bytes_in_use : meter.peak_bytes;
    return memset(start, GARBAGE, bytes);
}

void memory_free(void *address)
{
    Allocation **link = &allocations;
    while (*link && (*link)->start != address)
        link = &(*link)->next;
    Allocation *allocation = *link;
    if (!allocation)
        misuse("cuMemFree of %p, which is not an allocation", address);
    *link = allocation->next;
    bytes_in_use -= allocation->bytes;
    free(allocation->start);
    free(allocation);
}

size_t memory_in_use(void)
{
    return bytes_in_use;
}

/* A kernel uses few of the allocations, so the one that is found moves to the front. */
bool memory_holds(const void *address, size_t bytes)
{
    for (Allocation **link = &allocations; *link; link = &(*link)->next) {
        Allocation *found = *link;
        size_t offset = (uintptr_t)address - (uintptr_t)found->start;
        if (offset < found->bytes) {
            *link = found->next;
            found->next = allocations;
            allocations = found;
            return bytes <= found->bytes - offset;
        }
    }
    return false;
}

/* Kernels are compiled with -fsanitize=thread, for the sake of these calls before each access.
 * The sanitizer's own library is never loaded. */

#define HOOK(name, bytes, alignment, writes, yields)          \
    void __tsan_##name(void *address)                         \
    {                                                         \
        if (yields)                                           \
            machine_yield();                                  \
        grid_check_access(address, bytes, alignment, writes); \
    }

#define HOOKS(bytes)                                      \
    HOOK(read##bytes, bytes, bytes, false, false)         \
    HOOK(write##bytes, bytes, bytes, true, false)         \
    HOOK(volatile_read##bytes, bytes, bytes, false, true) \
    HOOK(volatile_write##bytes, bytes, bytes, true, true)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOK(read16, 16, 16, false, false)
HOOK(write16, 16, 16, true, false)

void __tsan_read_range(void *address, size_t bytes)
{
    grid_check_access(address, bytes, 1, false);
}

void __tsan_write_range(void *address, size_t bytes)
{
    grid_check_access(address, bytes, 1, true);
}

void __tsan_init(void)
{
}
