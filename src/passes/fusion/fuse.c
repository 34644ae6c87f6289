/* Fusion: nests are joined, so that the arrays between them are never stored.
 *
 *     let ys = map i < n { f xs[i] }      =>  let s = reduce (+) j < n { f xs[j] }
 *     let s = reduce (+) j < n { ys[j] }
 *
 * This file alternates the two ways to do so, pull.c and merge.c, with the simplifier, to which
 * filters.c and concats.c add rules. */
#include "ir/tables/wise.h"
#include "passes/fusion/fusion.h"
#include "passes/pass.h"
#include "passes/simplify/simplify.h"
#include "support/ambient.h"
#include "support/remarks.h"

/* About one turn is needed for each level of nesting. */
enum { MOST_TURNS = 16 };

static const Program *step(const Program *(*fuse)(const Program *), const Program *program,
                           SimplifyOptions options)
{
    const Program *fused = fuse(program);
    return fused == program ? program : program_simplify(fused, options);
}

static const Program *fuse_fully(const Program *program, SimplifyOptions options)
{
    const Program *before = NULL;
    for (int turn = 0; program != before && turn < MOST_TURNS; turn++) {
        before = program;
        program = step(program_merge, step(program_pull, program, options), options);
    }
    return program;
}

static bool is_concat(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_CONCAT;
}

static bool may_filter(const Stm *stm, void *unused)
{
    (void)unused;
    const Nest *nest = exp_nest(&stm->exp);
    return nest && nest->after.body && nest->accumulators.count > 0;
}

/* A fold is split at a concatenation once it has taken in its maps. Whatever else reads one does so
 * through a branch, after that. */
static const Program *fuse(const Program *program)
{
    SimplifyOptions options = {LIST(RuleSets, &filter_rules)};
    if (!lore_carries(program->lore, &table_wise) || program_contains(program, may_filter, NULL))
        program = program_simplify(program, options);
    program = fuse_fully(program, options);
    EACH (rules, LIST(RuleSets, &concat_rules, &late_concat_rules)) {
        PUSH(options.extra, rules);
        if (program_contains(program, is_concat, NULL))
            program = fuse_fully(program_simplify(program, options), options);
    }
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        const Program *shared = step(program_share_folds, program, options);
        if (shared == program)
            break;
        program = fuse_fully(shared, options);
    }
    const Program *totalled = step(program_total_ahead, program, options);
    if (totalled != program)
        program = fuse_fully(totalled, options);
    if (ambient->remarks_wanted)
        remark_unfused(program);
    return program;
}

const Pass pass_fuse = {"fuse", "soacs", NULL, fuse};
