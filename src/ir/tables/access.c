#include "ir/tables/access.h"

#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/memory.h"

/* A bit for each counter. Past the last bit, counters share it. */
typedef uint64_t CounterSet;

typedef struct {
    CounterSet varies;
    Affine affine; /* of an integer */
} Motion;

struct Accesses {
    Visitor visitor;
    IdMap motions; /* of the variables that vary at all */
    int counters;
    CounterSet around; /* what the statement whose bodies are being entered varies with */
};

static const Motion *motion_of(const Accesses *a, Operand operand)
{
    return operand.var ? id_map_get(&a->motions, operand.var->id) : NULL;
}

static CounterSet varies_with(const Accesses *a, Operand operand)
{
    const Motion *motion = motion_of(a, operand);
    return motion ? motion->varies : 0;
}

bool operand_varies_with(const Accesses *a, Operand operand, const Var *counter)
{
    return varies_with(a, operand) & varies_with(a, operand_of((Var *)counter));
}

bool operand_varies_with_any(const Accesses *a, Operand operand, Vars counters)
{
    EACH (counter, counters)
        if (operand_varies_with(a, operand, counter))
            return true;
    return false;
}

/* ---- Affine forms ---- */

Affine operand_affine(const Accesses *a, Operand integer)
{
    const Motion *motion = motion_of(a, integer);
    return motion ? motion->affine : (Affine){sum_atom(integer)};
}

bool affine_is_shift(Affine affine, Var **counter, int64_t *shift)
{
    Sum sum = affine.sum;
    if (sum.terms.count != 1 || sum.terms.at[0].factor != 1 || !var_is_counter(sum.terms.at[0].var))
        return false;
    *counter = sum.terms.at[0].var;
    *shift = (int64_t)sum.constant;
    return *shift == sum.constant;
}

bool affine_follows(Affine affine, const Var *counter, const VarSet *outside, Sum *offset)
{
    *offset = sum_constant(affine.sum.constant);
    EACH (term, affine.sum.terms) {
        if (term.var != counter && var_set_has(outside, term.var))
            PUSH(offset->terms, term);
        else if (term.var != counter || term.factor != 1)
            return false;
    }
    return offset->terms.count < affine.sum.terms.count;
}

Operand emit_sum(Builder *b, Copier *c, Sum sum)
{
    Operand total = operand_size((int64_t)sum.constant);
    EACH (term, sum.terms) {
        Operand value = copy_operand(c, operand_of(term.var));
        value = emit_convert(b, CONVERT_SIGNED, PRIM_I64, value);
        value = emit_binary(b, SCALAR_MUL, value, operand_size(term.factor));
        total = emit_binary(b, SCALAR_ADD, value, total);
    }
    return total;
}

static bool combine(Affine a, int64_t p, Affine b, int64_t q, Affine *result)
{
    result->clamped = a.clamped || b.clamped;
    return sum_combine(a.sum, p, b.sum, q, &result->sum);
}

static bool find_applied(const Accesses *a, const Apply *apply, Affine *result)
{
    Operand left = apply->arguments.at[0], right = LAST(apply->arguments);
    Affine x = operand_affine(a, left), y = operand_affine(a, right);
    switch (apply->op) {
    case SCALAR_ADD:
        return combine(x, 1, y, 1, result);
    case SCALAR_SUB:
        return combine(x, 1, y, -1, result);
    case SCALAR_MUL:
        return !right.var  ? combine(x, right.constant.integer, y, 0, result)
               : !left.var ? combine(x, 0, y, left.constant.integer, result)
                           : false;
    case SCALAR_MIN:
    case SCALAR_MAX:
        *result = (Affine){(varies_with(a, left) ? x : y).sum, true};
        return !varies_with(a, left) || !varies_with(a, right);
    case SCALAR_MOD:
    case SCALAR_UMOD:
        *result = (Affine){x.sum, true};
        return !varies_with(a, right);
    default:
        return false;
    }
}

/* A change of width may cut the value off, as a clamp does. */
static bool find_affine(const Accesses *a, const Stm *stm, Affine *result)
{
    const Exp *exp = &stm->exp;
    Type type = stm->pattern.at[0]->type;
    if (type.kind != KIND_NUMBER || !prim_is_integer(type.prim))
        return false;
    if (exp->kind == EXP_USE)
        *result = operand_affine(a, exp->use.value);
    else if (exp->kind == EXP_CONVERT && prim_is_integer(operand_prim(exp->convert.value)))
        *result = (Affine){operand_affine(a, exp->convert.value).sum, true};
    else
        return exp->kind == EXP_APPLY && find_applied(a, &exp->apply, result);
    return true;
}

/* ---- Going through a body ---- */

static Motion *note_motion(Accesses *a, Var *var, CounterSet varies)
{
    Motion *motion = NEW(Motion, varies, {sum_atom(operand_of(var))});
    id_map_put(&a->motions, var->id, motion);
    return motion;
}

static CounterSet note_counter(Accesses *a, Var *counter)
{
    enum { LAST_BIT = 63 };
    int bit = a->counters < LAST_BIT ? a->counters++ : LAST_BIT;
    return note_motion(a, counter, (CounterSet)1 << bit)->varies;
}

static void enter_binder(Visitor *visitor, Var **var, Point point)
{
    Accesses *a = (Accesses *)visitor;
    (void)point;
    if (!var_is_counter(*var) && a->around)
        note_motion(a, *var, a->around);
}

static Vars exp_counters(const Exp *exp)
{
    if (exp->kind == EXP_LOOP && exp->loop.counter)
        return LIST(Vars, exp->loop.counter);
    return exp_nest(exp) ? exp_nest(exp)->space : (Vars){0};
}

static void enter_body(Visitor *visitor, const Body **body)
{
    Accesses *a = (Accesses *)visitor;
    CounterSet outer = a->around;
    EACH (stm, (*body)->stms) {
        CounterSet varies = 0;
        EACH (used, stm_free_vars(stm))
            varies |= varies_with(a, operand_of(used));
        a->around = varies;
        EACH (counter, exp_counters(&stm->exp))
            a->around |= note_counter(a, counter);
        visit_exp(visitor, (Exp *)&stm->exp);
        Affine affine;
        EACH (var, varies ? stm->pattern : (Vars){0}) {
            Motion *motion = note_motion(a, var, varies);
            motion->affine = find_affine(a, stm, &affine) ? affine : motion->affine;
        }
    }
    a->around = outer;
}

const Accesses *body_accesses(const Body *body, Vars counters)
{
    Accesses *a = NEW(Accesses, {VISIT_READ, NULL, enter_binder, enter_body});
    EACH (counter, counters)
        note_counter(a, counter);
    enter_body(&a->visitor, &body);
    return a;
}

/* ---- Strides ---- */

static Stride stride_sum(Stride a, Stride b)
{
    return a == STRIDE_ZERO ? b : b == STRIDE_ZERO ? a : STRIDE_OTHER;
}

int array_unit_dimension(Operand array)
{
    const Lmad *lmad = operand_lmad(array);
    const Exp *exp = !lmad && array.var->definition ? &array.var->definition->exp : NULL;
    int last = operand_shape(array).count - 1, found = -1;
    if (lmad) {
        EACH_INDEX (i, lmad->strides)
            found = operand_is(lmad->strides.at[i], 1) ? i : found;
        return lmad->strides.count > 0 ? found : last;
    }
    if (!exp || !exp_has(exp, NATURE_VIEW) || exp->kind == EXP_RESHAPE)
        return last;
    int unit = array_unit_dimension(exp_source(exp));
    if (exp->kind == EXP_PERMUTE) {
        EACH_INDEX (i, exp->permute.order)
            found = exp->permute.order.at[i] == unit ? i : found;
        return found;
    }
    if (exp->kind != EXP_INDEX || unit < 0)
        return unit;
    Subscript along = exp->index.slice.at[unit];
    return along.ranged && operand_is(along.stride, 1)
               ? slice_shape(TAKE(exp->index.slice, unit)).count
               : -1;
}

static Stride index_stride(const Accesses *a, const Index *index, const Var *counter)
{
    Stride stride = operand_stride(a, index->array, counter);
    int unit = array_unit_dimension(index->array);
    EACH_INDEX (i, index->slice) {
        Stride own = operand_stride(a, index->slice.at[i].start, counter);
        stride = stride_sum(stride, own == STRIDE_UNIT && i != unit ? STRIDE_OTHER : own);
    }
    return stride;
}

static Stride view_stride(const Accesses *a, const Var *array, const Var *counter)
{
    const Exp *exp = array->definition ? &array->definition->exp : NULL;
    if (!exp || !exp_has(exp, NATURE_VIEW))
        return STRIDE_OTHER;
    return exp->kind == EXP_INDEX ? index_stride(a, &exp->index, counter)
                                  : operand_stride(a, exp_source(exp), counter);
}

static Stride integer_stride(const Accesses *a, Operand integer, const Var *counter)
{
    Stride stride = STRIDE_ZERO;
    EACH (term, operand_affine(a, integer).sum.terms)
        if (operand_varies_with(a, operand_of(term.var), counter))
            stride = stride_sum(stride, term.var == counter && term.factor == 1 ? STRIDE_UNIT
                                                                                : STRIDE_OTHER);
    return stride;
}

Stride operand_stride(const Accesses *a, Operand operand, const Var *counter)
{
    if (!operand_varies_with(a, operand, counter))
        return STRIDE_ZERO;
    return (operand_is_array(operand) ? view_stride(a, operand.var, counter)
                                      : integer_stride(a, operand, counter))
               ?: STRIDE_OTHER;
}

Stride load_stride(const Accesses *a, const Stm *load, const Var *counter)
{
    return index_stride(a, &load->exp.index, counter);
}

/* ---- Loads ---- */

bool stm_is_load(const Stm *stm)
{
    return stm->exp.kind == EXP_INDEX && stm->pattern.at[0]->type.kind == KIND_NUMBER;
}

static bool list_load(const Stm *stm, void *loads)
{
    if (stm_is_load(stm))
        PUSH(*(Stms *)loads, stm);
    return false;
}

Stms body_loads(const Body *body)
{
    Stms loads = {0};
    body_contains(body, list_load, &loads);
    return loads;
}

/* ---- The table ---- */

typedef struct {
    Operand counter;
    Stride stride;
} CounterStride;

typedef VEC(CounterStride) CounterStrides;

static void visit_strides(Visitor *v, void *note, Point point)
{
    static const char *const NAMES[] = {"zero", "unit", "other", NULL};
    (void)point;
    VISIT_EACH (v, entry, *(CounterStrides *)note, "{", ", ", "}") {
        visit_operand(v, &entry->counter);
        visit_word(v, ": ");
        visit_choice(v, &entry->stride, NAMES);
    }
}

/* Each loop or nest puts its own counters before those that its loads have already. */
static void infer_strides(Builder *builder, Stm *stm)
{
    Vars counters = exp_counters(&stm->exp);
    (void)builder;
    EACH (body, counters.count > 0 ? exp_bodies(&stm->exp) : (Bodies){0}) {
        const Accesses *accesses = body_accesses(&(Body){LIST(Stms, stm)}, (Vars){0});
        EACH (load, body_loads(body)) {
            const CounterStrides *inner = note_get(load->pattern.at[0]->notes, &table_access);
            CounterStrides *strides = allocate(sizeof *strides);
            EACH (counter, counters)
                if (load_stride(accesses, load, counter) != STRIDE_ZERO)
                    PUSH(*strides, (CounterStride){operand_of(counter),
                                                   load_stride(accesses, load, counter)});
            if (inner)
                APPEND(*strides, *inner);
            note_set(&load->pattern.at[0]->notes, &table_access, strides);
        }
    }
}

const Table table_access = {
    .name = "access",
    .size = sizeof(CounterStrides),
    .points = POINT_LET,
    .derived = true,
    .visit = visit_strides,
    .infer = infer_strides,
};
