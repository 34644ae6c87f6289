#include "ir/product.h"

#include "ir/check.h"
#include "ir/evaluate.h"
#include "ir/target.h"
#include "ir/visit.h"

static int factor_extent(Factor factor, int dimension)
{
    return (int)operand_shape(factor.array).at[dimension].constant.integer;
}

int product_warp_columns(int warp_rows)
{
    return current_target.block_threads / PRODUCT_LANES / warp_rows;
}

WarpShape product_warp_shape(const MatrixProduct *p)
{
    return (WarpShape){factor_extent(p->rows, 0) / p->warp_rows,
                       factor_extent(p->columns, 0) / product_warp_columns(p->warp_rows)};
}

static void visit_factor(Visitor *v, Factor *factor)
{
    factor->is_unsigned = visit_option(v, "unsigned ", factor->is_unsigned);
    visit_operand(v, &factor->array);
}

static void visit_product(Visitor *v, void *data)
{
    MatrixProduct *product = data;
    visit_word(v, " ");
    visit_operand(v, &product->sums);
    visit_word(v, " + ");
    visit_factor(v, &product->rows);
    visit_word(v, " by ");
    visit_factor(v, &product->columns);
    visit_word(v, " depth ");
    visit_operand(v, &product->depth);
    visit_word(v, " warp_rows ");
    visit_number(v, &product->warp_rows);
}

static Vars product_signature(const void *data)
{
    return vars_like(LIST(Operands, ((const MatrixProduct *)data)->sums));
}

static void check_product(Checker *checker, const Stm *stm)
{
    const MatrixProduct *p = stm->exp.op.data;
    Prim prim = operand_prim(p->rows.array);
    check_kind(checker, p->sums, KIND_TILE);
    check_sizes(checker, LIST(Operands, p->depth));
    EACH (side, LIST(Operands, p->rows.array, p->columns.array)) {
        Operands shape = operand_shape(side);
        check_that(checker,
                   operand_prim(side) == prim && shape.count == 2 && !shape.at[0].var &&
                       !shape.at[1].var && operand_is(shape.at[1], factor_extent(p->rows, 1)),
                   "a product's sides are not constant matrices of one type and depth");
    }
    check_that(checker,
               operand_prim(p->sums) == (prim == PRIM_I8 ? PRIM_I32 : PRIM_F32) &&
                   p->warp_rows > 0 && product_warp_columns(p->warp_rows) > 0,
               "tensor cores have no such product");
    WarpShape warp = product_warp_shape(p);
    check_that(checker,
               warp.rows % PIECE_ROWS == 0 && warp.columns % PIECE_COLUMNS == 0 &&
                   factor_extent(p->rows, 1) * prim_bytes(prim) % PIECE_DEPTH_BYTES == 0 &&
                   p->sums.var->type.lanes * PRODUCT_LANES == warp.rows * warp.columns,
               "a product is not made of whole pieces");
}

static Scalar factor_element(Factor factor, Value line, int64_t k, Prim sum)
{
    return scalar_convert(factor.is_unsigned ? CONVERT_UNSIGNED : CONVERT_SIGNED, sum,
                          value_row(line, k).scalar);
}

static Scalar add_products(Evaluator *e, const MatrixProduct *p, Scalar sum, int i, int j)
{
    Value row = value_row(evaluate_operand(e, p->rows.array), i);
    Value column = value_row(evaluate_operand(e, p->columns.array), j);
    for (int64_t k = 0, depth = evaluate_size(e, p->depth); k < depth; k++) {
        Scalar factors[] = {factor_element(p->rows, row, k, sum.prim),
                            factor_element(p->columns, column, k, sum.prim)};
        sum = scalar_apply(SCALAR_ADD, (Scalar[]){sum, scalar_apply(SCALAR_MUL, factors)});
    }
    return sum;
}

static void evaluate_product(Evaluator *e, const Stm *stm, Value *results)
{
    const MatrixProduct *p = stm->exp.op.data;
    WarpShape shape = product_warp_shape(p);
    int warps = product_warp_columns(p->warp_rows), pieces = shape.columns / PIECE_COLUMNS;
    results[0] = value_copy(evaluate_operand(e, p->sums));
    for (int thread = 0; thread < current_target.block_threads; thread++) {
        int warp = thread / PRODUCT_LANES, lane = thread % PRODUCT_LANES;
        for (int slot = 0; slot < p->sums.var->type.lanes; slot++) {
            int i = warp / warps * shape.rows + slot / 4 / pieces * PIECE_ROWS;
            int j = warp % warps * shape.columns + slot / 4 % pieces * PIECE_COLUMNS;
            Value place = value_place(value_place(results[0], thread), slot);
            Scalar sum = add_products(e, p, value_at(place).scalar, i + lane / 4 + slot / 2 % 2 * 8,
                                      j + lane % 4 * 2 + slot % 2);
            value_assign(place, value_scalar(sum));
        }
    }
}

const OpInfo op_product = {.name = "product",
                           .size = sizeof(MatrixProduct),
                           .visit = visit_product,
                           .signature = product_signature,
                           .check = check_product,
                           .evaluate = evaluate_product};
