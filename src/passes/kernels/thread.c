/* What one thread of a GPU can do, and what it should. It cannot recurse or trace. Unless the host
 * can compute, or bound, the size of every array that it makes, it needs a heap.
 *
 * A sequential loop over the elements of arrays would make the host wait for the device at each
 * one. If a thread can run it, and it moves no large array, it becomes a kernel of one point:
 *
 *     loop a for i < n { a with [i + 1] = f a[i] }  =>  segmap _ < 1 { loop a for i < n { ... } }
 */
#include "ir/origin.h"
#include "ir/query.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/extract.h"
#include "passes/kernels/forms.h"
#include "passes/memory/place.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_ONE_THREAD, "loop-in-one-thread");

/* ---- What it can do ---- */

typedef struct {
    Visitor visitor;
    const Extractor *extractor;
    const IdMap *varying;
    VarSet bound, computable; /* by the thread; of those, by the host too */
    ThreadNeed need;
} Fitting;

static bool host_knows(const Fitting *f, Operands values)
{
    EACH (value, values)
        if (var_set_has(&f->bound, value.var) ? !var_set_has(&f->computable, value.var)
                                              : value.var && id_map_get(f->varying, value.var->id))
            return false;
    return true;
}

/* A reshape, and a loop whose array moves, may have to copy. */
static bool may_allocate(const Extractor *x, const Exp *exp, Var *result)
{
    if (result->type.kind != KIND_ARRAY || result->type.prim == PRIM_UNIT ||
        exp->kind == EXP_BRANCH)
        return false;
    if (exp_has(exp, NATURE_VIEW))
        return exp->kind == EXP_RESHAPE && !array_is_dense(exp->reshape.array, &x->params);
    return operand_predecessor(operand_of(result)).var == result;
}

static void fit_binder(Visitor *visitor, Var **var, Point point)
{
    (void)point;
    var_set_add(&((Fitting *)visitor)->bound, *var);
}

static void fit_body(Visitor *visitor, const Body **body)
{
    Fitting *f = (Fitting *)visitor;
    EACH (stm, (*body)->stms) {
        const Exp *exp = &stm->exp;
        visit_exp(visitor, (Exp *)exp);
        var_set_add_all(&f->bound, stm->pattern);
        if (exp_host_operands(exp).count > 0 && host_knows(f, exp_host_operands(exp)))
            var_set_add_all(&f->computable, stm->pattern);
        if (exp->kind == EXP_TRACE ||
            (exp->kind == EXP_CALL &&
             !string_map_get(&f->extractor->thread_functions, exp->call.function)))
            f->need = NEEDS_HOST;
        EACH (var, f->need == NEEDS_NOTHING ? stm->pattern : (Vars){0})
            EACH (extent, var->type.shape)
                if (!host_knows(f, LIST(Operands, extent)) && !size_is_short(extent) &&
                    may_allocate(f->extractor, exp, var))
                    f->need = NEEDS_HEAP;
    }
}

static ThreadNeed lambda_need(const Extractor *x, const IdMap *varying, Lambda lambda)
{
    Fitting f = {{VISIT_READ, NULL, fit_binder, fit_body}, x, varying};
    visit_lambda(&f.visitor, &lambda);
    return f.need;
}

ThreadNeed stms_need(const Extractor *x, const IdMap *varying, Stms stms)
{
    return lambda_need(x, varying, (Lambda){.body = &(Body){stms}});
}

bool nest_fits_threads(const Extractor *x, const IdMap *varying, const Nest *nest)
{
    return stms_need(x, varying, nest->body->stms) == NEEDS_NOTHING &&
           (!nest->after.body || lambda_need(x, varying, nest->after) == NEEDS_NOTHING);
}

bool folds_fit_kernel(const Extractor *x, const IdMap *varying, const Nest *nest)
{
    EACH (fold, nest->folds) {
        EACH (used, CONCAT(fold.neutral, operands_of(lambda_free_vars(fold.op))))
            if (used.var && id_map_get(varying, used.var->id))
                return false;
        if (lambda_need(x, varying, fold.op) >
            (nest_is_histogram(nest) ? NEEDS_HEAP : NEEDS_NOTHING))
            return false;
    }
    return !nest_folds_arrays(nest);
}

/* ---- What it should do ---- */

/* Arrays this short, such as a point's coordinates, are quicker in one thread's registers. */
static bool shape_is_tiny(Operands shape)
{
    enum { TINY = 16 };
    EACH (extent, shape)
        if (extent.var || extent.constant.integer > TINY)
            return false;
    return true;
}

static bool is_wide_nest(const Stm *stm, void *unused)
{
    (void)unused;
    const Nest *nest = exp_nest(&stm->exp);
    return nest && !shape_is_tiny(space_shape(nest->space)) &&
           !(stm->attributes & (ATTRIBUTE_SEQUENTIAL | ATTRIBUTE_SEQUENTIAL_OUTER));
}

bool stm_is_parallel(const Stm *stm)
{
    return stm_contains(stm, is_wide_nest, NULL);
}

static bool moves_much(const Stm *stm, void *unused)
{
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_UPDATE)
        return !shape_is_tiny(operand_shape(exp->update.value));
    if (exp_has(exp, NATURE_FRESH) || exp->kind == EXP_RESHAPE)
        return !shape_is_tiny(stm->pattern.at[0]->type.shape);
    return is_wide_nest(stm, unused);
}

static bool touches_element(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    return exp->kind == EXP_UPDATE || exp->kind == EXP_ACCUMULATE || exp_nest(exp) ||
           (exp->kind == EXP_INDEX && stm->pattern.at[0]->type.kind == KIND_NUMBER);
}

/* ---- A kernel of one thread ----
 *
 * A loop on the host waits for the device at each element that it touches, so it becomes a kernel.
 * A view cannot come back from a kernel. If the loop passes views on, the host runs it as well, for
 * them alone, and the simplifier then drops all that they do not depend on:
 *
 *     (ys, s) = loop (xs, 0) { reverse xs, s + xs[i] }
 * =>  (ys, _) = loop (xs, 0) { reverse xs, s + xs[i] }
 *     s = segmap 1 { (loop (xs, 0) { reverse xs, s + xs[i] }).1 } */

/* How a result of the loop leaves the kernel. */
typedef enum {
    EXIT_LENT,   /* a large array stays where it is, lent to the thread as an accumulator */
    EXIT_MAPPED, /* as the one row of a mapped array */
    EXIT_HOST,   /* it does not: the host works out a view of a large array, and its sizes */
} Exit;

typedef VEC(Exit) Exits;

static bool exits_include(Exits exits, Exit wanted)
{
    EACH (own, exits)
        if (own == wanted)
            return true;
    return false;
}

static bool makes_array(const Stm *stm, void *unused)
{
    (void)unused;
    EACH (var, stm->pattern)
        if (var->type.kind == KIND_ACCUMULATOR ||
            (var->type.kind == KIND_ARRAY &&
             (exp_has(&stm->exp, NATURE_FRESH) || exp_nest(&stm->exp))))
            return true;
    return false;
}

/* Returns false if some result can leave in no way. */
static bool plan_exits(const Stm *stm, Exits *exits)
{
    const Loop *loop = &stm->exp.loop;
    Bools consumes = loop_consumes(loop);
    EACH_INDEX (i, stm->pattern) {
        Type type = stm->pattern.at[i]->type;
        if (consumes.at[i] && loop_keeps_in_place(loop, i) &&
            type_equal(type, operand_type(loop->initial.at[i])))
            PUSH(*exits, EXIT_LENT);
        else if (type.kind != KIND_ACCUMULATOR && shape_is_tiny(type.shape))
            PUSH(*exits, EXIT_MAPPED);
        else if (!consumes.at[i] && !stm_contains(stm, makes_array, NULL))
            PUSH(*exits, EXIT_HOST);
        else
            return false;
    }
    EACH (var, stm->pattern)
        EACH (size, var->type.shape)
            if (size.var && size.var->definition == stm)
                exits->at[var_position(size.var)] = EXIT_HOST;
    return exits_include(*exits, EXIT_LENT) || exits_include(*exits, EXIT_MAPPED);
}

/* The loop's own results need no memory, however their sizes vary: plan_exits sees to that. */
static bool loop_fits_thread(const Extractor *x, const Stm *stm)
{
    Fitting f = {{VISIT_READ, NULL, fit_binder, fit_body}, x, &(IdMap){0}};
    visit_exp(&f.visitor, (Exp *)&stm->exp);
    return f.need == NEEDS_NOTHING;
}

static Operand emit_as_kind(Builder *b, Operand value, Kind kind)
{
    if (operand_type(value).kind == kind)
        return value;
    return emit_value(b, (Exp){kind == KIND_ARRAY ? EXP_CLOSE : EXP_OPEN, .open = {value}});
}

/* It consumes only copies, since the kernel is still to come. */
static Operands emit_host_loop(Copier *c, const Stm *stm)
{
    Bools consumes = loop_consumes(&stm->exp.loop);
    Exp exp = copy_exp(c, &stm->exp);
    EACH_INDEX (i, consumes)
        if (consumes.at[i])
            exp.loop.initial.at[i] = emit_copy(c->builder, exp.loop.initial.at[i]);
    return emit_certified(c->builder, copy_operands(c, stm->certificates), exp);
}

static const Body *emit_thread_loop(Extractor *x, const Stm *stm, Exits exits, Operands lent)
{
    Copier *c = &x->copier;
    Builder *b = c->builder;
    Stms outer = body_open(b);
    x->in_thread = true;
    Exp exp = copy_exp(c, &stm->exp);
    x->in_thread = false;
    EACH_INDEX (i, exits) {
        Operand *initial = &exp.loop.initial.at[i];
        if (exits.at[i] == EXIT_LENT)
            *initial = emit_as_kind(b, lent.at[i], stm->pattern.at[i]->type.kind);
        else if (exits.at[i] == EXIT_MAPPED)
            *initial = emit_copy(b, *initial);
    }
    Operands results = emit_certified(b, copy_operands(c, stm->certificates), exp);
    Operands successors = {0}, values = {0};
    EACH_INDEX (i, results) {
        if (exits.at[i] == EXIT_LENT)
            PUSH(successors, emit_as_kind(b, results.at[i], KIND_ACCUMULATOR));
        else if (exits.at[i] == EXIT_MAPPED)
            PUSH(values, results.at[i]);
    }
    return body_close(b, outer, CONCAT(successors, values));
}

bool extract_as_one_thread(Extractor *x, const Stm *stm)
{
    Exits exits = {0};
    if (stm->exp.kind != EXP_LOOP || stm_contains(stm, moves_much, NULL) ||
        !stm_contains(stm, touches_element, NULL) || !plan_exits(stm, &exits) ||
        !loop_fits_thread(x, stm) || !rule_try(RULE_ONE_THREAD, stm))
        return false;

    remark(stm->location, "sequential", "this loop runs in one thread on the device");
    Copier *c = &x->copier;
    Operands hosted = exits_include(exits, EXIT_HOST) ? emit_host_loop(c, stm) : (Operands){0};
    Nest kernel = {LIST(Vars, var_counter("i", operand_size(1)))};
    Operands lent = CLONE(copy_operands(c, stm->exp.loop.initial));
    EACH_INDEX (i, lent) {
        if (exits.at[i] == EXIT_LENT) {
            lent.at[i] = emit_as_kind(c->builder, lent.at[i], KIND_ACCUMULATOR);
            PUSH(kernel.accumulators, lent.at[i]);
        }
    }
    kernel.body = emit_thread_loop(x, stm, exits, lent);
    const Operand *successor = emit(c->builder, exp_kernel(kernel)).at;
    const Operand *mapped = successor + kernel.accumulators.count;
    EACH_INDEX (i, exits) {
        const Var *var = stm->pattern.at[i];
        if (exits.at[i] == EXIT_LENT)
            copier_map(c, var, emit_as_kind(c->builder, *successor++, var->type.kind));
        else if (exits.at[i] == EXIT_MAPPED)
            copier_map(c, var, emit_index(c->builder, *mapped++, LIST(Operands, operand_size(0))));
        else
            copier_map(c, var, hosted.at[i]);
    }
    return true;
}
