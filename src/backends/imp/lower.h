/* Lowering: from `memory(kernels)` to imp. It is written once, over a Machine that says how the
 * code at hand reaches memory: directly on a CPU, from afar on a GPU's host, or as a GPU's thread.
 *
 * The files are listed from the bottom up: each calls only those before it, and reaches what is
 * above it through the Machine. */
#pragma once

#include "backends/imp/lanes.h"
#include "ir/nest.h"
#include "ir/query.h"

typedef struct Lowering Lowering;

/* Where a number, vector or region is kept. An array has no storage of its own: it is its type and
 * its note. */
typedef struct {
    Term value;       /* a number; or a region's address, if this code can use one */
    Term block;       /* the counted block behind a region, on the host */
    Term pitch;       /* in a thread, how many places apart the region's elements are; null for 1 */
    Terms pieces;     /* of a vector, unless `value` is in all its lanes */
    const Type *tile; /* if `value` is the address of a thread's slots */
    Term contended;   /* in a task: whether other threads combine into the region; or null */
} Storage;

typedef VEC(Storage) Storages;

/* An array, or with an empty shape the place of one element. */
typedef struct {
    Prim prim;
    Storage region;
    Term offset;
    Terms shape, strides; /* no strides if it is dense */
} ArrayView;

typedef VEC(ArrayView) ArrayViews;

/* The body of a loop over all points of a shape, in no particular order, while it is open. */
typedef struct Points {
    Terms indices;
    void (*close)(Lowering *l, struct Points *points);
    ImpStms loops;
} Points;

/* An operator on the elements at some places, with the values to combine into them. */
typedef struct {
    Lambda op;
    ArrayViews places;
    Terms values; /* unit for an array */
} Combination;

typedef struct FoldState FoldState;
typedef struct Interior Interior;

typedef struct Machine {
    bool is_host;      /* holds counted blocks, and has a context */
    bool has_pointers; /* can use the addresses of regions */
    /* Where it hands work to others: the machine of each task, or of each thread of a kernel. */
    const struct Machine *worker;
    Term (*apply)(Lowering *l, const Stm *stm);
    /* The places here are never of unit. */
    Term (*load)(Lowering *l, ArrayView place);
    void (*store)(Lowering *l, ArrayView place, Term value);
    /* Optional: copies, if it knows better than to go point by point. Views that are both dense
     * come to it with one dimension. */
    bool (*copy)(Lowering *l, ArrayView to, ArrayView from);
    /* Optional: fills a dense view from a table on the host. */
    void (*write)(Lowering *l, ArrayView to, Term table);
    Points *(*open_points)(Lowering *l, Terms shape);
    /* Optional, where other threads may be combining into the same places. */
    void (*combine)(Lowering *l, Combination combination);
    /* Reports a failure; the caller then leaves the guard. */
    void (*report)(Lowering *l, int failure, Terms values);
    void (*call)(Lowering *l, const Function *callee, Terms arguments);
    /* Any Op but a setting, and the `alloc` of a block or of private memory. */
    void (*op)(Lowering *l, const Stm *stm);
    /* As lower_run, for a nest with a step. Only a CPU has those. */
    void (*run_in_steps)(Lowering *l, const Stm *stm, Interior interior, Term first, Term end,
                         FoldState state);
    /* Optional: runs all the points of a nest with totals, if it has its own way to group them. */
    bool (*fold_in_chunks)(Lowering *l, const Stm *stm, Terms running);
    /* Optional: calls `lower` for a statement outside all nests, perhaps with a probe round it. */
    void (*probed)(Lowering *l, const Stm *stm, void (*lower)(Lowering *, const Stm *));
} Machine;

/* A statement of the source that a profile reports on. */
typedef struct {
    int number;
    const char *name;
    Location location;
    bool is_loop;
    bool is_bound;         /* it may move fewer bytes than it says */
    VEC(Location) lines;   /* one for each that is computed in it */
    StringMap known_lines; /* the same, as "path:line" */
} Probe;

/* A tuning parameter of the program's own. `kind` is a KzParamKind. */
typedef struct {
    const char *name, *kind;
} TuningParam;

/* What is gathered for the whole program. */
typedef struct {
    const Program *program;
    const Machine *host;
    bool checks;           /* each routine, as it is finished */
    bool is_interruptible; /* entry points ask in their loops whether to go on */
    struct Device *device;
    StringMap functions;   /* by name */
    StringMap lowered;     /* the host's Routines, likewise */
    Routines routines;     /* the host's, as they are finished; their names are only hints */
    Routines initialisers; /* of the constants, one for each clone */
    Strings failures;
    StringMap failure_numbers;
    int failure_values;
    VEC(TuningParam) params;
    VEC(Probe *) probes;
    StringMap probes_by_place;
    StringMap outside_nests; /* the functions that an entry point calls from there */
    IdMap constant_numbers;
    int constant_count;
} CodeGenerator;

/* The state of one routine. */
struct Lowering {
    CodeGenerator *generator;
    const Machine *machine;
    Imp imp;
    Imp prologue;  /* for what must outlast the scope that asks for it */
    ImpStm *guard; /* which a failure leaves */
    IdMap *storages;
    /* On the host: */
    Term status;
    Terms slots;        /* all that hold blocks */
    int loop_depth;     /* of nests, inside which a slot keeps its block for the next point */
    VarSet used;        /* by some statement or result */
    bool is_rare;       /* in the slow arm of a shortcut between vectors */
    bool has_probes;    /* the statements in hand may get them */
    const Probe *probe; /* the innermost around them, or null */
    bool polls;         /* in loops outside nests */
    Term countdown, poll_interval; /* inside such a loop */
    /* In a kernel: */
    struct KernelBuilder *kernel;
};

/* Runs the body with a guard of its own. */
#define GUARDED(l)                                                                 \
    for (ImpStm *outer_ = (l)->guard,                                              \
                *guard_ = ((l)->guard = imp_open(&(l)->imp, (ImpStm){STM_GUARD})); \
         guard_; guard_ = imp_close(&(l)->imp, guard_), (l)->guard = outer_)

#define EACH_POINT(l, points, shape)                                     \
    for (Points *points = (l)->machine->open_points(l, shape); (points); \
         (points)->close(l, points), (points) = NULL)

/* ---- storage.c ---- */

Storage lower_storage(const Lowering *l, Operand operand);
Term lower_operand(const Lowering *l, Operand operand);
Storages lower_storages(const Lowering *l, Operands operands);
Terms lower_operands(const Lowering *l, Operands operands);
void lower_bind(Lowering *l, const Var *var, Storage storage);
void lower_bind_all(Lowering *l, Vars vars, Terms values);

/* Binds the counter of a loop, or of a nest in a thread, to a new variable. */
Term lower_counter(Lowering *l, const Stm *stm, const Var *counter);

/* For numbers and vectors alike. */
Lanes lower_lanes(const Lowering *l, Operand operand);
void lower_bind_lanes(Lowering *l, const Var *var, Lanes lanes);
Storage storage_of_lanes(Lanes lanes);
Storages storages_of_lanes(LanesList list);

/* Binds each variable to new storage that holds nothing yet. */
Storages storages_declare(Lowering *l, Vars vars);

/* How many of a block's threads the running one plays: on a CPU all, and otherwise one. It has the
 * slots of each in a tile, one after another. */
Term term_roles(void);

Storages storages_of(Terms numbers);

/* Assigns all at once: a value may be one of the targets. */
void storages_assign(Lowering *l, Storages targets, Storages values);
void terms_assign(Lowering *l, Terms targets, Terms values);

/* The storage of a block that something else keeps alive. */
Storage storage_borrow(Lowering *l, const char *hint, Term block);

/* To follow a change of the storage's block. */
void storage_refresh(Lowering *l, Storage storage);

/* A new slot with a block for an array of this shape. */
Storage storage_allocate(Lowering *l, const char *hint, Prim prim, Terms shape);
void storage_release(Lowering *l, Storage storage);

/* The size of an array, which is 0 if an extent is negative, and negative if it overflows. */
Term term_bytes(int element_bytes, Terms shape);

/* A call into the runtime, or to a host function, that may fail. */
void lower_try(Lowering *l, Term call);

/* ---- view.c ---- */

ArrayView lower_view(const Lowering *l, Operand array);
ArrayView view_dense(Prim prim, Storage region, Term offset, Terms shape);
ArrayView view_at(ArrayView view, Terms indices);
Term view_stride(ArrayView view, int dimension);
ArrayView view_slice(const Lowering *l, ArrayView view, Slice slice);

/* An element's position in its region's memory, and the element itself in its stored form. */
Term view_position(ArrayView place);
Term view_element(ArrayView place);

Term view_load(Lowering *l, ArrayView place);
void view_store(Lowering *l, ArrayView place, Term value);
void view_copy(Lowering *l, ArrayView to, ArrayView from);

/* The elements at one index of some one-dimensional arrays. */
ArrayViews views_at(ArrayViews views, Term index);
Terms views_load(Lowering *l, ArrayViews views, Term index);
void views_store(Lowering *l, ArrayViews views, Term index, Terms values);

/* A dense array in a new block, unless it is of unit. */
ArrayView view_allocate(Lowering *l, const char *hint, Prim prim, Terms shape);

/* Releases the blocks that they lie in. */
void views_release(Lowering *l, ArrayViews views);

/* Stores a number, or copies an array. */
void view_assign(Lowering *l, ArrayView to, Operand value);

/* Whether the indices lie within the view's outer dimensions. */
Term view_contains(ArrayView view, Terms indices);

/* The hooks of a machine that has pointers, and runs loops itself. */
Term direct_load(Lowering *l, ArrayView place);
void direct_store(Lowering *l, ArrayView place, Term value);
Points *direct_open_points(Lowering *l, Terms shape);

/* Whether one array has been made right where it belongs in another. */
bool is_made_within(Operand part, Operand whole);

/* Fills the array that a statement of a fresh nature makes. */
void lower_fresh(Lowering *l, const Stm *stm);

/* ---- statement.c ---- */

/* The number by which the runtime knows it. */
Term lower_param(Lowering *l, TuningParam param);

/* The `apply` hook of a machine that knows no better. */
Term lower_apply(Lowering *l, const Stm *stm);
void lower_stms(Lowering *l, Stms stms);

/* Also releases each of the body's blocks after its last use. */
void lower_body_into(Lowering *l, const Body *body, Storages targets);

/* Whether the leading dimensions of a box hold everything from `first` up to `end`. */
Term box_holds(Terms lower, Terms upper, Terms first, Terms end);

/* The operator, over numbers. */
Terms lower_operator(Lowering *l, Lambda op, Terms left, Terms right);

/* Without regard to other threads. */
void lower_combination(Lowering *l, Combination combination);

/* Combines the values into the arrays at these indices, unless those are out of bounds. Without an
 * operator it stores them. */
void lower_combination_at(Lowering *l, Lambda op, ArrayViews arrays, Terms indices,
                          Operands values);

/* HINT_UNROLLED if a CPU's loop of `size` statements is short and small, and otherwise the given
 * hint. */
LoopHint hint_for_loop(const Lowering *l, Term end, int size, LoopHint otherwise);

/* ---- nest.c ---- */

/* Variables that hold these values; and the neutral elements of all the nest's folds. */
Terms lower_running(Lowering *l, Terms values);
Terms lower_neutral(Lowering *l, const Nest *nest);

/* Whether a bin of a sub-histogram still has the bits that it started with. It is not merged then,
 * since the real bin may hold anything, and in sequence no operator would see that. */
Term term_untouched(Terms values, Terms initial);

/* running = op(running, values), for all the folds at once. */
void lower_fold_step(Lowering *l, const Nest *nest, Terms running, Terms values);

/* Where the values of a fold go: to its destinations, unless they are staged elsewhere first. */
typedef struct {
    ArrayViews bins;
    Term is_staged; /* null if they never are */
    ArrayViews staged;
} Histogram;

typedef VEC(Histogram) Histograms;

/* One for each fold, at the segment that the counters name. */
Histograms lower_histograms(Lowering *l, const Nest *nest);

/* What a nest works on, at one of its points. */
struct FoldState {
    Terms running;
    Histograms histograms;
    bool only_folds; /* feed the folds, and do no more */
    ArrayViews
        outputs; /* if there are any, the places for the mapped values instead of their arrays */
    /* If there are any, a scan feeds these too, just as a reduction would. It need not do so
     * unless `is_totalled`. */
    Terms totals;
    Term is_totalled;
};

/* Gives the folds what the body of a nest without a step has given. */
void lower_feed(Lowering *l, const Nest *nest, Terms fed, FoldState state);

/* The places of the mapped values, at the point that the counters name. */
ArrayViews lower_outputs(const Lowering *l, const Stm *stm);

/* One point, whose counters are bound; and the part of that which follows its body, given the
 * storage of the body's results. */
void lower_point(Lowering *l, const Stm *stm, FoldState state);
void lower_point_end(Lowering *l, const Stm *stm, Storages results, FoldState state);

/* The same statement with another body in its nest. */
const Stm *stm_with_body(const Stm *stm, const Body *body);

/* ---- run.c ---- */

/* A nest as it is within its interior (ir/interior.h), and as it is elsewhere. */
struct Interior {
    const Stm *stm, *edge; /* null if it has none */
    Terms lower, upper;
};

Interior lower_interior(Lowering *l, const Stm *stm);

/* The points from `first` up to `end` along the last counter, in order. The others are bound. */
void lower_run(Lowering *l, const Stm *stm, Interior interior, Term first, Term end,
               FoldState state);

/* The variables for the totals of a nest's folds. */
Vars stm_totals(const Stm *stm);

/* The whole nest, in order. */
void lower_serial(Lowering *l, const Stm *stm);

/* ---- routine.c ---- */

/* Opens a guard whose failure, like its success, leads to the release of every slot. */
void routine_open(Lowering *l, Routine *routine);
void routine_close(Lowering *l, Routine *routine);

/* Takes a finished routine of the host's, and cuts it up if it is large. */
void generator_add(CodeGenerator *generator, Routine *routine);

/* A function's routine, once its name is set. Its `l` has a generator and a machine. */
void lower_function(Lowering *l, const Function *function, Routine *routine);

/* The constants, and every entry point in order. */
void lower_program(CodeGenerator *generator);

/* The hooks of a machine that is a host. */
void host_report(Lowering *l, int failure, Terms values);
void host_call(Lowering *l, const Function *callee, Terms arguments);
