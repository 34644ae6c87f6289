#include "ir/evaluate.h"

#include "ir/nest.h"
#include "ir/visit.h"
#include "runtime/data.h"
#include "support/map.h"

#include <inttypes.h>
#include <string.h>

/* A variable has one cell, so a call to a function that is running first saves its variables. */
typedef struct {
    Visitor visitor;
    const Function *function;
    Vars vars;
    int running;
} ActiveFunction;

typedef struct Activation {
    const Stm *call; /* null for an entry point */
    const ActiveFunction *callee;
    Values saved;
    const struct Activation *outer;
} Activation;

struct Evaluator {
    VEC(Value *) cells; /* by id */
    StringMap callees;
    const Activation *innermost;
    Watcher *watcher;
    int64_t clock;     /* counts bindings */
    IdMap consumed_at; /* by block_id: its views that were bound until then are dead */
    int depth;
    bool is_narrow; /* in a kernel whose sizes are small */
};

struct EvaluationSteps evaluation_steps = {.limit = INT64_MAX};

static Value *cell_of(Evaluator *e, const Var *var)
{
    if (var->id >= e->cells.count)
        vec_append((AnyVec *)&e->cells, sizeof(Value *), NULL, var->id + 1 - e->cells.count);
    if (!e->cells.at[var->id])
        e->cells.at[var->id] = allocate(sizeof(Value));
    return e->cells.at[var->id];
}

Value evaluate_operand(Evaluator *e, Operand operand)
{
    return operand.var ? *cell_of(e, operand.var) : value_scalar(operand.constant);
}

static Scalar evaluate_scalar(Evaluator *e, Operand operand)
{
    return operand.var ? cell_of(e, operand.var)->scalar : operand.constant;
}

Values evaluate_operands(Evaluator *e, Operands operands)
{
    Values values = ZEROED(Values, operands.count);
    EACH_INDEX (i, operands)
        values.at[i] = evaluate_operand(e, operands.at[i]);
    return values;
}

int64_t evaluate_size(Evaluator *e, Operand operand)
{
    return evaluate_scalar(e, operand).integer;
}

Extents evaluate_shape(Evaluator *e, Operands shape)
{
    Extents extents = ZEROED(Extents, shape.count);
    EACH_INDEX (i, shape)
        extents.at[i] = evaluate_size(e, shape.at[i]);
    return extents;
}

void evaluate_bind(Evaluator *e, const Var *var, Value value)
{
    for (const Note *note = var->notes; note; note = note->next)
        if (note->table->bind)
            note->table->bind(e, var, &value);
    value.bound_at = ++e->clock;
    *cell_of(e, var) = value;
}

static void bind_all(Evaluator *e, Vars vars, Values values)
{
    EACH_INDEX (i, vars)
        evaluate_bind(e, vars.at[i], values.at[i]);
}

/* ---- Numbers and vectors ---- */

static Scalar compute(const Exp *exp, const Scalar *arguments)
{
    if (exp->kind == EXP_APPLY)
        return scalar_apply(exp->apply.op, arguments);
    return scalar_convert(exp->convert.how, exp->convert.to, arguments[0]);
}

static Scalar in_32_bits(Scalar value)
{
    return value.prim == PRIM_I64 ? scalar_of_integer(PRIM_I64, (int32_t)value.integer) : value;
}

/* As a device does it, so that a wrong claim shows. A divisor keeps its width. */
static Scalar compute_narrowly(ScalarOp op, const Scalar *x)
{
    bool divides = op == SCALAR_UDIV || op == SCALAR_UMOD;
    return in_32_bits(
        scalar_apply(op, (Scalar[]){in_32_bits(x[0]), divides ? x[1] : in_32_bits(x[1])}));
}

void evaluate_assume_small(Evaluator *e, Operands sizes)
{
    e->is_narrow = true;
    EACH (size, evaluate_shape(e, sizes))
        e->is_narrow = e->is_narrow && -SMALL_SIZE <= size && size < SMALL_SIZE;
}

static Value evaluate_computation(Evaluator *e, const Stm *stm, Operands operands)
{
    Type type = stm->pattern.at[0]->type;
    Scalar arguments[3];
    if (type.kind != KIND_VECTOR) {
        EACH_INDEX (i, operands)
            arguments[i] = evaluate_scalar(e, operands.at[i]);
        if (stm->attributes & ATTRIBUTE_NARROW && e->is_narrow && operands.count == 2)
            return value_scalar(compute_narrowly(stm->exp.apply.op, arguments));
        return value_scalar(compute(&stm->exp, arguments));
    }
    Value vector = value_new(type.prim, LIST(Extents, type.lanes));
    for (int lane = 0; lane < type.lanes; lane++) {
        EACH_INDEX (i, operands)
            arguments[i] = value_lane(evaluate_operand(e, operands.at[i]), lane).scalar;
        value_assign(value_place(vector, lane), value_scalar(compute(&stm->exp, arguments)));
    }
    return vector;
}

static const char *real_text(Scalar real)
{
    char text[KZ_ELEMENT_TEXT_BYTES];
    KzElement element = kz_element_named(PRIM_NAMES[real.prim], strlen(PRIM_NAMES[real.prim]));
    return string_copy(text, (size_t)kz_real_text(text, element, scalar_real(real)));
}

static Value evaluate_assert(Evaluator *e, const Assert *assertion)
{
    if (evaluate_size(e, assertion->condition))
        return (Value){0};
    Text text = {0};
    EACH (part, assertion->message) {
        text_put(&text, part.text);
        if (prim_is_float(operand_prim(part.value)))
            text_put(&text, real_text(evaluate_operand(e, part.value).scalar));
        else if (operand_prim(part.value) != PRIM_UNIT)
            text_format(&text, "%" PRId64, evaluate_size(e, part.value));
    }
    text_put(&text, "\n");
    fail_with((Failure){STATUS_FAULT, text_string(&text)});
}

static Value evaluate_trace(Evaluator *e, const Traced *traced)
{
    Value value = evaluate_operand(e, traced->value);
    if (traced->is_quiet)
        return value;
    int64_t number = 0;
    KzData data = {kz_element_named(traced->element, strlen(traced->element)), value.shape.count};
    if (data.rank == 0)
        scalar_store(value.scalar, &number);
    data.bytes = data.rank == 0 ? (const char *)&number : value_copy(value).block.bytes;
    EACH_INDEX (i, value.shape)
        data.shape[i] = value.shape.at[i];
    fprintf(e->watcher->traces, "%s: ", traced_heading(traced));
    kz_data_write(e->watcher->traces, &data, KZ_TEXT);
    return value;
}

/* ---- Arrays ---- */

static Value evaluate_slice(Evaluator *e, Operand array, Slice slice)
{
    Value whole = evaluate_operand(e, array), part = {whole.scalar, whole.block};
    uint64_t offset = (uint64_t)whole.offset;
    EACH_INDEX (i, slice) {
        uint64_t stride = (uint64_t)whole.strides.at[i];
        offset += stride * (uint64_t)evaluate_size(e, slice.at[i].start);
        if (slice.at[i].ranged) {
            PUSH(part.shape, evaluate_size(e, slice.at[i].count));
            PUSH(part.strides, (int64_t)(stride * (uint64_t)evaluate_size(e, slice.at[i].stride)));
        }
    }
    part.offset = (int64_t)offset;
    return part;
}

static Value evaluate_permute(Evaluator *e, const Permute *permute)
{
    Value whole = evaluate_operand(e, permute->array);
    Value permuted = {whole.scalar, whole.block, whole.offset};
    EACH (dimension, permute->order) {
        PUSH(permuted.shape, whole.shape.at[dimension]);
        PUSH(permuted.strides, whole.strides.at[dimension]);
    }
    return permuted;
}

static Value evaluate_reshape(Evaluator *e, const Exp *exp)
{
    Value array = evaluate_operand(e, exp->reshape.array);
    Extents shape = evaluate_shape(e, exp->reshape.shape);
    if (exp->kind == EXP_COERCE) {
        array.shape = shape;
        return array;
    }
    array = value_is_dense(array) ? array : value_copy(array);
    return value_dense(array.scalar.prim, array.block, array.offset, shape);
}

static void fill_replicated(Value place, Value value)
{
    if (place.shape.count == value.shape.count)
        value_assign(place, value);
    else
        for (int64_t i = 0; i < place.shape.at[0]; i++)
            fill_replicated(value_place(place, i), value);
}

static void fill_iota(Evaluator *e, Value array, const Iota *iota)
{
    Scalar terms[] = {evaluate_scalar(e, iota->start), evaluate_scalar(e, iota->step)};
    for (int64_t i = 0; i < array.shape.at[0]; i++, terms[0] = scalar_apply(SCALAR_ADD, terms))
        value_assign(value_place(array, i), value_scalar(terms[0]));
}

static void fill(Evaluator *e, Value array, const Exp *exp)
{
    int64_t row = 0;
    if (exp->kind == EXP_LITERAL) {
        EACH (operand, exp->literal.rows)
            value_assign(value_place(array, row++), evaluate_operand(e, operand));
    } else if (exp->kind == EXP_CONSTANTS) {
        EACH (element, exp->constants.elements)
            value_assign(value_place(array, row++), value_scalar(element));
    } else if (exp->kind == EXP_CONCAT) {
        EACH (part, evaluate_operands(e, exp->concat.arrays))
            for (int64_t i = 0; i < part.shape.at[0]; i++)
                value_assign(value_place(array, row++), value_row(part, i));
    } else if (exp->kind == EXP_IOTA) {
        fill_iota(e, array, &exp->iota);
    } else if (exp->kind == EXP_REPLICATE) {
        fill_replicated(array, evaluate_operand(e, exp->replicate.value));
    } else if (exp->kind == EXP_COPY) {
        value_assign(array, evaluate_operand(e, exp->copy.value));
    }
}

static Value evaluate_fresh(Evaluator *e, const Stm *stm)
{
    Type type = stm->pattern.at[0]->type;
    Value array = value_new(type.prim, evaluate_shape(e, type.shape));
    if (array.block.size > 0)
        fill(e, array, &stm->exp);
    return array;
}

bool evaluate_accumulation(Evaluator *e, Lambda op, Values arrays, Values indices, Values values)
{
    Values places = CLONE(arrays), old = {0};
    EACH_SLOT (place, places) {
        EACH (index, indices) {
            if (index.scalar.integer < 0 || index.scalar.integer >= place->shape.at[0])
                return false;
            *place = value_place(*place, index.scalar.integer);
        }
        if (op.body)
            PUSH(old, value_copy(value_at(*place)));
    }
    if (op.body)
        values = evaluate_lambda(e, op, CONCAT(old, values));
    EACH_INDEX (i, places)
        value_assign(places.at[i], values.at[i]);
    return true;
}

/* ---- Control ---- */

static Values evaluate_branch(Evaluator *e, const Branch *branch)
{
    Scalar selector = evaluate_scalar(e, branch->selector);
    const Arm *arm = branch->arms.at;
    while (arm != &LAST(branch->arms) &&
           !scalar_apply(SCALAR_EQ, (Scalar[]){selector, arm->value}).integer)
        arm++;
    return evaluate_body(e, arm->body);
}

static Values evaluate_loop(Evaluator *e, const Loop *loop)
{
    Values state = evaluate_operands(e, loop->initial);
    for (int64_t i = 0;; i++) {
        bind_all(e, loop->params, state);
        if (loop->condition ? !evaluate_body(e, loop->condition).at[0].scalar.integer
                            : i >= evaluate_size(e, loop->counter->limit))
            return state;
        if (!loop->condition)
            evaluate_bind(e, loop->counter,
                          value_scalar(scalar_of_integer(loop->counter->type.prim, i)));
        state = evaluate_body(e, loop->body);
    }
}

static Values evaluate_call(Evaluator *e, const Stm *call, const char *name, Values arguments)
{
    enum { DEEPEST = 500000 };
    ActiveFunction *callee = string_map_get(&e->callees, name);
    Values saved = callee->running ? evaluate_operands(e, operands_of(callee->vars)) : (Values){0};
    if (++e->depth > DEEPEST || stack_is_short())
        fatal_error("%s: calls nest more than %d deep", location_text(activity.location),
                    e->depth - 1);
    Activation activation = {call, callee, saved, e->innermost};
    e->innermost = &activation;
    callee->running++;
    const Function *function = callee->function;
    Values results = evaluate_lambda(e, (Lambda){function->params, function->body}, arguments);
    callee->running--;
    e->innermost = activation.outer;
    e->depth--;
    EACH_INDEX (i, saved)
        *cell_of(e, callee->vars.at[i]) = saved.at[i];
    return results;
}

/* ---- Statements ---- */

/* Its many locals would otherwise lie in the frame of every call of the program. */
__attribute__((noinline)) static Value evaluate_single(Evaluator *e, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    switch (exp->kind) {
    case EXP_APPLY:
        return evaluate_computation(e, stm, exp->apply.arguments);
    case EXP_CONVERT:
        return evaluate_computation(e, stm, (Operands){(Operand *)&exp->convert.value, 1});
    case EXP_LANE:
        return value_row(evaluate_operand(e, exp->lane.vector), exp->lane.position);
    case EXP_ASSERT:
        return evaluate_assert(e, &exp->assertion);
    case EXP_TRACE:
        return evaluate_trace(e, &exp->trace);
    case EXP_INDEX:
        return value_at(evaluate_slice(e, exp->index.array, exp->index.slice));
    case EXP_UPDATE:
        value_assign(evaluate_slice(e, exp->update.array, exp->update.slice),
                     evaluate_operand(e, exp->update.value));
        return evaluate_operand(e, exp->update.array);
    case EXP_RESHAPE:
    case EXP_COERCE:
        return evaluate_reshape(e, exp);
    case EXP_PERMUTE:
        return evaluate_permute(e, &exp->permute);
    default:
        if (exp_has(exp, NATURE_FRESH))
            return evaluate_fresh(e, stm);
        return evaluate_operand(e, exp_source(exp));
    }
}

/* No pointer, so it does not keep the block alive. */
static int64_t block_id(Block block)
{
    return -(intptr_t)block.bytes;
}

static void show_watcher(Evaluator *e, const Stm *stm)
{
    if (e->watcher->before)
        e->watcher->before(e->watcher, e, stm);
    if (stm && e->watcher->peeks)
        EACH (array, evaluate_operands(e, exp_consumed(&stm->exp)))
            if (array.block.size > 0)
                id_map_put(&e->consumed_at, block_id(array.block), NEW(int64_t, e->clock));
}

static void evaluate_stm(Evaluator *e, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    Values results;
    show_watcher(e, stm);
    activity.location = stm->location;
    switch (exp->kind) {
    case EXP_ACCUMULATE:
        results = evaluate_operands(e, exp->accumulate.accumulators);
        if (!evaluate_accumulation(e, exp->accumulate.op, results,
                                   evaluate_operands(e, exp->accumulate.indices),
                                   evaluate_operands(e, exp->accumulate.values)) &&
            stm->attributes & ATTRIBUTE_IN_BOUNDS)
            internal_error("an accumulation that is marked `in_bounds` is not");
        break;
    case EXP_BRANCH:
        results = evaluate_branch(e, &exp->branch);
        break;
    case EXP_LOOP:
        results = evaluate_loop(e, &exp->loop);
        break;
    case EXP_CALL:
        results =
            evaluate_call(e, stm, exp->call.function, evaluate_operands(e, exp->call.arguments));
        break;
    case EXP_OP:
        results = ZEROED(Values, stm->pattern.count);
        exp->op.info->evaluate(e, stm, results.at);
        break;
    default:
        return evaluate_bind(e, stm->pattern.at[0], evaluate_single(e, stm));
    }
    bind_all(e, stm->pattern, results);
}

Values evaluate_body(Evaluator *e, const Body *body)
{
    if (++evaluation_steps.taken > evaluation_steps.limit)
        fatal_error("%s: still running after %" PRId64 " steps", location_text(activity.location),
                    evaluation_steps.limit);
    if (body->stms.count == 0)
        show_watcher(e, NULL);
    EACH (stm, body->stms)
        evaluate_stm(e, stm);
    return evaluate_operands(e, body->results);
}

Values evaluate_lambda(Evaluator *e, Lambda lambda, Values arguments)
{
    bind_all(e, lambda.params, arguments);
    return evaluate_body(e, lambda.body);
}

/* ---- Programs ---- */

static void list_binder(Visitor *visitor, Var **var, Point point)
{
    (void)point;
    PUSH(((ActiveFunction *)visitor)->vars, *var);
}

static void list_binders_of(Visitor *visitor, const Body **body)
{
    visit_body_contents(visitor, *body);
}

Evaluator *evaluator_watched(const Program *program, Watcher *watcher, Vars free, Values values)
{
    Evaluator *e = NEW(Evaluator, .watcher = watcher);
    bind_all(e, free, values);
    EACH (function, program->functions) {
        ActiveFunction *callee =
            NEW(ActiveFunction, {VISIT_READ, NULL, list_binder, list_binders_of}, function);
        visit_function(&callee->visitor, (Function *)function);
        string_map_put(&e->callees, function->name, callee);
    }
    evaluate_body(e, program->constants);
    return e;
}

Evaluator *evaluator_new(const Program *program)
{
    return evaluator_watched(program, NEW(Watcher, .traces = stderr), (Vars){0}, (Values){0});
}

const Stm *evaluator_call(const Evaluator *e, int level)
{
    const Activation *activation = e->innermost;
    while (activation && level-- > 0)
        activation = activation->outer;
    return activation ? activation->call : NULL;
}

const Value *evaluator_peek(const Evaluator *e, int levels, const Var *var)
{
    const Value *value = var->id < e->cells.count ? e->cells.at[var->id] : NULL;
    for (const Activation *a = e->innermost; a && levels-- > 0; a = a->outer)
        if (a->saved.count > 0 && vars_find(a->callee->vars, var) >= 0)
            value = &a->saved.at[vars_find(a->callee->vars, var)];
    const int64_t *consumed = value ? id_map_get(&e->consumed_at, block_id(value->block)) : NULL;
    return consumed && value->bound_at <= *consumed ? NULL : value;
}

Values evaluate_entry(Evaluator *e, const Function *function, Values leaves)
{
    Values regions = {0}, sizes = {0}, arguments = {0};
    EACH (leaf, leaves) {
        leaf = leaf.offset == 0 && value_is_dense(leaf) ? leaf : value_copy(leaf);
        EACH (extent, leaf.shape)
            PUSH(sizes, value_scalar(scalar_of_integer(PRIM_I64, extent)));
        if (leaf.shape.count > 0 && leaf.scalar.prim != PRIM_UNIT)
            PUSH(regions, (Value){.block = leaf.block});
        PUSH(arguments, leaf);
    }
    arguments = TAKE_LAST(CONCAT(regions, CONCAT(sizes, arguments)), function->params.count);
    int count = interface_leaves(LIST(Interfaces, function->entry->result)).count;
    return TAKE_LAST(evaluate_call(e, NULL, function->name, arguments), count);
}
