/* Allocation. The compiler never frees: memory comes from an arena and then from the Boehm
 * collector or, in sanitizer builds, from calloc. The collector scans neither malloc's memory nor
 * thread-local storage, so keep no pointer to these objects there. Only one thread may allocate. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that may hold pointers. */
void *allocate(size_t bytes) __attribute__((returns_nonnull));

/* Zeroed memory that holds no pointers, and so is not scanned. */
void *allocate_plain(size_t bytes) __attribute__((returns_nonnull));

void *duplicate(const void *original, size_t bytes) __attribute__((returns_nonnull));

/* For work that makes garbage without bound, such as evaluation. Compiling does not, and so the
 * collector otherwise waits until the heap is large. */
void heap_start_collecting(void);

/* How much has been asked for so far. */
size_t allocated_bytes(void);

/* NEW(Point, .x = 1) is a heap copy of (Point){.x = 1}. */
#define NEW(Type, ...) ((Type *)duplicate(&(Type){__VA_ARGS__}, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)allocate(sizeof(Type) * (size_t)(count)))

/* The struct that holds `pointer` as its `member`. */
#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* Whether the stack is nearly used up, for recursion whose depth a user's program decides. */
bool stack_is_short(void);

/* Starts the collector and runs `main` on a thread whose stack has room for deep nesting. */
int run_with_heap(int (*main)(int, char **), int argc, char **argv);
