/* Index-set splitting: the interior of a nest runs apart from its edges. A clamp, a wrap-around or
 * a comparison of `counter + shift` has one outcome at nearly every point.
 *
 *     map for (i < n)                       map for (i < n)
 *         let j = max(add(i, -1), 0)            branch interior [i] from [1] to [n]
 *         a[j] + a[i]                   =>      case true: a[add(i, -1)] + a[i]
 *                                               case _:    a[max(add(i, -1), 0)] + a[i]
 *
 * Each outcome that is assumed narrows the interior to a box where it is certain. So does the
 * assumption that an index which is kept in 32 bits does not wrap. Back ends run that box and its
 * edges as separate loops. */
#include "ir/interior.h"
#include "ir/query.h"
#include "ir/tables/access.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_SPLIT_INDEX_SET, "split-index-set");

typedef struct {
    Copier copier;
    Builder *before; /* for the bounds, ahead of the nest */
    Vars space;
    bool may_slide; /* a reduction over a window is left whole, for the maps around it to widen */
    const Accesses *accesses;
    VarSet outside;
    VarSet exact;          /* what equals its affine form in the interior, but for wrapping */
    bool has_edges;        /* along the last counter */
    Operands lower, upper; /* there, lower <= counter < upper; unit if there is no bound */
} Splitter;

/* A counter of the nest, plus a sum of what is known ahead of it. */
typedef struct {
    int dimension;
    Sum shift;
} CounterPlus;

static bool is_invariant(const Splitter *s, Operand operand)
{
    return !operand.var || var_set_has(&s->outside, operand.var);
}

static bool find_shifted(const Splitter *s, Operand operand, CounterPlus *x)
{
    EACH_INDEX (i, var_set_has(&s->exact, operand.var) ? s->space : (Vars){0}) {
        x->dimension = i;
        if (affine_follows(operand_affine(s->accesses, operand), s->space.at[i], &s->outside,
                           &x->shift))
            return s->may_slide || x->shift.terms.count == 0;
    }
    return false;
}

static Operand emit_clamped(Builder *b, Operand value, int64_t furthest)
{
    value = emit_binary(b, SCALAR_MIN, value, operand_size(furthest));
    return emit_binary(b, SCALAR_MAX, value, operand_size(-furthest));
}

static void bound_counter(Splitter *s, int dimension, bool below, Operand limit)
{
    Operand *bound = &(below ? s->upper : s->lower).at[dimension];
    *bound = operand_prim(*bound) == PRIM_UNIT
                 ? limit
                 : emit_binary(s->before, below ? SCALAR_MIN : SCALAR_MAX, *bound, limit);
}

/* Narrows the interior to where x < limit + slack, or else to where x >= limit + slack. If the
 * shift is so large that x might overflow, no interior is left. */
static void assume_side(Splitter *s, CounterPlus x, bool below, Operand limit, int slack)
{
    Builder *b = s->before;
    Operand shift = emit_sum(b, &s->copier, x.shift);
    Operand is_safe = emit_binary(b, SCALAR_EQ, shift, emit_clamped(b, shift, (int64_t)1 << 60));
    limit = emit_clamped(b, emit_convert(b, CONVERT_SIGNED, PRIM_I64, limit), (int64_t)1 << 62);
    limit =
        emit_binary(b, SCALAR_ADD, limit, emit_binary(b, SCALAR_SUB, operand_size(slack), shift));
    bound_counter(s, x.dimension, below,
                  emit_select(b, is_safe, limit, operand_size(below ? 0 : INT64_MAX)));
}

static void assume_no_wrap(Splitter *s, CounterPlus x, int64_t least)
{
    assume_side(s, x, false, operand_size(least), 0);
    assume_side(s, x, true, operand_size(INT32_MAX), 1);
}

/* Most points are taken to lie above a small constant, and below anything else. */
static bool assume_comparison(Splitter *s, ScalarOp op, CounterPlus x, bool on_left, Operand other)
{
    enum { SMALL = 8 };
    bool below = other.var || other.constant.integer > SMALL;
    bool holds_at_equality = op != SCALAR_LT, holds = op != SCALAR_EQ && below == on_left;
    bool includes = holds == holds_at_equality;
    assume_side(s, x, below, other, below == includes);
    return holds;
}

/* With no shift, or one of the modulus itself, most points may well lie beyond the modulus. */
static bool seldom_wraps(CounterPlus x, Operand modulus)
{
    EACH (term, x.shift.terms)
        if (term.var == modulus.var)
            return false;
    return x.shift.terms.count > 0 || x.shift.constant != 0;
}

/* What the statement gives in the interior; or false if it says nothing of edges. */
static bool assume_outcome(Splitter *s, const Stm *stm, Operand *outcome)
{
    ScalarOp op = stm->exp.apply.op;
    const Operand *arguments = stm->exp.apply.arguments.at;
    CounterPlus x;
    bool on_left = is_invariant(s, arguments[1]);
    Operand other = arguments[on_left];
    if (!is_invariant(s, other) || !find_shifted(s, arguments[!on_left], &x))
        return false;
    *outcome = copy_operand(&s->copier, arguments[!on_left]);
    if (op == SCALAR_LT || op == SCALAR_LE || op == SCALAR_EQ) {
        *outcome = operand_bool(assume_comparison(s, op, x, on_left, other));
    } else if (op == SCALAR_MIN || op == SCALAR_MAX) {
        assume_side(s, x, op == SCALAR_MIN, other, op == SCALAR_MIN);
    } else if ((op == SCALAR_MOD || op == SCALAR_UMOD) && on_left && seldom_wraps(x, other)) {
        assume_side(s, x, false, operand_size(0), 0);
        assume_side(s, x, true, other, 0);
    } else {
        if (op == SCALAR_ADD || op == SCALAR_SUB)
            var_set_add_all(&s->exact, stm->pattern);
        return false;
    }
    if (operand_prim(other) == PRIM_I32)
        assume_no_wrap(s, x, INT32_MIN);
    if (operand_prim(*outcome) != PRIM_BOOL)
        var_set_add_all(&s->exact, stm->pattern);
    s->has_edges |= x.dimension == s->space.count - 1;
    return true;
}

/* Likewise for a conversion. An i32 that does not wrap is made wide again from the counter. */
static bool assume_converted(Splitter *s, const Stm *stm, Operand *outcome)
{
    Convert convert = stm->exp.convert;
    Builder *b = s->copier.builder;
    CounterPlus x;
    if ((convert.to != PRIM_I32 && convert.to != PRIM_I64) || !find_shifted(s, convert.value, &x))
        return false;
    var_set_add_all(&s->exact, stm->pattern);
    if (convert.to == PRIM_I32 || operand_prim(convert.value) == PRIM_I64)
        return false;
    assume_no_wrap(s, x, convert.how == CONVERT_SIGNED ? INT32_MIN : 0);
    *outcome = emit_binary(b, SCALAR_ADD, operand_of(s->space.at[x.dimension]),
                           emit_sum(b, &s->copier, x.shift));
    return true;
}

static void copy_inside(Copier *c, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    Operand outcome;
    bool is_binary = exp->kind == EXP_APPLY && exp->apply.arguments.count == 2;
    if ((is_binary && assume_outcome((Splitter *)c, stm, &outcome)) ||
        (exp->kind == EXP_CONVERT && assume_converted((Splitter *)c, stm, &outcome)))
        copy_stm_as(c, stm, (Exp){EXP_USE, .use = {outcome}});
    else
        copy_stm(c, stm);
}

static bool is_more_than_scalar(const Stm *stm, void *unused)
{
    (void)unused;
    ExpKind kind = stm->exp.kind;
    return kind == EXP_OP || kind == EXP_LOOP || exp_has(&stm->exp, NATURE_FRESH | NATURE_IN_PLACE);
}

static bool may_be_split(const Exp *exp)
{
    enum { MOST_STMS = 400, SHORTEST = 16 };
    const Nest *nest = exp_nest(exp);
    if (!nest || (exp->op.info != &op_screma && exp->op.info != &op_segmap))
        return false;
    Operand width = LAST(nest->space)->limit;
    EACH (result, nest->body->results)
        if (operand_type(result).kind != KIND_NUMBER)
            return false;
    return (width.var || width.constant.integer >= SHORTEST) &&
           !body_contains(nest->body, is_more_than_scalar, NULL) &&
           body_size(nest->body) <= MOST_STMS;
}

/* The bounds are brought within the nest's own. */
static InteriorBox emit_box(Builder *b, const Splitter *s)
{
    InteriorBox box = {operands_of(s->space), operand_size(1)};
    EACH_INDEX (i, s->space) {
        Operand lower = s->lower.at[i], upper = s->upper.at[i], zero = operand_size(0);
        Operand limit = emit_binary(b, SCALAR_MAX, s->space.at[i]->limit, zero);
        lower = operand_prim(lower) == PRIM_UNIT ? zero : emit_binary(b, SCALAR_MAX, lower, zero);
        upper = operand_prim(upper) == PRIM_UNIT ? limit : emit_binary(b, SCALAR_MAX, upper, zero);
        PUSH(box.lower, operand_is(lower, 0) ? lower : emit_binary(b, SCALAR_MIN, lower, limit));
        PUSH(box.upper, emit_binary(b, SCALAR_MIN, upper, limit));
    }
    return box;
}

/* The nest has been copied already, so what is free in it stands for itself. */
static void split_nest(Builder *b, const Stm *stm, Nest *nest)
{
    Builder before = {b->lore, .location = stm->location};
    Splitter s = {.before = &before,
                  .space = nest->space,
                  .may_slide = nest_is_map(nest) || nest->after.body,
                  .accesses = body_accesses(nest->body, nest->space),
                  .lower = ZEROED(Operands, nest->space.count),
                  .upper = ZEROED(Operands, nest->space.count)};
    copier_init(&s.copier, b);
    s.copier.statement = copy_inside;
    var_set_add_all(&s.outside, lambda_free_vars((Lambda){nest->space, nest->body}));
    var_set_add_all(&s.exact, nest->space);
    const Body *interior = copy_body(&s.copier, nest->body);
    if (!s.has_edges || !rule_try(RULE_SPLIT_INDEX_SET, stm))
        return;
    remark(stm->location, "edges", "the interior runs apart from the edges, without their tests");
    APPEND(b->stms, before.stms);
    InteriorBox box = emit_box(b, &s);
    Stms outer = body_open(b);
    Operand inside = emit_value(b, exp_op(&op_interior, &box));
    Operands results = emit_shortcut(b, inside, interior, nest->body);
    nest->body = body_close(b, outer, results);
}

static void split_stm(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    if (may_be_split(&exp))
        split_nest(c->builder, stm, (Nest *)exp_nest(&exp));
    copy_stm_as(c, stm, exp);
}

static const Program *split_edges(const Program *program)
{
    if (!program_contains(program, stm_is_nest, NULL))
        return program;
    Copier *copier = copier_new(&(Builder){.lore = lore_without_derived(program->lore)});
    copier->statement = split_stm;
    return copy_program(copier, program);
}

const Pass pass_split_edges = {"split-edges", NULL, NULL, split_edges};
