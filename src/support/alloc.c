#include "support/alloc.h"

#include "support/diagnostic.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE MADV_NORMAL
#endif

#ifdef KENAZ_NO_COLLECTOR
#define GC_INIT()
#define GC_set_handle_fork(whether)
#define GC_add_roots(begin, end)
#define GC_expand_hp(bytes)
#define GC_set_warn_proc(procedure)
#define GC_MALLOC(bytes) calloc(1, bytes)
#define GC_MALLOC_ATOMIC(bytes) malloc(bytes)
enum { ARENA_BYTES = 0 };

/* Nothing is ever freed, so everything would count as a leak. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
#else
#define GC_THREADS
#include <gc.h>
enum { ARENA_BYTES = 384 << 20 };
#endif

enum { FIRST_HEAP_BYTES = 128 << 20, STACK_BYTES = 1 << 30 };

static size_t total_bytes;

/* To mark a compilation's live objects takes as long as several passes, and the collector's way
 * of allocating adds a quarter to every pass. All that buys is memory, so objects are cut from an
 * arena until there is enough to be worth saving. Then the arena becomes a root, and the collector
 * takes over. */
static struct {
    char *bytes;
    size_t used, populated;
} arena;

/* Even a small compilation takes some megabytes, and huge pages save it a fifth of its time. */
static void arena_open(void)
{
    void *pages = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    arena.bytes = pages == MAP_FAILED ? NULL : pages;
    if (arena.bytes)
        madvise(arena.bytes, ARENA_BYTES, MADV_HUGEPAGE);
}

void heap_start_collecting(void)
{
    if (!arena.bytes)
        return;
    GC_add_roots(arena.bytes, arena.bytes + arena.used);
    GC_expand_hp(FIRST_HEAP_BYTES);
    arena.bytes = NULL;
}

/* Zeroed memory, or null from the first request that does not fit. Pages come cheaper by the batch
 * than by a fault each. */
static void *arena_take(size_t bytes)
{
    enum { ALIGNMENT = _Alignof(max_align_t), BATCH = 256 << 10 };
    size_t start = arena.used;
    if (arena.bytes && bytes >= ARENA_BYTES - start)
        heap_start_collecting();
    if (!arena.bytes)
        return NULL;
    arena.used += ((bytes ?: 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    for (; arena.populated < arena.used; arena.populated += BATCH)
        madvise(arena.bytes + arena.populated, BATCH, MADV_POPULATE_WRITE);
    return arena.bytes + start;
}

size_t allocated_bytes(void)
{
    return total_bytes;
}

static void *require(void *memory)
{
    if (!memory) /* fatal_error would allocate */
        fail_with((Failure){STATUS_FAULT, "kenaz: out of memory\n"});
    return memory;
}

void *allocate(size_t bytes)
{
    total_bytes += bytes;
    return arena_take(bytes) ?: require(GC_MALLOC(bytes ?: 1));
}

void *allocate_plain(size_t bytes)
{
    total_bytes += bytes;
    return arena_take(bytes) ?: memset(require(GC_MALLOC_ATOMIC(bytes ?: 1)), 0, bytes);
}

void *duplicate(const void *original, size_t bytes)
{
    void *copy = allocate(bytes);
    return bytes ? memcpy(copy, original, bytes) : copy;
}

typedef struct {
    int (*main)(int, char **);
    int argc;
    char **argv;
    int status;
} MainCall;

static const char *stack_base;

bool stack_is_short(void)
{
    return stack_base &&
           stack_base - (const char *)__builtin_frame_address(0) > STACK_BYTES - STACK_BYTES / 8;
}

static void *invoke(void *argument)
{
    stack_base = __builtin_frame_address(0);
    MainCall *call = argument;
    call->status = call->main(call->argc, call->argv);
    return NULL;
}

/* An interrupt must stop the thread that does the work, before its handler cleans up after it. */
static void await(pthread_t thread)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigaddset(&interrupts, SIGHUP);
    sigaddset(&interrupts, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &interrupts, NULL);
    pthread_join(thread, NULL);
}

int run_with_heap(int (*main)(int, char **), int argc, char **argv)
{
    GC_set_handle_fork(1);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    arena_open();

    MainCall call = {main, argc, argv, 1};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, invoke, &call) == 0)
        await(thread);
    else
        fputs("kenaz: cannot reserve the compiler's stack\n", stderr);
    pthread_attr_destroy(&attributes);
    return call.status;
}
