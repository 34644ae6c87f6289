/* The CPU back ends. Code runs on one core, in vectors where the IR has them. With several cores,
 * the outermost nests are cut into parts, each of which a task runs as one core would.
 *
 * The files are listed from the bottom up: each calls only those before it. */
#pragma once

#include "backends/imp/lower.h"
#include "ir/vector.h"

/* ---- vectors.c ---- */

/* Any of the Ops of ir/vector.h. */
void lower_vector_op(Lowering *l, const Stm *stm);

/* The mask of the first `count` lanes. */
Lanes lower_prefix(Lowering *l, Term count, int lanes);

/* As view_assign, for the rows that a step of so many lanes has made. */
void lower_rows_store(Lowering *l, ArrayView to, Operand rows, int lanes);

/* Gives one lane of a value, chosen at run time. */
typedef struct {
    Term number;    /* if it is the same in all */
    ArrayView room; /* a mask's lanes stay as wide as they were */
    Prim prim;
} SpilledVector;

SpilledVector lower_spill(Lowering *l, Lanes value);
Term spill_at(Lowering *l, SpilledVector spill, Term lane);

/* Packing overwrites a whole vector, which may reach into another thread's elements. So the packed
 * stores of a run's steps collect on the stack, and are copied to their place many at a time. */
typedef struct {
    ArrayView room;
    Term place, held; /* where the elements in it belong, and how many there are */
} Packer;

Packer packer_open(Lowering *l, const Store *store);
void packer_store(Lowering *l, Packer packer, const Store *store);
void packer_flush(Lowering *l, Packer packer);

/* ---- selection.c ---- */

/* A cheap test on the operands of a straight operator, which implies that it gives the left ones.
 * It has no body if there is none. */
Lambda operator_keeps_left(Lambda op);

/* ---- sieve.c ---- */

/* Feeds the histograms of a nest with a step, during one run, if they skip points. */
typedef struct Sieve Sieve;

/* Null if they do not. */
Sieve *sieve_open(Lowering *l, const Nest *nest, FoldState state);
void sieve_take(Sieve *sieve, const Nest *nest, Term count);
void sieve_flush(Sieve *sieve);

/* ---- feed.c ---- */

/* As fold_identities, for several folds. */
Terms lower_identities(Lowering *l, Folds folds);

/* The folds of a nest with a step, during one run. */
typedef struct FoldFeeder FoldFeeder;

FoldFeeder *feeder_open(Lowering *l, const Stm *stm, FoldState state);
void feeder_close(FoldFeeder *feeder);

/* Each step calls both, once its body has run. Folds take either whole vectors, and then a scan's
 * running values are given, or one lane after another. */
LanesList feeder_take_vectors(FoldFeeder *feeder, const Nest *nest, Lanes active);
void feeder_take_lanes(FoldFeeder *feeder, Term count);

/* ---- steps.c ---- */

void lower_run_in_steps(Lowering *l, const Stm *stm, Interior interior, Term first, Term end,
                        FoldState state);

/* ---- work.c ---- */

/* Roughly how many simple operations a nest takes, as an f64 that the host works out before it. */
typedef struct {
    Term plain, with_atomics;
    bool is_uneven; /* some points may take far longer than others */
    double of_body; /* for one run of it, without a scan's `after`; infinite if sizes decide */
} WorkEstimate;

WorkEstimate nest_work(const Lowering *l, const Stm *stm);
Term term_real(Term size);

/* Whether it takes only some dozens of nanoseconds, whatever the sizes are. */
bool stm_is_trifling(const Stm *stm);

/* ---- traffic.c ---- */

typedef struct {
    Term bytes;    /* an i64 that the host works out before the statement */
    bool is_bound; /* the data decide, and it may be fewer */
} Traffic;

/* What it must read and write. It leaves out the statements inside that pass the test, if there is
 * one, and then calls too. */
Traffic stm_traffic(const Lowering *l, const Stm *stm, bool (*is_apart)(const Stm *, void *));

/* ---- probes.c ---- */

void lower_probed(Lowering *l, const Stm *stm, void (*lower)(Lowering *, const Stm *));

/* ---- task.c ---- */

/* How points are shared out. `sharing` is a KzSharing, and parts begin at multiples of `unit`. */
typedef struct {
    const char *sharing;
    Term points;
    int unit;
    Term parts;
} Partition;

typedef struct {
    Term first, end;
} IndexRange;

/* The most parts that there can be. */
Term partition_units(Partition partition);

/* The points of some neighbouring parts, and of one. */
IndexRange lower_parts(Lowering *l, Partition partition, IndexRange parts);
IndexRange lower_part(Lowering *l, Partition partition, Term part);

/* Asks the runtime for the number of parts. */
Partition lower_partition(Lowering *l, const char *sharing, Term points, int unit, Term work);

/* How many threads a fork would have. */
Term term_threads(void);

/* Whether the work is known to be too little for a fork. */
bool work_is_slight(Term work);

/* While a task is open, what is lowered goes into it. It captures the variables that it uses, and
 * closing it forks. */
typedef struct {
    Lowering host;
    Partition partition;
    Routine *routine;
    IndexRange points; /* of its part */
} Task;

/* In a task, the number of its part. */
#define PART INTRINSIC(PART)

Task *task_open(Lowering *l, Partition partition);
Task *task_close(Lowering *l, Task *task);

#define IN_TASK(l, task, partition) \
    for (Task *task = task_open(l, partition); (task); (task) = task_close(l, task))

/* ---- chunks.c ---- */

/* A nest is cut only at multiples of this. */
int nest_unit(const Nest *nest);

/* The chunks of a nest that folds floats. `parts` is null if it may be cut anywhere, or is never
 * cut. */
Partition lower_chunks(Lowering *l, const Stm *stm);

/* Runs a part or chunk of any nest but a scan. Only the first starts from the neutral elements. */
Terms lower_part_total(Lowering *l, const Stm *stm, Term part, IndexRange points);

void scan_chunks(Lowering *l, const Stm *stm, Partition chunks, IndexRange which, Terms running);

/* The `fold_in_chunks` hook. */
bool lower_fold_in_chunks(Lowering *l, const Stm *stm, Terms running);

/* ---- contention.c ---- */

/* Arrays that every part combines into. Either each part but the first has a copy of its own, and
 * those are merged afterwards, or the parts contend for the elements. */
typedef struct {
    Operands arrays;
    Lambda op;
    Terms identities; /* none if there can be no copies */
    Term elements, is_copied;
    Storages copies, originals;
} SharedOutput;

typedef VEC(SharedOutput) SharedOutputs;

/* Gives false if the nest combines in ways that threads cannot share. */
bool find_shared_outputs(Lowering *l, const Stm *stm, SharedOutputs *outputs);

/* Whether it, or a statement inside it, combines floats into bins or an accumulator. */
bool stm_combines_floats(const Stm *stm);

/* If some hold floats: sets the number of parts by the sizes alone, where copies for that many cost
 * little, so that sums do not depend on the threads. */
void shared_outputs_fix_parts(Lowering *l, SharedOutputs outputs, Partition partition,
                              WorkEstimate work);

/* Before the fork: chooses, and may lower the number of parts. */
void shared_outputs_prepare(Lowering *l, SharedOutputs outputs, Partition partition,
                            WorkEstimate work);
void shared_outputs_enter(Lowering *l, SharedOutputs outputs, Partition partition);
void shared_outputs_merge(Lowering *l, SharedOutputs outputs, Partition partition);

/* The `combine` hook. */
void combine_on_cpu(Lowering *l, Combination combination);

/* ---- relay.c ---- */

/* A nest that is being forked. */
typedef struct {
    const Stm *stm;
    const Nest *nest;
    WorkEstimate work;
    SharedOutputs outputs;
    Partition chunks;      /* if it folds floats */
    Partition partition;   /* of the chunks if there are any, and otherwise of the points */
    Term leaves_it_inside; /* null, or whether its one task forks the nests inside instead */
    /* One for each chunk, or else each part. A scan has before those the total so far. */
    ArrayViews totals;
} Fork;

/* The task of a scan. */
void relay_part(Lowering *l, const Fork *f, const Task *task);

/* ---- fork.c ---- */

void lower_forked(Lowering *l, const Stm *stm);

/* ---- cpu.c ---- */

extern const Machine machine_cpu, machine_multicore;
