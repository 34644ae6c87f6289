/* Kernel extraction: from `soacs` to `kernels`. The parts of the pass share what is declared here.
 *
 * For a CPU, each outermost nest is a kernel. For a GPU, maps are distributed over the parallelism
 * inside them, one level at a time, until there is enough to fill the device. */
#pragma once

#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/query.h"

typedef struct {
    Copier copier;
    bool in_thread;             /* statements are being copied into a kernel */
    const Lore *source;         /* aliases(soacs) */
    VarSet params;              /* of all the functions */
    StringMap versions;         /* for each function, how many of its maps have several */
    StringMap thread_functions; /* those that a GPU's threads can call */
} Extractor;

/* ---- normalise.c ---- */

/* The functions that use no array or constant, and neither recurse nor trace. */
StringMap program_thread_functions(const Program *program);

/* Inside nests, inlines calls to other functions than those, and turns whatever fills an array
 * into maps. The result is in the lore aliases(soacs). */
const Program *program_normalise_nests(const Program *program, const StringMap *thread_functions);

/* ---- thread.c ---- */

/* What a GPU's thread needs to run some code, from the least to the most. */
typedef enum {
    NEEDS_NOTHING,
    NEEDS_HEAP, /* the host cannot work out the size of some array that it makes */
    NEEDS_HOST, /* it recurses or traces, which no thread can */
} ThreadNeed;

/* `varying` holds the free variables that the host does not know. */
ThreadNeed stms_need(const Extractor *extractor, const IdMap *varying, Stms stms);

/* Whether a thread at each of a nest's points, whose counters are among the varying, needs nothing.
 */
bool nest_fits_threads(const Extractor *extractor, const IdMap *varying, const Nest *nest);

/* Whether the nest's folds can be those of a kernel. */
bool folds_fit_kernel(const Extractor *extractor, const IdMap *varying, const Nest *nest);

/* Whether the statement holds a nest that is worth a thread for each point. */
bool stm_is_parallel(const Stm *stm);

/* Emits a sequential loop over arrays as a kernel of one thread, if it can be one. That spares the
 * host a wait for the device at each element. */
bool extract_as_one_thread(Extractor *extractor, const Stm *stm);

/* ---- distribute.c ---- */

/* Emits the kernels for a nest on the host, whose folds fit a kernel. */
void extract_by_distribution(Extractor *extractor, const Stm *stm);
