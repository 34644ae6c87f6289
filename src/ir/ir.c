#include "ir/ir.h"

#include "ir/lore.h"
#include "support/ambient.h"

#include <ctype.h>
#include <string.h>

const char *const SPACE_NAMES[] = {"host", "global", "shared", "private", NULL};
const char *const ATTRIBUTE_NAMES[] = {"sequential", "sequential_outer", "sequential_inner",
                                       "unroll",     "inline",           "noinline",
                                       "warn",       "no_outer",         "no_blocks",
                                       "by_blocks",  "no_ragged",        "shortcut",
                                       "required",   "repeatable",       "fast_math",
                                       "scheduled",  "in_bounds",        "narrow",
                                       "grouped",    "across",           "async",
                                       "tensor",     "debug_nans",       "derived",
                                       NULL};

#define KEYWORD_ROW(KIND, member, Payload, keyword, nature) keyword,
const char *const EXP_KEYWORDS[] = {EXP_KINDS(KEYWORD_ROW) NULL};

#define NATURE_ROW(KIND, member, Payload, keyword, nature) nature,
static const unsigned NATURES[] = {EXP_KINDS(NATURE_ROW)};

const char *traced_heading(const Traced *traced)
{
    return *traced->role ? format("%s (%s)", traced->label, traced->role) : traced->label;
}

Operand operand_of(Var *var)
{
    return (Operand){.var = var};
}

Operand operand_constant(Scalar constant)
{
    return (Operand){.constant = constant};
}

Operand operand_integer(Prim prim, int64_t value)
{
    return operand_constant(scalar_of_integer(prim, value));
}

Operand operand_size(int64_t value)
{
    return operand_integer(PRIM_I64, value);
}

Operand operand_bool(bool value)
{
    return operand_integer(PRIM_BOOL, value);
}

Operands operands_of(Vars vars)
{
    Operands operands = ZEROED(Operands, vars.count);
    EACH_INDEX (i, vars)
        operands.at[i].var = vars.at[i];
    return operands;
}

bool operand_equal(Operand a, Operand b)
{
    return a.var == b.var && (a.var || scalar_equal(a.constant, b.constant));
}

bool operands_equal(Operands a, Operands b)
{
    if (a.count != b.count)
        return false;
    EACH_INDEX (i, a)
        if (!operand_equal(a.at[i], b.at[i]))
            return false;
    return true;
}

bool operand_is(Operand operand, int64_t value)
{
    Prim prim = operand.constant.prim;
    return !operand.var && (prim == PRIM_BOOL || prim_is_integer(prim)) &&
           operand.constant.integer == value;
}

Type type_scalar(Prim prim)
{
    return (Type){.kind = prim == PRIM_UNIT ? KIND_TOKEN : KIND_NUMBER, .prim = prim};
}

Type type_region(Space space)
{
    return (Type){.kind = KIND_REGION, .space = space};
}

Type type_array(Type row, Operands outer)
{
    if (outer.count == 0)
        return row;
    Kind kind = row.kind == KIND_ACCUMULATOR ? KIND_ACCUMULATOR : KIND_ARRAY;
    return (Type){.kind = kind, .prim = row.prim, .shape = CONCAT(outer, row.shape)};
}

Type type_peel(Type type, int count)
{
    if (count == type.shape.count)
        return type_scalar(type.prim);
    return (Type){.kind = type.kind, .prim = type.prim, .shape = DROP(type.shape, count)};
}

bool type_equal(Type a, Type b)
{
    return a.kind == b.kind && a.prim == b.prim && a.space == b.space && a.lanes == b.lanes &&
           operands_equal(a.shape, b.shape);
}

Type operand_type(Operand operand)
{
    Type type = operand.var ? operand.var->type : type_scalar(operand.constant.prim);
    type.unique = false;
    return type;
}

Prim operand_prim(Operand operand)
{
    return operand.var ? operand.var->type.prim : operand.constant.prim;
}

Operands operand_shape(Operand operand)
{
    return operand.var ? operand.var->type.shape : (Operands){0};
}

int operands_bytes(Operands numbers)
{
    int bytes = 0;
    EACH (number, numbers)
        bytes += prim_bytes(operand_prim(number));
    return bytes;
}

bool operand_is_array(Operand operand)
{
    return operand.var && operand.var->type.kind == KIND_ARRAY;
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *tidy_name(const char *name)
{
    if (!name || !*name || isdigit((unsigned char)*name))
        return NULL;
    const char *stray = name;
    while (is_name_character(*stray))
        stray++;
    if (*stray)
        return tidy_name(string_copy(name, (size_t)(stray - name)));
    return string_equal(name, "true") || string_equal(name, "false") ? NULL : name;
}

Var *var_new(const char *name, Type type)
{
    return NEW(Var, .id = ambient->variables++, .name = tidy_name(name), .type = type);
}

Var *var_counter(const char *name, Operand limit)
{
    Var *counter = var_new(name, operand_type(limit));
    counter->limit = limit;
    return counter;
}

int vars_find(Vars vars, const Var *var)
{
    EACH_INDEX (i, vars)
        if (vars.at[i] == var)
            return i;
    return -1;
}

bool var_is_counter(const Var *var)
{
    return operand_prim(var->limit) != PRIM_UNIT;
}

void operand_suggest_name(Operand operand, const char *name)
{
    if (operand.var && !operand.var->name)
        operand.var->name = tidy_name(name);
}

const Operand *operand_arguments(Operand operand, ScalarOp op)
{
    const Exp *exp = operand_definition(operand, EXP_APPLY);
    return exp && exp->apply.op == op ? exp->apply.arguments.at : NULL;
}

int var_position(const Var *var)
{
    int position = 0;
    while (var->definition->pattern.at[position] != var)
        position++;
    return position;
}

Subscript subscript_at(Operand position)
{
    return (Subscript){.start = position};
}

Subscript subscript_range(Operand start, Operand count, Operand stride)
{
    return (Subscript){true, start, count, stride};
}

Slice slice_at(Operands shape, Operands indices)
{
    Slice slice = ZEROED(Slice, shape.count);
    EACH_INDEX (i, shape)
        slice.at[i] = i < indices.count
                          ? subscript_at(indices.at[i])
                          : subscript_range(operand_size(0), shape.at[i], operand_size(1));
    return slice;
}

Operands slice_shape(Slice slice)
{
    Operands shape = {0};
    EACH (subscript, slice)
        if (subscript.ranged)
            PUSH(shape, subscript.count);
    return shape;
}

const char *exp_keyword(const Exp *exp)
{
    if (exp->kind == EXP_APPLY)
        return SCALAR_OP_NAMES[exp->apply.op];
    return exp->kind == EXP_OP ? exp->op.info->name : EXP_KEYWORDS[exp->kind];
}

bool exp_has(const Exp *exp, Nature nature)
{
    return (exp->kind == EXP_OP ? exp->op.info->nature : NATURES[exp->kind]) & nature;
}

/* The payload of every such expression begins with its source. */
Operand exp_source(const Exp *exp)
{
    return exp->use.value;
}

Operands exp_consumed(const Exp *exp)
{
    Operands consumed = {0};
    if (exp->kind == EXP_OP && exp->op.info->consumed)
        return exp->op.info->consumed(exp->op.data);
    if (exp->kind == EXP_ACCUMULATE)
        return exp->accumulate.accumulators;
    if (exp->kind == EXP_CALL) {
        EACH (position, exp->call.consumed)
            PUSH(consumed, exp->call.arguments.at[position]);
    } else if (exp_has(exp, NATURE_IN_PLACE)) {
        PUSH(consumed, exp_source(exp));
    }
    return consumed;
}

const Exp *operand_definition(Operand operand, ExpKind kind)
{
    const Stm *stm = operand.var ? operand.var->definition : NULL;
    return stm && stm->exp.kind == kind ? &stm->exp : NULL;
}

Interfaces interface_leaves(Interfaces values)
{
    Interfaces leaves = {0};
    EACH (value, values) {
        if (value.form == FORM_PLAIN)
            PUSH(leaves, value);
        else
            APPEND(leaves, interface_leaves(value.members));
    }
    return leaves;
}

const Function *program_function(const Program *program, const char *name)
{
    EACH (function, program->functions)
        if (string_equal(function->name, name))
            return function;
    return NULL;
}
