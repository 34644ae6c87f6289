/* Folds and accumulations whose operator works on rows element by element, such as `map2 (+)`. They
 * become folds over the elements, which need no arrays for their intermediate values.
 *
 * `interchange-folds` swaps the fold with the map in its operator, which gives a GPU more threads:
 *
 *     reduce (map2 op) i < n { a[i] }  =>  map j < m { reduce op i < n { a[i, j] } }
 *
 * `accumulate-rows` does the like for accumulations and histograms, on every back end:
 *
 *     accumulate acc[k] = row by (map2 op)  =>  map j < m { accumulate acc[k, j] = row[j] by op }
 *
 * Both are legal if the operator is one map, which reads its operands only at its counter. */
#include "ir/copy.h"
#include "ir/query.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_ACCUMULATE, "accumulate-elements");
DEFINE_RULE(RULE_INTERCHANGE, "interchange-fold");

/* ---- Recognising the operator ---- */

typedef struct {
    Copier copier;
    const Var *counter;
    IdMap elements; /* from each parameter to the Var for its element */
} Peeler;

static void peel_stm(Copier *c, const Stm *stm)
{
    const Peeler *peeler = (Peeler *)c;
    const Index *index = stm->exp.kind == EXP_INDEX ? &stm->exp.index : NULL;
    Var *element = index ? id_map_get(&peeler->elements, index->array.var->id) : NULL;
    if (!element || index->slice.at[0].ranged || index->slice.at[0].start.var != peeler->counter)
        return copy_stm(c, stm);
    Exp rest = {EXP_INDEX, .index = {operand_of(element), DROP(index->slice, 1)}};
    copy_stm_as(c, stm,
                rest.index.slice.count ? copy_exp(c, &rest)
                                       : (Exp){EXP_USE, .use = {operand_of(element)}});
}

Lambda lambda_at(Builder *b, Lambda lambda, const Var *counter)
{
    Peeler peeler = {*copier_new(b), counter};
    peeler.copier.statement = peel_stm;
    Lambda peeled = {0};
    EACH (param, lambda.params) {
        PUSH(peeled.params, var_new(param->name, type_peel(param->type, 1)));
        id_map_put(&peeler.elements, param->id, LAST(peeled.params));
    }
    peeled.body = copy_body(&peeler.copier, lambda.body);
    VarSet gone = {0};
    var_set_add_all(&gone, lambda.params);
    return var_set_has_any(&gone, lambda_free_vars(peeled)) ? (Lambda){0} : peeled;
}

Lambda element_operator(Builder *b, Lambda op)
{
    const Stm *stm = op.body && op.body->stms.count == 1 ? op.body->stms.at[0] : NULL;
    const Nest *map = stm ? exp_nest(&stm->exp) : NULL;
    if (!map || !nest_is_map(map) || !operands_equal(op.body->results, operands_of(stm->pattern)))
        return (Lambda){0};
    Lambda element = lambda_at(b, (Lambda){op.params, map->body}, map->space.at[0]);
    return element.body && vars_find(lambda_free_vars(element), map->space.at[0]) < 0 ? element
                                                                                      : (Lambda){0};
}

static void replace(Copier *c, const Stm *stm, Operands results)
{
    Operands certificates = copy_operands(c, stm->certificates);
    copier_map_all(c, stm->pattern, emit_given(c->builder, certificates, results));
}

/* ---- Accumulations: on every back end ---- */

static Operands emit_accumulation(Builder *b, Accumulate whole)
{
    Lambda element = element_operator(b, whole.op);
    if (!element.body)
        return emit(b, (Exp){EXP_ACCUMULATE, .accumulate = whole});
    Tabulation each = tabulation_open(b, TAKE(operand_shape(whole.values.at[0]), 1));
    Accumulate part = {whole.accumulators, CONCAT(whole.indices, each.indices),
                       emit_index_each(b, whole.values, each.indices), element};
    Operands successors = emit_accumulation(b, part);
    return tabulation_close(b, each, whole.accumulators, successors);
}

static Operands emit_bins_by_accumulation(Builder *b, LoneFold lone)
{
    if (!nest_folds_arrays(&(Nest){.folds = {&lone.fold, 1}}))
        return emit_lone_fold(b, lone);
    Operands accumulators = emit_each(b, EXP_OPEN, lone.fold.destinations);
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands fed = emit_index_each(b, lone.inputs, each.indices);
    Operands successors = emit_accumulation(
        b, (Accumulate){accumulators, TAKE(fed, lone.fold.rank), DROP(fed, lone.fold.rank),
                        copy_lambda(copier_new(b), lone.fold.op)});
    return emit_each(b, EXP_CLOSE, tabulation_close(b, each, accumulators, successors));
}

static void accumulate_stm(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    const Nest *nest = exp_nest(&exp);
    if (nest && nest_is_histogram(nest) && nest_folds_arrays(nest) &&
        rule_try(RULE_ACCUMULATE, stm))
        replace(c, stm, emit_fission(c->builder, nest, emit_bins_by_accumulation));
    else if (exp.kind == EXP_ACCUMULATE && element_operator(c->builder, exp.accumulate.op).body &&
             rule_try(RULE_ACCUMULATE, stm))
        replace(c, stm, emit_accumulation(c->builder, exp.accumulate));
    else
        copy_stm_as(c, stm, exp);
}

/* ---- Interchange: on a GPU, where the elements are so much more parallelism ---- */

/* One histogram over all the elements, with a further index for the position in the row. */
static Operands emit_element_bins(Builder *b, LoneFold lone, Lambda element)
{
    Operand length = operand_shape(lone.fold.neutral.at[0]).at[0];
    LoneFold flat = {{element, .commutative = true, lone.fold.destinations, lone.fold.rank + 1}};
    flat.width = emit_binary(b, SCALAR_MUL, lone.width, length);
    Operand has_elements = emit_binary(b, SCALAR_LT, operand_size(0), length);
    Stms outer = body_open(b);
    flat.fold.neutral = emit_index_each(b, lone.fold.neutral, LIST(Operands, operand_size(0)));

    Tabulation each = tabulation_open(b, LIST(Operands, flat.width));
    Operand row = emit_binary(b, SCALAR_UDIV, each.indices.at[0], length);
    Operand column = emit_binary(b, SCALAR_UMOD, each.indices.at[0], length);
    Operands fed = emit_index_each(b, TAKE(lone.inputs, lone.fold.rank), LIST(Operands, row));
    PUSH(fed, column);
    APPEND(fed, emit_index_each(b, DROP(lone.inputs, lone.fold.rank), LIST(Operands, row, column)));
    flat.inputs = tabulation_close(b, each, (Operands){0}, fed);

    Operands bins = emit_interchanged(b, flat);
    const Body *then = body_close(b, outer, bins);
    return emit_if(b, has_elements, then, body_close(b, body_open(b), lone.fold.destinations));
}

static Operand emit_transpose(Builder *b, Operand array)
{
    Ints order = LIST(Ints, 1, 0);
    while (order.count < operand_shape(array).count)
        PUSH(order, order.count);
    return emit_value(b, (Exp){EXP_PERMUTE, .permute = {array, order}});
}

/* The neutral row may be anything whose elements are neutral, so its first serves every column. */
static Operands emit_column_folds(Builder *b, LoneFold lone, Lambda element)
{
    Tabulation each = tabulation_open(b, TAKE(operand_shape(lone.fold.neutral.at[0]), 1));
    LoneFold column = {
        {element, .commutative = lone.fold.commutative}, lone.width, .scans = lone.scans};
    column.fold.neutral = emit_index_each(b, lone.fold.neutral, LIST(Operands, operand_size(0)));
    EACH (input, lone.inputs)
        PUSH(column.inputs, emit_index(b, emit_transpose(b, input), each.indices));
    Operands results =
        CLONE(tabulation_close(b, each, (Operands){0}, emit_interchanged(b, column)));
    EACH_SLOT (running, DROP(results, lone.fold.neutral.count))
        *running = emit_copy(b, emit_transpose(b, *running));
    return results;
}

Operands emit_interchanged(Builder *b, LoneFold lone)
{
    Lambda element = element_operator(b, lone.fold.op);
    if (!element.body)
        return emit_lone_fold(b, lone);
    return (lone.fold.rank > 0 ? emit_element_bins : emit_column_folds)(b, lone, element);
}

static void interchange_stm(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    const Nest *nest = exp_nest(&exp);
    bool worthwhile = false;
    if (nest)
        EACH (fold, nest->folds)
            worthwhile = worthwhile || element_operator(c->builder, fold.op).body;
    if (worthwhile && rule_try(RULE_INTERCHANGE, stm))
        replace(c, stm, emit_fission(c->builder, nest, emit_interchanged));
    else
        copy_stm_as(c, stm, exp);
}

/* ---- The passes ---- */

static const Program *rewrite(const Program *program, void (*statement)(Copier *, const Stm *))
{
    Copier *copier = copier_new(&(Builder){.lore = &lore_soacs});
    copier->statement = statement;
    return copy_program(copier, program);
}

static bool combines(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_ACCUMULATE ||
           (exp_nest(&stm->exp) && nest_is_histogram(exp_nest(&stm->exp)));
}

static const Program *accumulate_rows(const Program *program)
{
    if (!program_contains(program, combines, NULL))
        return program;
    return rewrite(program, accumulate_stm);
}

static const Program *interchange_folds(const Program *program)
{
    return rewrite(program, interchange_stm);
}

const Pass pass_accumulate_rows = {"accumulate-rows", "soacs", NULL, accumulate_rows};
const Pass pass_interchange_folds = {"interchange-folds", "soacs", NULL, interchange_folds};
