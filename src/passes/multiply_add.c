/* Decides which products are added without being rounded first. Fusion may compute a value twice,
 * and both copies must come out the same, so this is decided before it, and written in the IR. No C
 * compiler is left any say.
 *
 * `form-multiply-adds` acts only under #[fast_math], on a product that has one use:
 *
 *     let p = mul a b                 =>      let s = mad a b c
 *     let s = add p c
 *
 * `find-summands` acts anywhere, on a product that nothing reads but a sum, which may be reordered
 * anyway. It follows arrays and their views, since the map and the reduction are not yet one nest:
 *
 *     let ps = map i { mul xs[i] ys[i] }      =>      let ps = map i { summand xs[i] ys[i] }
 *     let s = reduce add j { ps[j] }
 *
 * Whatever applies that sum's operator to a summand may then use `mad`. */
#include "ir/nest.h"
#include "ir/query.h"
#include "ir/target.h"
#include "passes/pass.h"

static bool is_real_product(const Exp *exp)
{
    return exp && exp->kind == EXP_APPLY && exp->apply.op == SCALAR_MUL &&
           prim_is_float(operand_prim(exp->apply.arguments.at[0]));
}

/* ---- Multiply-adds ---- */

typedef struct {
    Copier copier; /* first counts uses, as a reading visitor, and then rebuilds the program */
    VarSet used, shared;
} Former;

static void count_use(Visitor *v, Operand *operand)
{
    Former *f = (Former *)v;
    if (is_real_product(operand_definition(*operand, EXP_APPLY)) &&
        !var_set_add(&f->used, operand->var))
        var_set_add(&f->shared, operand->var);
}

static void count_uses(Visitor *v, const Body **body)
{
    visit_body_contents(v, *body);
}

static bool may_fuse(const Former *f, Operand term)
{
    return is_real_product(operand_definition(term, EXP_APPLY)) &&
           stm_is_fast_math(term.var->definition, NULL) && !var_set_has(&f->shared, term.var);
}

/* a b + c, a b - c, c + a b or c - a b, where the product is the argument at `position`. */
static Operand emit_multiply_add(Copier *c, const Stm *sum, int position)
{
    const Operand *terms = sum->exp.apply.arguments.at;
    const Stm *product = terms[position].var->definition;
    Operands x =
        copy_operands(c, CONCAT(product->exp.apply.arguments, LIST(Operands, terms[!position])));
    int negated = position == 0 ? 2 : 0;
    if (sum->exp.apply.op == SCALAR_SUB)
        x.at[negated] = emit_unary(c->builder, SCALAR_NEG, x.at[negated]);
    Operands certificates = copy_operands(c, CONCAT(product->certificates, sum->certificates));
    return emit_certified(c->builder, certificates, (Exp){EXP_APPLY, .apply = {SCALAR_MAD, x}})
        .at[0];
}

/* The attribute would then only keep equal statements apart. On a product it still lets tensor
 * cores truncate the factors. */
static void form_multiply_add(Copier *c, const Stm *stm)
{
    const Apply *apply = &stm->exp.apply;
    bool is_sum =
        stm->exp.kind == EXP_APPLY && (apply->op == SCALAR_ADD || apply->op == SCALAR_SUB);
    Stm strict = *stm;
    if (!is_real_product(&stm->exp) || !target_can(CAN_MULTIPLY_MATRICES))
        c->builder->attributes = strict.attributes &= ~ATTRIBUTE_FAST_MATH;
    for (int i = 0; is_sum && stm_is_fast_math(stm, NULL) && i < 2; i++)
        if (may_fuse((Former *)c, apply->arguments.at[i]))
            return copier_map_all(c, stm->pattern, LIST(Operands, emit_multiply_add(c, stm, i)));
    copy_stm(c, &strict);
}

static const Program *form_multiply_adds(const Program *program)
{
    if (!program_contains(program, stm_is_fast_math, NULL))
        return program;
    Former f = {{{VISIT_READ, count_use, NULL, count_uses}}};
    visit_body_contents(&f.copier.visitor, program->constants);
    EACH (function, program->functions)
        visit_body_contents(&f.copier.visitor, function->body);
    copier_init(&f.copier, NEW(Builder, program->lore));
    f.copier.statement = form_multiply_add;
    return copy_program(&f.copier, program);
}

const Pass pass_form_multiply_adds = {"form-multiply-adds", "soacs", NULL, form_multiply_adds};

/* ---- Summands ---- */

typedef struct {
    Copier copier;  /* first goes backwards, as a reading visitor, and then rebuilds the program */
    VarSet read;    /* by more than sums, directly or through an array */
    const Stm *stm; /* whose parts are being visited */
} SummandFinder;

static void note_read(Visitor *v, Operand *operand)
{
    if (operand->var && prim_is_float(operand->var->type.prim))
        var_set_add(&((SummandFinder *)v)->read, operand->var);
}

/* For each result of a nest's body, whether it goes only to sums. */
static Bools summed_results(const SummandFinder *f, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Bools summed = {0};
    EACH (fold, nest->folds)
        EACH_INDEX (i, fold.neutral)
            PUSH(summed, operator_adds(fold.op, i));
    EACH (var, DROP(stm->pattern, summed.count))
        PUSH(summed, !var_set_has(&f->read, var));
    return summed;
}

static void find_reads(Visitor *v, const Body **body)
{
    SummandFinder *f = (SummandFinder *)v;
    const Stm *outer = f->stm;
    const Nest *nest = outer ? exp_nest(&outer->exp) : NULL;
    bool is_point = nest && *body == nest->body && !nest->after.body && !nest_is_histogram(nest);
    Bools summed = is_point ? summed_results(f, outer) : (Bools){0};
    EACH_INDEX (i, (*body)->results)
        if (!is_point || !summed.at[i])
            note_read(v, &(*body)->results.at[i]);
    for (int i = (*body)->stms.count - 1; i >= 0; i--) {
        f->stm = (*body)->stms.at[i];
        bool is_view =
            exp_has(&f->stm->exp, NATURE_VIEW) && !exp_has(&f->stm->exp, NATURE_DISTINCT);
        if (!is_view || var_set_has(&f->read, f->stm->pattern.at[0]))
            visit_exp(v, (Exp *)&f->stm->exp);
    }
    f->stm = outer;
}

static bool is_summand(const Stm *stm, void *finder)
{
    return is_real_product(&stm->exp) &&
           !var_set_has(&((SummandFinder *)finder)->read, stm->pattern.at[0]);
}

static void mark_summand(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    if (is_summand(stm, c))
        exp.apply.op = SCALAR_SUMMAND;
    copy_stm_as(c, stm, exp);
}

static const Program *find_summands(const Program *program)
{
    SummandFinder f = {{{VISIT_READ, note_read, NULL, find_reads}}};
    EACH (function, program->functions)
        find_reads(&f.copier.visitor, (const Body **)&function->body);
    find_reads(&f.copier.visitor, (const Body **)&program->constants);
    if (!program_contains(program, is_summand, &f))
        return program;
    copier_init(&f.copier, NEW(Builder, program->lore));
    f.copier.statement = mark_summand;
    return copy_program(&f.copier, program);
}

const Pass pass_find_summands = {"find-summands", "soacs", NULL, find_summands};
