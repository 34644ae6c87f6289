/* Prepares a program for distribution, which looks for parallelism in nests alone. Inside a nest,
 * whatever fills an array becomes a map:
 *
 *     replicate m x  =>  map j < m { x }
 *     iota m         =>  map j < m { j }
 *     concat a b     =>  map j < p + q { if j < p then a[j] else b[j - p] }
 *
 * So do copies, reshapes that must copy, and rows that a map gives as mere views. Calls there are
 * inlined, unless they recurse or a thread can make them. A reshaped slice, such as the window of a
 * convolution, is read where it lies, since a device divides more cheaply than it copies. */
#include "ir/origin.h"
#include "ir/query.h"
#include "ir/tables/access.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/extract.h"
#include "passes/kernels/forms.h"
#include "passes/rules.h"
#include "passes/simplify/simplify.h"

DEFINE_RULE(RULE_RESHAPED, "index-of-reshaped-slice");

/* ---- Kinds of function ---- */

static bool calls_outside(const Stm *stm, void *functions)
{
    return stm->exp.kind == EXP_CALL && !string_map_get(functions, stm->exp.call.function);
}

static bool any_array(Vars vars)
{
    EACH (var, vars)
        if (var->type.shape.count > 0)
            return true;
    return false;
}

static bool needs_host(const Stm *stm, void *thread_functions)
{
    return any_array(stm->pattern) || stm->exp.kind == EXP_TRACE ||
           calls_outside(stm, thread_functions);
}

/* A function comes after those it calls unless it recurses, so one sweep finds these sets. */
StringMap program_thread_functions(const Program *program)
{
    StringMap found = {0};
    EACH (function, program->functions)
        if (!any_array(function->params) && !body_contains(function->body, needs_host, &found) &&
            lambda_free_vars((Lambda){function->params, function->body}).count == 0)
            string_map_put(&found, function->name, function);
    return found;
}

static StringMap inlinable_functions(const Program *program)
{
    StringMap found = {0};
    EACH (function, program->functions)
        if (!body_contains(function->body, calls_outside, &found))
            string_map_put(&found, function->name, function);
    return found;
}

/* ---- Reshaped slices ---- */

static bool reshapes_slice(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *slice = stm->exp.kind == EXP_RESHAPE
                           ? operand_definition(operand_origin(stm->exp.reshape.array), EXP_INDEX)
                           : NULL;
    return slice && !slice_is_contiguous(operand_shape(slice->index.array), slice->index.slice);
}

/* flatten(a[y:y + 3, x:x + 3])[p] => a[y:y + 3, x:x + 3][p / 3, p % 3] */
static bool index_of_reshaped_slice(Rewrite *rw, const Exp *exp)
{
    const Exp *view = rewrite_definition(rw, exp->index.array, EXP_RESHAPE);
    if (!view || !stm_is_load(rw->stm) || !reshapes_slice(exp->index.array.var->definition, NULL))
        return false;
    return rewrite_to_operand(
        rw, emit_reshaped_element(rw->builder, view->reshape, load_indices(rw->stm)));
}

static const RuleSet SLICE_RULES = {
    (const Rule[]){{RULE_RESHAPED, EXP_INDEX, index_of_reshaped_slice}, {0}}};

/* ---- Inside nests ---- */

typedef struct {
    Copier copier;
    const StringMap *thread_functions;
    StringMap inlinable;
    VarSet params;
    int depth; /* of nests */
} NestNormaliser;

/* The array of this shape whose trailing dimensions are those of `value`, and repeat it. */
static Operand emit_spread(Builder *b, Operands shape, Operand value)
{
    Tabulation each = tabulation_open(b, shape);
    Operand element = emit_index(b, value, TAKE_LAST(each.indices, operand_shape(value).count));
    return tabulation_close(b, each, (Operands){0}, LIST(Operands, element)).at[0];
}

static Operand emit_iota_map(Builder *b, Iota iota)
{
    Tabulation each = tabulation_open(b, LIST(Operands, iota.count));
    Operand steps = emit_convert(b, CONVERT_SIGNED, operand_prim(iota.start), each.indices.at[0]);
    Operand element =
        emit_binary(b, SCALAR_ADD, iota.start, emit_binary(b, SCALAR_MUL, steps, iota.step));
    return tabulation_close(b, each, (Operands){0}, LIST(Operands, element)).at[0];
}

static Operand emit_reshape_map(Builder *b, Reshape reshape)
{
    Tabulation each = tabulation_open(b, reshape.shape);
    Operand element = emit_reshaped_element(b, reshape, each.indices);
    return tabulation_close(b, each, (Operands){0}, LIST(Operands, element)).at[0];
}

static Operand emit_joined_element(Builder *b, Operands parts, Operands indices)
{
    if (parts.count == 1)
        return emit_index(b, parts.at[0], indices);
    Operand length = operand_shape(parts.at[0]).at[0];
    Operand is_first = emit_binary(b, SCALAR_LT, indices.at[0], length);
    Stms outer = body_open(b);
    Operand element = emit_index(b, parts.at[0], indices);
    const Body *then = body_close(b, (Stms){0}, LIST(Operands, element));
    indices = CLONE(indices);
    indices.at[0] = emit_binary(b, SCALAR_SUB, indices.at[0], length);
    element = emit_joined_element(b, DROP(parts, 1), indices);
    return emit_if(b, is_first, then, body_close(b, outer, LIST(Operands, element))).at[0];
}

static Operand emit_filling_map(Builder *b, const Exp *exp, Operands shape)
{
    if (exp->kind == EXP_IOTA)
        return emit_iota_map(b, exp->iota);
    if (exp->kind == EXP_RESHAPE)
        return emit_reshape_map(b, exp->reshape);
    if (exp->kind != EXP_CONCAT)
        return emit_spread(b, shape,
                           exp->kind == EXP_COPY ? exp->copy.value : exp->replicate.value);
    Tabulation each = tabulation_open(b, shape);
    Operand element = emit_joined_element(b, exp->concat.arrays, each.indices);
    return tabulation_close(b, each, (Operands){0}, LIST(Operands, element)).at[0];
}

static bool fills_array(const NestNormaliser *n, const Exp *exp)
{
    enum { MOST_PARTS = 8 };
    if (exp->kind == EXP_RESHAPE) {
        Operand source = operand_origin(exp->reshape.array);
        return source.var->definition && !array_is_dense(source, &n->params);
    }
    return exp->kind == EXP_IOTA || exp->kind == EXP_REPLICATE || exp->kind == EXP_COPY ||
           (exp->kind == EXP_CONCAT && exp->concat.arrays.count <= MOST_PARTS);
}

static bool map_for_filling(Copier *c, const Stm *stm)
{
    if (!fills_array((NestNormaliser *)c, &stm->exp))
        return false;
    Exp exp = copy_exp(c, &stm->exp);
    Operand array =
        emit_filling_map(c->builder, &exp, copy_operands(c, stm->pattern.at[0]->type.shape));
    /* The map is still the last statement, and still being built. */
    ((Stm *)array.var->definition)->certificates = copy_operands(c, stm->certificates);
    copier_map_all(c, stm->pattern, LIST(Operands, array));
    return true;
}

static bool inline_call(NestNormaliser *n, const Stm *stm)
{
    const Call *call = stm->exp.kind == EXP_CALL ? &stm->exp.call : NULL;
    const Function *callee = call ? string_map_get(&n->inlinable, call->function) : NULL;
    if (!callee || string_map_get(n->thread_functions, call->function))
        return false;
    Copier *c = &n->copier;
    Operands arguments = copy_operands(c, call->arguments);
    Operands results = copy_apply(c, (Lambda){callee->params, callee->body}, arguments);
    copier_map_all(c, stm->pattern,
                   emit_given(c->builder, copy_operands(c, stm->certificates), results));
    return true;
}

/* A row that is only a view would be copied by one thread. */
static const Body *copy_rows_by_maps(Copier *c, const Nest *map)
{
    Stms outer = body_open(c->builder);
    Operands results = CLONE(copy_inline(c, map->body));
    VarSet made = {0};
    EACH (stm, c->builder->stms)
        if (!exp_has(&stm->exp, NATURE_VIEW))
            var_set_add_all(&made, stm->pattern);
    EACH_SLOT (row, results)
        if (operand_is_array(*row) && !var_set_has(&made, operand_origin(*row).var))
            *row = emit_spread(c->builder, operand_shape(*row), *row);
    return body_close(c->builder, outer, results);
}

static void normalise_stm(Copier *c, const Stm *stm)
{
    NestNormaliser *n = (NestNormaliser *)c;
    if (n->depth > 0 && (map_for_filling(c, stm) || inline_call(n, stm)))
        return;
    const Nest *nest = exp_nest(&stm->exp);
    int entered = nest || stm->exp.kind == EXP_ACCUMULATE;
    n->depth += entered;
    if (nest && nest_is_map(nest)) {
        Nest map = {copy_binders(c, nest->space, POINT_LAMBDA_PARAM),
                    .accumulators = copy_operands(c, nest->accumulators)};
        map.body = copy_rows_by_maps(c, nest);
        copy_stm_as(c, stm, exp_soac(map));
    } else {
        copy_stm(c, stm);
    }
    n->depth -= entered;
}

const Program *program_normalise_nests(const Program *program, const StringMap *thread_functions)
{
    if (program_contains(program, reshapes_slice, NULL))
        program = program_simplify(program,
                                   (SimplifyOptions){LIST(RuleSets, &SLICE_RULES), .fused = true});
    Builder builder = {.lore = lore_with(&lore_soacs, &table_aliases)};
    NestNormaliser n = {.thread_functions = thread_functions,
                        .inlinable = inlinable_functions(program)};
    copier_init(&n.copier, &builder);
    n.copier.statement = normalise_stm;
    EACH (function, program->functions)
        var_set_add_all(&n.params, function->params);
    return copy_program(&n.copier, program);
}
