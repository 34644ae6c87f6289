/* The compiler, with a fault in one pass for its own tools to find. PLANT names the fault. The
 * linker sends the compiler's calls of each __wrap_ function here. */
#include "ir/copy.h"
#include "ir/tables/memory.h"
#include "passes/ad/sites.h"
#include "passes/kernels/level.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/schedule.h"
#include "passes/simplify/simplify.h"

#include <signal.h>
#include <stdlib.h>

/* ---- Wrong rules ---- */

/* x / 2 => x >> 1, which is wrong for the division that rounds towards zero */
static bool halve_by_shift(Rewrite *rw, const Exp *exp)
{
    const Operand *x = exp->apply.arguments.at;
    return exp->apply.op == SCALAR_QUOT && operand_is(x[1], 2) &&
           rewrite_to_operand(rw, emit_binary(rw->builder, SCALAR_ASHR, x[0],
                                              operand_integer(operand_prim(x[0]), 1)));
}

/* popc(x) => true, which has the wrong type */
static bool mistype(Rewrite *rw, const Exp *exp)
{
    return exp->apply.op == SCALAR_POPC && rewrite_to_operand(rw, operand_bool(true));
}

/* x >> c => x, which may keep a loop from ending */
static bool stall(Rewrite *rw, const Exp *exp)
{
    return exp->apply.op == SCALAR_LSHR && rewrite_to_operand(rw, exp->apply.arguments.at[0]);
}

static bool crash(Rewrite *rw, const Exp *exp)
{
    (void)rw;
    return exp->apply.op == SCALAR_CLZ && raise(SIGSEGV);
}

static const Program *simplify_wrongly(const Program *program)
{
    static const Rule RULES[] = {
        {"halve-by-shift", EXP_APPLY, halve_by_shift},
        {"mistype", EXP_APPLY, mistype},
        {"stall", EXP_APPLY, stall},
        {"crash", EXP_APPLY, crash},
        {0},
    };
    static const RuleSet WRONG = {RULES};
    return program_simplify(program, (SimplifyOptions){LIST(RuleSets, &WRONG)});
}

/* ---- Wrong memory annotations ---- */

/* Says that every array is row-major, a transpose too. */
static void copy_with_wrong_strides(Copier *c, const Stm *stm)
{
    copy_stm(c, stm);
    Var *view = LAST(c->builder->stms)->pattern.at[0];
    const Lmad *lmad = operand_lmad(operand_of(view));
    if (lmad)
        var_place(view, (Lmad){lmad->region, lmad->offset});
}

/* Says that a transpose lies in a region of its own. */
static void copy_with_wrong_region(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    if (stm->exp.kind != EXP_PERMUTE)
        return copy_stm(c, stm);
    Type type = copy_type(c, stm->pattern.at[0]->type);
    Operand other = emit_value(b, exp_op(&op_alloc, &(Alloc){SPACE_GLOBAL, type.prim, type.shape}));
    copy_stm(c, stm);
    var_place(LAST(b->stms)->pattern.at[0], (Lmad){other, operand_size(0)});
}

static const Program *double_buffer_wrongly(const Program *program)
{
    program = pass_double_buffer.run(program);
    Copier *copier = copier_new(NEW(Builder, program->lore));
    bool strides = string_equal(getenv("PLANT"), "strides");
    copier->statement = strides ? copy_with_wrong_strides : copy_with_wrong_region;
    return copy_program(copier, program);
}

/* ---- Wrong extraction and differentiation ---- */

Operands __real_level_emit_nest(Level level, const Nest *nest);
void __real_emit_gathered(Builder *b, AccumulationSites sites, Vars roots, Operands arrays,
                          const VarSet *blank);
Operands __real_emit_vjp(Differentiator *d, const Derivative *derivative, Bools read);

static bool is_planted(const char *fault)
{
    return string_equal(getenv("PLANT"), fault);
}

/* A kernel's fold starts from 1. */
Operands __wrap_level_emit_nest(Level level, const Nest *nest)
{
    Nest wrong = *nest;
    wrong.folds = CLONE(nest->folds);
    if (is_planted("kernel"))
        EACH_SLOT (fold, wrong.folds)
            fold->neutral = LIST(Operands, operand_integer(operand_prim(fold->neutral.at[0]), 1));
    return __real_level_emit_nest(level, &wrong);
}

/* The terms that were taken out of a nest are lost. */
void __wrap_emit_gathered(Builder *b, AccumulationSites sites, Vars roots, Operands arrays,
                          const VarSet *blank)
{
    if (!is_planted("gather"))
        __real_emit_gathered(b, sites, roots, arrays, blank);
}

/* The point is taken for the seed, but not by the evaluator, which has no fuel. */
Operands __wrap_emit_vjp(Differentiator *d, const Derivative *derivative, Bools read)
{
    Derivative wrong = *derivative;
    if (is_planted("seed") && rule_control.fuel > 0)
        wrong.seed = wrong.point;
    return __real_emit_vjp(d, &wrong, read);
}

/* ---- Wrong staging ---- */

Step __real_step_stage(const char *axis, Strings dimensions, Strings made);

/* Every row of the panel is a copy of the first. */
static void copy_first_row(Copier *c, const Stm *stm)
{
    Axis rows;
    if (!stm_is_axis(stm, &rows) || !string_ends_with(rows.counter->name ?: "", "_staged"))
        return copy_stm(c, stm);
    OpenAxis map = map_open(c->builder, rows.counter->name, copy_operand(c, rows.counter->limit),
                            (Operands){0});
    c->statement = copy_stm;
    Operands row = copy_point(c, rows, operand_size(0), (Operands){0});
    copier_map_all(c, stm->pattern, axis_close(c->builder, map, row));
}

static const char *stage_wrongly(Site *site)
{
    Builder *b = site->builder;
    const char *refusal = __real_step_stage("", (Strings){0}, (Strings){0}).rewrite(site);
    Body right = {body_open(b), site->results};
    Copier *copier = copier_new(b);
    copier->statement = copy_first_row;
    site->results = copy_inline(copier, &right);
    return refusal;
}

Step __wrap_step_stage(const char *axis, Strings dimensions, Strings made)
{
    Step step = __real_step_stage(axis, dimensions, made);
    step.rewrite = is_planted("stage") ? stage_wrongly : step.rewrite;
    return step;
}

/* ---- Wrong narrowing ---- */

static void copy_narrowing_products(Copier *c, const Stm *stm)
{
    Stm marked = *stm;
    if (stm->exp.kind == EXP_APPLY && stm->exp.apply.op == SCALAR_MUL &&
        rule_try("narrow-index", stm))
        marked.attributes |= ATTRIBUTE_NARROW;
    copy_stm(c, &marked);
}

static const Program *narrow_wrongly(const Program *program)
{
    Copier *copier = copier_new(NEW(Builder, program->lore));
    copier->statement = copy_narrowing_products;
    return copy_program(copier, program);
}

/* ---- Planting ---- */

const Program *__real_pipeline_run(Pipeline pipeline, const Program *program, PassOptions options);

static const Program *give_up(const Program *program)
{
    (void)program;
    internal_error("the program makes no sense");
}

static Pipeline replacing(Pipeline pipeline, const Pass *sound,
                          const Program *(*run)(const Program *))
{
    Pass *faulty = duplicate(sound, sizeof *sound);
    faulty->run = run;
    pipeline = CLONE(pipeline);
    EACH_SLOT (pass, pipeline)
        *pass = *pass == sound ? faulty : *pass;
    return pipeline;
}

const Program *__wrap_pipeline_run(Pipeline pipeline, const Program *program, PassOptions options)
{
    const char *fault = getenv("PLANT");
    if (!fault)
        fatal_error("set PLANT to one of the faults in " __FILE__);
    if (string_starts_with(fault, "rules"))
        pipeline = replacing(pipeline, &pass_simplify, simplify_wrongly);
    else if (is_planted("strides") || is_planted("region"))
        pipeline = replacing(pipeline, &pass_double_buffer, double_buffer_wrongly);
    else if (is_planted("narrow"))
        pipeline = replacing(pipeline, &pass_narrow, narrow_wrongly);
    if (string_ends_with(fault, "fusion"))
        pipeline = replacing(pipeline, &pass_fuse, give_up);
    return __real_pipeline_run(pipeline, program, options);
}
