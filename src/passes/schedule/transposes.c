/* Copies against the layout become maps, so that they can be staged as any transposed read is.
 *
 *     b = copy (transpose a)    =>    b = segmap i, j { (transpose a)[i, j] }
 *
 * So do those that explicit memory would make, where an array must be row-major or is put into
 * another. A new array with the same elements can stand anywhere for the old. */
#include "ir/nest.h"
#include "ir/tables/access.h"
#include "passes/pass.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_TRANSPOSE, "transpose-by-map");

typedef struct {
    Copier copier;
    const Body *dense; /* a body whose results must be row-major */
    bool is_loop;      /* but then only the arrays that it makes: others keep their strides */
} Transposer;

static bool is_transposed(Operand value)
{
    if (!operand_is_array(value) || operand_prim(value) == PRIM_UNIT)
        return false;
    int unit = array_unit_dimension(value);
    return unit >= 0 && unit < operand_shape(value).count - 1;
}

static Operand emit_row_major(Builder *b, Operand array)
{
    if (!is_transposed(array) || !rule_try(RULE_TRANSPOSE, array.var->definition))
        return array;
    Nest map = {0};
    EACH (extent, operand_shape(array))
        PUSH(map.space, var_counter("i", extent));
    Stms outer = body_open(b);
    Operand element = emit_index(b, array, operands_of(map.space));
    map.body = body_close(b, outer, LIST(Operands, element));
    return emit_value(b, exp_kernel(map));
}

static bool is_made_by(const Body *body, Operand array)
{
    EACH (stm, body->stms)
        if (stm == array.var->definition)
            return !exp_has(&stm->exp, NATURE_VIEW) || is_made_by(body, exp_source(&stm->exp));
    return false;
}

static const Body *transpose_results(Copier *c, const Body *body)
{
    Transposer around = *(Transposer *)c;
    Stms outer = body_open(c->builder);
    Operands results = CLONE(copy_inline(c, body));
    EACH_INDEX (i, body == around.dense ? results : (Operands){0})
        if (is_transposed(results.at[i]) &&
            (!around.is_loop || is_made_by(body, body->results.at[i])))
            results.at[i] = emit_row_major(c->builder, results.at[i]);
    *(Transposer *)c = (Transposer){*c, around.dense, around.is_loop};
    return body_close(c->builder, outer, results);
}

static void transpose_operands(Copier *c, const Stm *stm)
{
    Transposer *t = (Transposer *)c;
    Builder *b = c->builder;
    if (exp_nest(&stm->exp)) {
        c->statement = copy_stm;
        copy_stm(c, stm);
        c->statement = transpose_operands;
        return;
    }
    t->dense = stm->exp.kind == EXP_LOOP ? stm->exp.loop.body : NULL;
    t->is_loop = true;
    Exp exp = copy_exp(c, &stm->exp);
    Operands copied = exp.kind == EXP_COPY      ? (Operands){&exp.copy.value, 1}
                      : exp.kind == EXP_RESHAPE ? (Operands){&exp.reshape.array, 1}
                      : exp.kind == EXP_UPDATE  ? (Operands){&exp.update.value, 1}
                      : exp.kind == EXP_CONCAT  ? exp.concat.arrays
                      : exp.kind == EXP_CALL    ? exp.call.arguments
                                                : (Operands){0};
    int first = b->stms.count;
    EACH_SLOT (operand, copied)
        *operand = emit_row_major(b, *operand);
    certify_from(b, first, copy_operands(c, stm->certificates));
    if (exp.kind == EXP_COPY && b->stms.count > first)
        copier_map(c, stm->pattern.at[0], exp.copy.value);
    else
        copy_stm_as(c, stm, exp);
}

static const Program *expose_transposes(const Program *program)
{
    Transposer t = {*copier_new(NEW(Builder, &lore_kernels))};
    t.copier.statement = transpose_operands;
    t.copier.body = transpose_results;
    Program *result = NEW(Program, &lore_kernels, copy_body(&t.copier, program->constants));
    EACH (function, program->functions) {
        t = (Transposer){t.copier, function->body};
        PUSH(result->functions, copy_function(&t.copier, function));
    }
    return result;
}

const Pass pass_expose_transposes = {"expose-transposes", "kernels", NULL, expose_transposes};
