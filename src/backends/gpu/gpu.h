/* Code for a GPU and its host. Kernel algorithms are written once, in imp, over the barriers,
 * atomics and warp operations of runtime/device. A kernel is written where it is launched, and
 * takes as parameters whichever of the host's variables it mentions.
 *
 * The files are listed from the bottom up: each calls only those before it. */
#pragma once

#include "backends/c/elementary.h"
#include "backends/c/print.h"
#include "backends/imp/lower.h"
#include "ir/tables/memory.h"
#include "ir/target.h"

typedef struct {
    const char *name;
    Location location;
    bool can_fail, is_tiled;
    int narrowest; /* the bytes of the smallest element that it touches in global memory */
} KernelInfo;

/* What is gathered for the device: a CodeGenerator's `device`. */
typedef struct Device {
    const Dialect *dialect;
    const char *headers; /* in src/runtime, separated by spaces */
    Text source;
    Instances instances; /* of the elementary functions that the source calls */
    VEC(KernelInfo) kernels;
    StringMap numbers;   /* of kernels, by their text */
    StringMap functions; /* a KernelBuilder for each function that threads call, by name */
    bool needs_f64, needs_wide_atomics;
} Device;

/* ---- kernel.c ---- */

/* All the terms are the host's. */
typedef struct {
    Term threads; /* that have work; the last block may hold more */
    Term block;
    Term points;    /* no position that the kernel works out is much greater */
    const Stm *stm; /* the nest, or null */
} Launch;

/* What a tile's transfers do. By default each copies its run at once. */
typedef struct {
    Term is_wide; /* if there is this flag, they only clear it unless they can */
    bool by_element;
} TransferPass;

typedef struct KernelBuilder {
    Lowering host;
    const char *kind;
    Launch launch;
    Routine routine;
    ImpStms stms;
    Term none_failed;  /* no earlier kernel has failed */
    Term failed;       /* if there is one, a flag that a failing thread raises for its block */
    Term shared_bytes; /* the host's */
    Term signals;      /* the context's table of locks and tickets; null until it is needed */
    Term heap;         /* likewise */
    Terms own;         /* regions in which no two threads touch the same element */
    ArrayViews locked; /* the places that the thread last took a lock for */
    IdMap arguments;   /* the host's Terms for the nest's free variables */
    const Var *slot;   /* of the tile that is being lowered */
    TransferPass transfers;
    int failures; /* how many places can fail */
} KernelBuilder;

/* Constants in a kernel: whether the device is a CPU, and the thread's and block's numbers. */
#define ON_CPU INTRINSIC(ON_CPU)
#define THREAD INTRINSIC(THREAD)
#define THREAD_IN_BLOCK INTRINSIC(THREAD_IN_BLOCK)
#define BLOCK INTRINSIC(BLOCK)

/* Turns the lowering of host code into that of a thread, and back. */
KernelBuilder *kernel_open(Lowering *l, const char *kind, Launch launch);
KernelBuilder *kernel_close(Lowering *l);

#define IN_KERNEL(l, kind, ...)                                               \
    for (KernelBuilder *kernel_ = kernel_open(l, kind, __VA_ARGS__); kernel_; \
         kernel_ = kernel_close(l))

/* Work for the threads that meet a condition. One that fails goes on after the phase, and so it
 * still reaches every barrier, warp operation and signal: those stand between phases. */
#define PHASE(l, condition) \
    GUARDED (l)             \
        IMP_IF (&(l)->imp, term_and(condition, (l)->kernel->none_failed))

void kernel_barrier(Lowering *l);

/* An array in shared memory, of as many elements as the host's term says. */
ArrayView kernel_shared(Lowering *l, Prim prim, Term count);

/* An array for each of some numbers: in shared memory, or of a constant size in registers. */
ArrayViews kernel_shared_like(Lowering *l, Operands numbers, Term count);
ArrayViews kernel_private_like(Lowering *l, Operands numbers, Term count);

/* One of the i32s in the context's table, all of which are zero between kernels. */
typedef enum { SIGNAL_LOCK, SIGNAL_TICKET } Signal;
Term kernel_signal(Lowering *l, Signal signal, Term key);

/* As term_div, by one of the host's terms: it works out how to multiply instead. */
Term kernel_divide(Lowering *l, Term dividend, Term divisor);

/* The indices of the point at a position in row-major order. The shape may be the host's. */
Terms kernel_unflatten(Lowering *l, Term position, Terms shape, bool is_hosts);

/* The positions from `first` up to `end`, `stride` apart. */
typedef struct {
    Term first, end, stride;
} StridedRange;

/* A member's share of `count` positions. Unless they are `ordered` by member, a GPU's threads
 * take them in turns, so that neighbours touch neighbouring memory. */
StridedRange range_of_member(Lowering *l, Term count, Term member, Term members, bool ordered);

/* Adds a routine to the device's source. */
void device_define(CodeGenerator *generator, const Routine *routine);

/* Names what one of the intrinsics PLAN_WHAT gives. */
Term host_plan(Imp *host, Term call);
#define PLAN(host, WHAT, ...) host_plan(host, INTRINSIC(PLAN_##WHAT, __VA_ARGS__))

/* The most threads that the nest's kernels may have. */
Term nest_most_threads(const Lowering *l, const Nest *nest);

/* The thread of a tile that the running one plays, in one of its roles (term_roles). */
Term tile_thread(Lowering *l, Term role);

/* ---- heap.c ---- */

void lower_heap_alloc(Lowering *l, const Var *region, const Alloc *alloc);

/* As a test for stm_contains: a kernel that holds such a statement needs a heap. */
bool stm_allocates_globally(const Stm *stm, void *unused);

/* Launches a map or histogram until its heap suffices. */
void lower_with_heap(Lowering *l, const Stm *stm, void (*lower_kernel)(Lowering *, const Stm *));

/* ---- wide.c ---- */

/* Whether `count` elements from this position on, a power of two, can be moved at once. */
Term place_is_aligned(Term region, Term position, int count);

/* Does so, by LOAD_WIDE or STORE_WIDE. `own` is the first of the thread's private elements. */
void move_wide(Lowering *l, Intrinsic move, ArrayView own, ArrayView place, int count);

/* One load or store, as it is made at `count` neighbouring points. It is put off until all their
 * places are known. */
typedef struct {
    ArrayView own; /* a private array with each member's element */
    int count;
    Term region, positions, is_made;
} Burst;

typedef VEC(Burst *) Bursts;

Burst *burst_open(Imp *imp, ArrayView own, int count);

/* A member that never comes to this makes no access. */
void burst_add(Lowering *l, Burst *burst, Term member, ArrayView place);
void bursts_load(Lowering *l, Bursts bursts);
void bursts_store(Lowering *l, Bursts bursts);

/* ---- transfer.c, product.c ---- */

void lower_transfer(Lowering *l, const Stm *stm);

/* Every thread of the block must come to it. */
void lower_product(Lowering *l, const Stm *stm);

/* ---- atomic.c, thread.c ---- */

Term thread_apply(Lowering *l, const Stm *stm);
void thread_combine(Lowering *l, Combination combination);
void thread_report(Lowering *l, int failure, Terms values);
void thread_call(Lowering *l, const Function *callee, Terms arguments);

extern const Machine machine_gpu_thread;

/* ---- group.c ---- */

/* How a thread takes a nest's group of points along the last counter: all their grouped loads, then
 * the rest, then all their stores. Both are bursts. */
typedef struct {
    const Stm *stm;
    int size; /* 1 if it has no group */
    Vars loaded;
    Stms loading;
    const Stm *rest;  /* the nest without those loads */
    Operands aligned; /* offsets and strides that should be multiples of the size */
} Grouping;

Grouping nest_grouping(const Stm *stm);
Term grouping_is_aligned(const Lowering *l, Grouping grouping);

/* Between memory and private arrays, at `slot` on. With a null `end` the group is whole, and
 * grouping_is_aligned. */
void group_fetch(Lowering *l, Grouping grouping, Term start, Term end, ArrayViews loaded,
                 Term slot);
void group_flush(Lowering *l, Grouping grouping, Term start, Term end, ArrayViews mapped);

/* All the work of such a whole group. */
void group_run(Lowering *l, Grouping grouping, Term start, FoldState state);

/* ---- runs.c, tile.c ---- */

/* All of a thread's slots, given their places. Gives false unless the tile gains from its group. */
bool lower_slots_in_runs(Lowering *l, const Stm *stm, ArrayViews outputs);

/* A thread's part of a `tile`, whose results have their storage. */
void lower_tile_slots(Lowering *l, const Stm *stm);

/* ---- map.c ---- */

Points *gpu_open_points(Lowering *l, Terms shape);
void lower_segmap(Lowering *l, const Stm *stm);

/* ---- team.c ---- */

/* How a nest with folds is divided among threads: see runtime/launch.h. A job is one part of one
 * segment, and threads take its points `run` at a time. */
typedef struct {
    const Stm *stm;
    Grouping grouping;
    Term segments, width, run;
    Term block, team, parts, jobs;
    bool ordered;
    bool across; /* neighbouring threads take neighbouring segments, as memory has them */
} TeamPlan;

TeamPlan plan_teams(Lowering *l, const Stm *stm, bool ordered);

/* For folding the results of another plan's parts, with one job for each segment. */
TeamPlan plan_teams_for_parts(Lowering *l, TeamPlan first);

Launch team_plan_launch(TeamPlan plan);
Term team_plan_job(TeamPlan plan, Term segment, Term part);
bool nest_commutes(const Nest *nest);

/* Arrays on the device, one for each value that the nest folds. */
ArrayViews fold_scratch(Lowering *l, const Nest *nest, const char *hint, Term count);

/* The places for a nest's totals, by segment. To close them binds the totals that are numbers. */
ArrayViews totals_open(Lowering *l, TeamPlan plan);
void totals_close(Lowering *l, const Stm *stm, ArrayViews totals);

/* Where a thread stands in a plan. */
typedef struct {
    Term team, lane; /* the size of its team, and its place there */
    Term active;     /* its team has a job */
    Term job, segment, part;
} ThreadPosition;

ThreadPosition team_position(Lowering *l, TeamPlan plan, Term thread);

/* Binds the counters that number the nest's segments. */
void team_bind_segment(Lowering *l, const Nest *nest, ThreadPosition position);

/* Runs the nest at the thread's share of the points. */
void team_run(Lowering *l, TeamPlan plan, ThreadPosition position, FoldState state);

/* ---- collective.c ---- */

/* What a team's threads have put in shared memory, each scanned with those before it in its row of
 * `length` threads. */
typedef struct {
    const Nest *nest;
    ArrayViews values;
    Term length;
} TeamScan;

/* Every thread of the block must come to these two. The second takes values that are scanned. */
TeamScan team_scan(Lowering *l, const Nest *nest, ThreadPosition position, Terms values);
TeamScan team_share_rows(Lowering *l, const Nest *nest, ThreadPosition position, Terms values,
                         Term length);

/* The fold of the values of the team's first `count` threads. */
Terms team_prefix(Lowering *l, TeamScan scanned, Term count);

/* If the target CAN_SHUFFLE. A row is a warp, or a team if that is smaller; all the warp must come.
 */
Term warp_row(Lowering *l, ThreadPosition position);
Terms warp_shuffle(Lowering *l, Intrinsic shuffle, Terms values, Term lane, Term row);
void warp_scan(Lowering *l, const Nest *nest, ThreadPosition position, Terms running, Term row);

/* ---- lookback.c ---- */

/* Where the parts of a scan tell each other their totals. */
typedef struct {
    TeamPlan plan;
    Term is_used; /* segments have several parts, and so each of those has a whole block */
    int words_each;
    ArrayView words; /* for each job, and then the next ticket */
} Board;

/* On the host, which releases `words` after the kernel. */
Board board_open(Lowering *l, TeamPlan plan);

/* As team_position, but blocks get their jobs in the order in which they come. */
ThreadPosition board_take_job(Lowering *l, const Board *board);

/* For a block's first row of threads: publishes its part's total, and gives the fold of all earlier
 * parts. That has the same bits on every run. */
Terms board_exchange(Lowering *l, const Board *board, ThreadPosition position, Terms total);

/* ---- compaction.c ---- */

/* How a block of a filter (ir/filter.h) writes what it keeps. */
typedef struct {
    const Stm *rest; /* the scan without those writes */
    Operands values; /* that `after` writes; none if the scan is no filter */
    ArrayViews results;
    int alignment; /* so many elements fill whole accesses, in each result */
    /* Once it is open: */
    ArrayViews staged;
    Term base, skew; /* where `staged` begins in the results, and its first element in it */
} Compaction;

Compaction compaction_find(const Lowering *l, const Stm *stm);

/* For up to so many points, after `earlier` elements that other blocks keep. A count is the scan's:
 * at a point that is kept, or at the block's end. A barrier must come before the close. */
void compaction_open(Lowering *l, Compaction *c, Term points, Term earlier);
void compaction_keep(Lowering *l, const Compaction *c, Term count);
void compaction_close(Lowering *l, const Compaction *c, ThreadPosition position, Term count);

/* ---- scan.c, fold.c, histogram.c, block.c, rows.c ---- */

/* Gives false if the target or the nest does not suit it. */
bool lower_scan_in_one_pass(Lowering *l, const Stm *stm);
void lower_segred(Lowering *l, const Stm *stm);
void lower_segscan(Lowering *l, const Stm *stm);
void lower_seghist(Lowering *l, const Stm *stm);
void lower_segblock(Lowering *l, const Stm *stm);
void lower_segteam(Lowering *l, const Stm *stm);

/* ---- host.c ---- */

extern const Machine machine_gpu_host;
