#include "ir/check.h"

#include "ir/copy.h"
#include "ir/text.h"
#include "ir/vector.h"
#include "runtime/data.h"

#include <string.h>

typedef struct {
    Var *var;
    Point point;
} BoundVar;

struct Checker {
    Visitor visitor;
    const Program *program;
    StringMap functions;
    const Lore *admitting; /* whose Ops may stand here */
    const Stm *stm;        /* the innermost, or null */
    VEC(BoundVar) scope;
    int own_scope; /* where the binders of the innermost expression begin */
    IdMap bound, visible;
};

void check_fail(Checker *c, const char *template, ...)
{
    enum { SHOWN_BYTES = 4000 };
    Text text = {0};
    va_list arguments;
    va_start(arguments, template);
    text_vformat(&text, template, arguments);
    va_end(arguments);
    if (c->stm) {
        activity.location = c->stm->location;
        text_format(&text, ", in\n%.*s", SHOWN_BYTES, stm_text(c->stm));
    }
    internal_error("%s", text_string(&text));
}

void check_that(Checker *c, bool holds, const char *complaint)
{
    if (!holds)
        check_fail(c, "%s", complaint);
}

const Program *checker_program(const Checker *c)
{
    return c->program;
}

/* ---- Types ---- */

void check_type(Checker *c, Type expected, Operand value)
{
    if (!type_equal(expected, operand_type(value)))
        check_fail(c, "%s has type %s, not %s", operand_text(value), type_text(operand_type(value)),
                   type_text(expected));
}

void check_kind(Checker *c, Operand value, Kind kind)
{
    if (operand_type(value).kind != kind)
        check_fail(c, "%s is of the wrong kind", operand_text(value));
}

void check_element(Checker *c, Operand value)
{
    Kind kind = operand_type(value).kind;
    if (kind != KIND_TOKEN && kind != KIND_NUMBER)
        check_kind(c, value, KIND_ARRAY);
}

void check_sizes(Checker *c, Operands sizes)
{
    EACH (size, sizes)
        check_type(c, type_scalar(PRIM_I64), size);
}

static void check_count(Checker *c, int expected, int found)
{
    if (expected != found)
        check_fail(c, "%d values stand for %d", found, expected);
}

void check_alike(Checker *c, Operands models, Operands values)
{
    check_count(c, models.count, values.count);
    EACH_INDEX (i, models)
        check_type(c, operand_type(models.at[i]), values.at[i]);
}

static void check_fits_under(Checker *c, Copier *copier, Vars vars, Operands values)
{
    check_count(c, vars.count, values.count);
    EACH_INDEX (i, vars) {
        check_type(c, copy_type(copier, vars.at[i]->type), values.at[i]);
        copier_map(copier, vars.at[i], values.at[i]);
    }
}

void check_fits(Checker *c, Vars vars, Operands values)
{
    check_fits_under(c, copier_new(NULL), vars, values);
}

void check_operator(Checker *c, Lambda op, Operands models)
{
    check_alike(c, CONCAT(models, models), operands_of(op.params));
    check_alike(c, models, op.body->results);
}

/* ---- Expressions ---- */

static void check_computable(Checker *c, Operand value)
{
    if (operand_type(value).kind != KIND_VECTOR)
        check_kind(c, value, KIND_NUMBER);
}

static void check_apply(Checker *c, const Apply *apply)
{
    check_count(c, scalar_op_arity(apply->op), apply->arguments.count);
    Prim prim = operand_prim(LAST(apply->arguments));
    check_that(c, scalar_op_accepts(apply->op, prim), "no such operation");
    int lanes = 0;
    EACH_INDEX (i, apply->arguments) {
        Operand argument = apply->arguments.at[i];
        Prim own = i == 0 && apply->op == SCALAR_SELECT ? PRIM_BOOL : prim;
        check_computable(c, argument);
        lanes = lanes ?: operand_type(argument).lanes;
        check_type(c, operand_is_vector(argument) ? type_vector(own, lanes) : type_scalar(own),
                   argument);
    }
}

static void check_convert(Checker *c, const Convert *convert)
{
    check_computable(c, convert->value);
    check_that(c, convert->to != PRIM_UNIT, "a conversion to unit");
    check_that(c,
               convert->how != CONVERT_BITS ||
                   prim_bytes(convert->to) == prim_bytes(operand_prim(convert->value)),
               "the widths differ");
}

/* Returns the type of what is selected. */
static Type check_slice(Checker *c, Operand array, Slice slice)
{
    Type type = operand_type(array);
    check_that(c, slice.count > 0 && slice.count == type.shape.count, "the ranks differ");
    EACH (s, slice)
        check_sizes(c, s.ranged ? LIST(Operands, s.start, s.count, s.stride)
                                : LIST(Operands, s.start));
    Operands shape = slice_shape(slice);
    check_that(c, type.kind == KIND_ARRAY || shape.count > 0, "an accumulator cannot be read");
    return type_array(type_scalar(type.prim), shape);
}

static void check_rows(Checker *c, Operands rows)
{
    check_that(c, rows.count > 0, "there are no rows");
    check_element(c, rows.at[0]);
    EACH (row, rows)
        check_type(c, operand_type(rows.at[0]), row);
}

static void check_concat(Checker *c, const Concat *concat)
{
    check_that(c, concat->arrays.count > 0, "there are no arrays");
    check_sizes(c, LIST(Operands, concat->size));
    EACH (array, concat->arrays) {
        check_kind(c, array, KIND_ARRAY);
        Type row = type_peel(operand_type(concat->arrays.at[0]), 1);
        check_type(c, type_array(row, TAKE(operand_shape(array), 1)), array);
    }
}

static void check_reshape(Checker *c, const Exp *exp)
{
    Operands from = operand_shape(exp->reshape.array), to = exp->reshape.shape;
    check_sizes(c, to);
    check_that(c, from.count > 0 && to.count > 0, "only arrays have shapes");
    check_that(c, exp->kind == EXP_RESHAPE || from.count == to.count, "the ranks differ");
}

static void check_permute(Checker *c, const Permute *permute)
{
    Bools taken = ZEROED(Bools, operand_shape(permute->array).count);
    check_count(c, taken.count, permute->order.count);
    EACH (dimension, permute->order) {
        check_that(c, dimension >= 0 && dimension < taken.count && !taken.at[dimension],
                   "not a permutation");
        taken.at[dimension] = true;
    }
}

static void check_accumulate(Checker *c, const Accumulate *accumulate)
{
    check_count(c, accumulate->accumulators.count, accumulate->values.count);
    check_sizes(c, accumulate->indices);
    EACH_INDEX (i, accumulate->accumulators) {
        Operand accumulator = accumulate->accumulators.at[i];
        check_kind(c, accumulator, KIND_ACCUMULATOR);
        Type type = operand_type(accumulator);
        check_that(c, accumulate->indices.count <= type.shape.count, "too many indices");
        type.kind = KIND_ARRAY;
        check_type(c, type_peel(type, accumulate->indices.count), accumulate->values.at[i]);
    }
    if (accumulate->op.body)
        check_operator(c, accumulate->op, accumulate->values);
}

static void check_branch(Checker *c, const Branch *branch)
{
    check_kind(c, branch->selector, KIND_NUMBER);
    check_that(c, branch->arms.count > 0, "there are no arms");
    EACH_SLOT (arm, branch->arms) {
        Prim prim = arm == &LAST(branch->arms) ? PRIM_UNIT : operand_prim(branch->selector);
        check_that(c, arm->value.prim == prim, "an arm's value is of the wrong type");
        check_fits(c, branch->signature, arm->body->results);
    }
}

static void check_loop(Checker *c, const Loop *loop)
{
    check_fits(c, loop->params, loop->initial);
    check_fits(c, loop->params, loop->body->results);
    if (loop->condition)
        check_alike(c, LIST(Operands, operand_bool(true)), loop->condition->results);
    else
        check_that(c, prim_is_integer(operand_prim(loop->counter->limit)), "not a counter");
}

static void check_call(Checker *c, const Call *call)
{
    const Function *callee = string_map_get(&c->functions, call->function);
    check_that(c, callee && !callee->entry, "no such function, or an entry point");
    Copier *copier = copier_new(NULL);
    check_fits_under(c, copier, callee->params, call->arguments);
    check_fits_under(c, copier, callee->signature, operands_of(call->signature));
    Bools consumed = ZEROED(Bools, callee->params.count);
    EACH (position, call->consumed) {
        check_that(c, position >= 0 && position < consumed.count, "no such argument");
        consumed.at[position] = true;
    }
    EACH_INDEX (i, consumed)
        check_that(c, consumed.at[i] || !callee->params.at[i]->type.unique,
                   "the callee consumes more than the call says");
}

static void check_op(Checker *c, const Stm *stm)
{
    const OpInfo *info = stm->exp.op.info;
    bool admitted = false;
    EACH (known, lore_ops(&(Lore){.ops = c->admitting->ops, .tables = c->program->lore->tables}))
        admitted = admitted || known == info;
    if (!admitted)
        check_fail(c, "the lore %s has no %s", c->admitting->name, info->name);
    if (info->check)
        info->check(c, stm);
}

static void check_trace(Checker *c, const Traced *traced)
{
    KzElement element = kz_element_named(traced->element, strlen(traced->element));
    check_kind(c, traced->value, operand_is_array(traced->value) ? KIND_ARRAY : KIND_NUMBER);
    check_that(c,
               element != KZ_NO_ELEMENT &&
                   kz_element_bytes(element) == prim_bytes(operand_prim(traced->value)) &&
                   operand_shape(traced->value).count <= KZ_MAX_RANK,
               "this cannot be printed as that type");
}

static void check_exp(Checker *c, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    switch (exp->kind) {
    case EXP_USE:
    case EXP_OPAQUE:
        return;
    case EXP_TRACE:
        return check_trace(c, &exp->trace);
    case EXP_APPLY:
        return check_apply(c, &exp->apply);
    case EXP_CONVERT:
        return check_convert(c, &exp->convert);
    case EXP_LANE:
        return check_that(
            c, exp->lane.position >= 0 && exp->lane.position < operand_type(exp->lane.vector).lanes,
            "no such lane");
    case EXP_ASSERT:
        EACH (part, exp->assertion.message)
            if (prim_is_float(operand_prim(part.value)))
                check_kind(c, part.value, KIND_NUMBER);
            else if (operand_prim(part.value) != PRIM_UNIT)
                check_sizes(c, LIST(Operands, part.value));
        return check_type(c, type_scalar(PRIM_BOOL), exp->assertion.condition);
    case EXP_INDEX:
        check_slice(c, exp->index.array, exp->index.slice);
        return;
    case EXP_UPDATE:
        check_kind(c, exp->update.array, KIND_ARRAY);
        return check_type(c, check_slice(c, exp->update.array, exp->update.slice),
                          exp->update.value);
    case EXP_LITERAL:
        return check_rows(c, exp->literal.rows);
    case EXP_CONSTANTS:
        EACH (element, exp->constants.elements)
            check_that(c, element.prim == exp->constants.elements.at[0].prim, "the types differ");
        return check_that(c, exp->constants.elements.count > 0, "there are no elements");
    case EXP_IOTA:
        check_sizes(c, LIST(Operands, exp->iota.count));
        check_that(c, prim_is_integer(operand_prim(exp->iota.start)), "not an integer");
        return check_rows(c, LIST(Operands, exp->iota.start, exp->iota.step));
    case EXP_REPLICATE:
        check_element(c, exp->replicate.value);
        check_that(c, exp->replicate.shape.count > 0, "there are no dimensions");
        return check_sizes(c, exp->replicate.shape);
    case EXP_SCRATCH:
        check_that(c, exp->scratch.shape.count > 0, "there are no dimensions");
        return check_sizes(c, exp->scratch.shape);
    case EXP_COPY:
    case EXP_OPEN:
        return check_kind(c, exp_source(exp), KIND_ARRAY);
    case EXP_CLOSE:
        return check_kind(c, exp_source(exp), KIND_ACCUMULATOR);
    case EXP_CONCAT:
        return check_concat(c, &exp->concat);
    case EXP_RESHAPE:
    case EXP_COERCE:
        return check_reshape(c, exp);
    case EXP_PERMUTE:
        return check_permute(c, &exp->permute);
    case EXP_ACCUMULATE:
        return check_accumulate(c, &exp->accumulate);
    case EXP_BRANCH:
        return check_branch(c, &exp->branch);
    case EXP_LOOP:
        return check_loop(c, &exp->loop);
    case EXP_CALL:
        return check_call(c, &exp->call);
    case EXP_OP:
        return check_op(c, stm);
    }
}

/* ---- Scoping ---- */

static void leave_scope(Checker *c, int count)
{
    while (c->scope.count > count)
        id_map_put(&c->visible, POP(c->scope).var->id, NULL);
}

static void check_use(Visitor *v, Operand *operand)
{
    Checker *c = (Checker *)v;
    if (operand->var && !id_map_get(&c->visible, operand->var->id))
        check_fail(c, "%s is not in scope", operand_text(*operand));
}

static void check_notes(Checker *c, const Note *notes, Point point)
{
    for (const Note *note = notes; note; note = note->next)
        if (!lore_carries(c->program->lore, note->table))
            check_fail(c, "the lore does not carry the table %s", note->table->name);
    visit_notes(&c->visitor, &notes, point);
}

static void check_binder(Visitor *v, Var **slot, Point point)
{
    Checker *c = (Checker *)v;
    Var *var = *slot;
    if (id_map_get(&c->bound, var->id))
        check_fail(c, "%s is bound twice", operand_text(operand_of(var)));
    if (var->definition != (point == POINT_LET ? c->stm : NULL))
        check_fail(c, "%s has the wrong definition", operand_text(operand_of(var)));
    visit_declaration(v, var);
    check_sizes(c, var->type.shape);
    check_notes(c, var->notes, point);
    id_map_put(&c->bound, var->id, var);
    id_map_put(&c->visible, var->id, var);
    PUSH(c->scope, (BoundVar){var, point});
}

static void check_stm(Checker *c, const Stm *stm)
{
    Visitor *v = &c->visitor;
    Stm *slots = (Stm *)stm;
    const Checker outer = *c;
    c->stm = stm;
    c->own_scope = c->scope.count;
    if (stm->exp.kind == EXP_OP && c->admitting->inner)
        c->admitting = c->admitting->inner;
    visit_exp(v, &slots->exp);
    leave_scope(c, c->own_scope);
    c->admitting = outer.admitting;

    visit_operands(v, &slots->certificates);
    EACH (certificate, stm->certificates)
        check_kind(c, certificate, KIND_TOKEN);
    check_exp(c, stm);
    check_notes(c, stm->notes, POINT_EXP);
    visit_binders(v, &slots->pattern, POINT_LET);
    check_fits(c, exp_signature(&stm->exp), operands_of(stm->pattern));
    EACH (table, c->program->lore->tables)
        if (table->check)
            table->check(c, stm);
    c->stm = outer.stm;
    c->own_scope = outer.own_scope;
}

static void check_contents(Checker *c, const Body *body)
{
    EACH (stm, body->stms)
        check_stm(c, stm);
    visit_operands(&c->visitor, (Operands *)&body->results);
    check_notes(c, body->notes, POINT_BODY);
}

/* A body does not see a signature. A lambda's parameters end with its body, but counters and a
 * loop's parameters last to the end of their expression. */
static void check_body(Visitor *v, const Body **body)
{
    Checker *c = (Checker *)v;
    while (c->scope.count > 0 && LAST(c->scope).point & (POINT_BRANCH_TYPE | POINT_RETURN_TYPE))
        leave_scope(c, c->scope.count - 1);
    int outside = c->scope.count;
    check_contents(c, *body);
    if (c->stm && c->stm->exp.kind != EXP_LOOP)
        while (outside > c->own_scope && !var_is_counter(c->scope.at[outside - 1].var))
            outside--;
    leave_scope(c, outside);
}

static void check_function(Checker *c, const Function *function)
{
    int outside = c->scope.count;
    activity.function = function->name;
    activity.location = function->location;
    visit_function(&c->visitor, (Function *)function);
    check_fits(c, function->signature, function->body->results);
    EACH (table, c->program->lore->tables)
        if (table->check_function)
            table->check_function(c, function);
    leave_scope(c, outside);
    activity.function = NULL;
}

void program_check(const Program *program)
{
    Checker *c = NEW(Checker, {VISIT_READ, check_use, check_binder, check_body, NULL}, program,
                     .admitting = program->lore);
    EACH (function, program->functions) {
        if (string_map_get(&c->functions, function->name))
            check_fail(c, "two functions are named %s", function->name);
        string_map_put(&c->functions, function->name, function);
    }
    check_count(c, 0, program->constants->results.count);
    check_contents(c, program->constants);
    EACH (function, program->functions)
        check_function(c, function);
    EACH (table, program->lore->tables)
        if (table->check_program)
            table->check_program(c, program);
}
