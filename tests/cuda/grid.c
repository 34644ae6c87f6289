/* Runs a grid. Its threads are coroutines, several blocks of them at a time, and a seeded choice
 * decides which runs next. Blocks start in no particular order, as CUDA promises none. */
#undef _FORTIFY_SOURCE /* whose longjmp refuses to change stacks */
#include "stand_in.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { LIVE_BLOCKS = 4, STACK_BYTES = 1 << 20, GUARD_BYTES = 1 << 16, YIELD_ODDS = 4 };

/* A stack, which runs one thread after another. Only a thread that has begun and not returned
 * holds one. */
typedef struct Fibre {
    jmp_buf resume;
    char *stack;
    struct Fibre *next_idle;
} Fibre;

typedef enum { READY, AT_BARRIER, AT_EXCHANGE, RETURNED } State;

typedef struct {
    struct Block *block;
    unsigned index;
    State state;
    Fibre *fibre;
    void *local;
    Lanes lanes; /* awaited at an exchange; afterwards, those that came */
    unsigned long long value, *values;
} Thread;

typedef struct Block {
    unsigned index;
    unsigned living, at_barrier;
    int barrier_line;
    Thread threads[MOST_BLOCK_THREADS];
    _Alignas(16) char shared[MOST_SHARED_BYTES];
} Block;

unsigned warp_lanes = 32;
static const Grid *grid;
static Block blocks[LIVE_BLOCKS];
static Thread *running, *ready[LIVE_BLOCKS * MOST_BLOCK_THREADS];
static unsigned ready_count;
static Fibre *idle_fibres;
static jmp_buf scheduler;

/* Knuth's linear congruential generator. */
static unsigned random_below(unsigned limit)
{
    static uint64_t state;
    if (state == 0)
        state = setting("STAND_IN_SEED", 0);
    state = state * 6364136223846793005 + 1442695040888963407;
    return (unsigned)((state >> 32) * limit >> 32);
}

#define THREAD_MISUSE(format, ...)                                                       \
    misuse("thread %u of block %u in %s " format, running->index, running->block->index, \
           grid->name, __VA_ARGS__)

/* ---- Coroutines. Unlike swapcontext, _longjmp makes no system call. ---- */

static void suspend(State state)
{
    running->state = state;
    if (!_setjmp(running->fibre->resume))
        _longjmp(scheduler, 1);
}

static void fibre_main(void)
{
    for (;;) {
        grid->start(grid->arguments);
        suspend(RETURNED);
    }
}

static _Noreturn void start_on_new_fibre(void)
{
    Fibre *fibre = running->fibre = calloc(1, sizeof *fibre);
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (!fibre || guard == MAP_FAILED || mprotect(guard, GUARD_BYTES, PROT_NONE) != 0)
        misuse("the host has no room for another stack");
    fibre->stack = guard + GUARD_BYTES;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fibre->stack, .ss_size = STACK_BYTES};
    makecontext(&context, fibre_main, 0);
    setcontext(&context);
    abort();
}

/* Runs the thread until it suspends itself. */
static void resume(Thread *thread)
{
    running = thread;
    if (_setjmp(scheduler))
        return;
    if (!thread->fibre && !idle_fibres)
        start_on_new_fibre();
    if (!thread->fibre) {
        thread->fibre = idle_fibres;
        idle_fibres = idle_fibres->next_idle;
    }
    _longjmp(thread->fibre->resume, 1);
}

/* ---- Waiting and waking ---- */

static void wake(Thread *thread)
{
    thread->state = READY;
    ready[ready_count++] = thread;
}

static void open_barrier_if_full(Block *block)
{
    if (block->living == 0 || block->at_barrier < block->living)
        return;
    block->at_barrier = 0;
    for (unsigned i = 0; i < grid->block_threads; i++)
        if (block->threads[i].state == AT_BARRIER)
            wake(&block->threads[i]);
}

static Thread *warp_of(const Thread *thread)
{
    return &thread->block->threads[thread->index / warp_lanes * warp_lanes];
}

/* Lanes beyond the end of the block count as returned. */
static void exchange_if_full(const Thread *waiter)
{
    Thread *warp = warp_of(waiter);
    unsigned long long values[MOST_LANES];
    Lanes present = 0;
    memset(values, GARBAGE, sizeof values);
    for (unsigned lane = 0; lane < warp_lanes; lane++) {
        if (!(waiter->lanes >> lane & 1) || warp[lane].state == RETURNED)
            continue;
        if (warp[lane].state != AT_EXCHANGE || warp[lane].lanes != waiter->lanes)
            return;
        values[lane] = warp[lane].value;
        present |= (Lanes)1 << lane;
    }
    for (unsigned lane = 0; lane < warp_lanes; lane++) {
        if (present >> lane & 1) {
            memcpy(warp[lane].values, values, warp_lanes * sizeof *values);
            warp[lane].lanes = present;
            wake(&warp[lane]);
        }
    }
}

static void retire(Thread *thread)
{
    Thread *warp = warp_of(thread);
    thread->fibre->next_idle = idle_fibres;
    idle_fibres = thread->fibre;
    free(thread->local);
    thread->block->living--;
    open_barrier_if_full(thread->block);
    for (unsigned lane = 0; lane < warp_lanes; lane++)
        if (warp[lane].state == AT_EXCHANGE)
            exchange_if_full(&warp[lane]);
}

/* ---- The scheduler ---- */

static void start_block(Block *block, unsigned index)
{
    block->index = index;
    block->living = grid->block_threads;
    memset(block->shared, GARBAGE, grid->shared_bytes);
    for (unsigned i = 0; i < grid->block_threads || i % warp_lanes != 0; i++) {
        block->threads[i] = (Thread){block, i, RETURNED};
        if (i < grid->block_threads)
            wake(&block->threads[i]);
    }
}

static Block *run_any_thread(void)
{
    unsigned choice = random_below(ready_count);
    Thread *thread = ready[choice];
    ready[choice] = ready[--ready_count];
    resume(thread);
    if (thread->state == READY)
        wake(thread);
    else if (thread->state == AT_BARRIER)
        open_barrier_if_full(thread->block);
    else if (thread->state == AT_EXCHANGE)
        exchange_if_full(thread);
    else
        retire(thread);
    return thread->block;
}

void grid_run(const Grid *launched)
{
    grid = launched;
    uint64_t next = random_below(grid->blocks), step = random_below(2) ? 1 : grid->blocks - 1;
    unsigned started = 0;
    for (; started < LIVE_BLOCKS && started < grid->blocks; started++, next += step)
        start_block(&blocks[started], next % grid->blocks);
    while (ready_count > 0) {
        Block *block = run_any_thread();
        if (block->living == 0 && started < grid->blocks) {
            start_block(block, next % grid->blocks);
            started++;
            next += step;
        }
    }
    for (int i = 0; i < LIVE_BLOCKS; i++)
        if (blocks[i].living > 0)
            misuse("block %u in %s is deadlocked: its threads wait at different operations",
                   blocks[i].index, grid->name);
    meter_launch(grid);
}

/* ---- What kernels call ---- */

Triple machine_thread_index(void)
{
    return (Triple){running->index, 0, 0};
}

Triple machine_block_index(void)
{
    return (Triple){running->block->index, 0, 0};
}

Triple machine_block_size(void)
{
    return (Triple){grid->block_threads, 1, 1};
}

Triple machine_grid_size(void)
{
    return (Triple){grid->blocks, 1, 1};
}

long long (*machine_shared_memory(void))[]
{
    return (void *)running->block->shared;
}

void machine_yield(void)
{
    if (random_below(YIELD_ODDS) == 0)
        suspend(READY);
}

void machine_barrier(int line)
{
    Block *block = running->block;
    if (block->at_barrier++ > 0 && block->barrier_line != line)
        THREAD_MISUSE("waits at the barrier of line %d, and others at that of line %d", line,
                      block->barrier_line);
    block->barrier_line = line;
    suspend(AT_BARRIER);
}

Lanes machine_exchange(Lanes mask, unsigned long long value, unsigned long long *values)
{
    if (!(mask >> running->index % warp_lanes & 1))
        THREAD_MISUSE("is not in the mask 0x%08llx of its own warp operation", mask);
    running->lanes = mask;
    running->value = value;
    running->values = values;
    suspend(AT_EXCHANGE);
    return running->lanes;
}

void **grid_thread_local(void)
{
    return &running->local;
}

static bool within(const void *address, size_t bytes, const void *start, size_t extent)
{
    size_t offset = (uintptr_t)address - (uintptr_t)start;
    return offset < extent && bytes <= extent - offset;
}

static bool is_module_constant(const void *address)
{
    Dl_info holder, module;
    return dladdr(address, &holder) && dladdr((void *)grid->start, &module) &&
           holder.dli_fbase == module.dli_fbase;
}

void grid_check_access(const void *address, size_t bytes, size_t alignment, bool writes)
{
    const char *verb = writes ? "writes" : "reads";
    meter.accesses++;
    if (within(address, bytes, running->fibre->stack, STACK_BYTES))
        return;
    if ((uintptr_t)address % alignment != 0)
        THREAD_MISUSE("%s %zu bytes at the misaligned address %p", verb, bytes, address);
    if (within(address, bytes, running->block->shared, grid->shared_bytes))
        return;
    meter_access(address, bytes, writes);
    if (memory_holds(address, bytes) || (!writes && is_module_constant(address)))
        return;
    bool shared = within(address, 1, running->block->shared, MOST_SHARED_BYTES);
    THREAD_MISUSE("%s %zu bytes at %p, outside %s", verb, bytes, address,
                  shared ? "its shared memory" : "all device memory");
}
