/* Fusion: nests are joined, so that the arrays between them are never stored.
 *
 *     let ys = map i < n { f xs[i] }      =>  let s = reduce (+) j < n { f xs[j] }
 *     let s = reduce (+) j < n { ys[j] }
 *
 * This file alternates the two ways to do so, pull.c and merge.c, with the simplifier. */
#include "ir/tables/wise.h"
#include "passes/fusion/fusion.h"
#include "passes/pass.h"
#include "passes/simplify/simplify.h"
#include "support/remarks.h"

/* About one turn is needed for each level of nesting. */
enum { MOST_TURNS = 16 };

static const Program *step(const Program *(*fuse)(const Program *), const Program *program)
{
    const Program *fused = fuse(program);
    return fused == program ? program : program_simplify(fused, (SimplifyOptions){0});
}

static const Program *fuse(const Program *program)
{
    if (!lore_carries(program->lore, &table_wise))
        program = program_simplify(program, (SimplifyOptions){0});
    const Program *before = NULL;
    for (int turn = 0; program != before && turn < MOST_TURNS; turn++) {
        before = program;
        program = step(program_merge, step(program_pull, program));
    }
    if (remarks_wanted)
        remark_unfused(program);
    return program;
}

const Pass pass_fuse = {"fuse", "soacs", NULL, fuse};
