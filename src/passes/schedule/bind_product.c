/* The maps around a sum that `tensorise` has marked become one `product` (ir/product.h):
 *
 *     map i { map j { loop s = sums[i, j] for k < depth { s + f32(a[k, i]) * f32(b[k, j]) } } }
 *
 *     product sums + transpose(a) by transpose(b) depth depth
 *
 * All three arrays must be the block's own. Otherwise the maps are bound like any others. */
#include "ir/tables/access.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/binder.h"
#include "passes/schedule/tensorise.h"

static bool find_sum(Axes maps, Axis *loop)
{
    const Body *body = LAST(maps).body;
    return maps.count == 2 && maps.at[0].initial.count == 0 && body->stms.count > 0 &&
           stm_is_axis(LAST(body->stms), loop) && axis_holds_only(maps.at[1], *loop) &&
           axis_is_regular_in(maps.at[0], *loop) && loop_product(*loop) &&
           (loop_product(*loop)->attributes & ATTRIBUTE_TENSOR);
}

bool maps_multiply(Axes maps)
{
    return find_sum(maps, &(Axis){0});
}

/* Gives null unless the value is an element of an array that the block has made. */
static Held *find_element(const BlockBinder *s, Operand value, Operands *indices)
{
    const Stm *load = value.var ? value.var->definition : NULL;
    if (!load || !stm_is_load(load))
        return NULL;
    *indices = load_indices(load);
    Held *held = find_held(s, load->exp.index.array, indices);
    return indices->count == 2 ? held : NULL;
}

/* Where a product reads one of its sides. */
typedef struct {
    Held *held;
    int depth;     /* which of the array's dimensions that is */
    Operand first; /* along it */
    bool is_unsigned;
} FactorRead;

typedef struct {
    const BlockBinder *binder;
    Vars outside;
    const Var *step;
    int depth; /* at most */
} ProductSite;

/* The counter, or that plus a multiple of the depth. */
static bool find_first(const ProductSite *p, Operand index, Operand *first)
{
    const Operand *terms = operand_arguments(index, SCALAR_ADD);
    *first = terms ? terms[0] : operand_size(0);
    const Operand *factors = operand_arguments(*first, SCALAR_MUL);
    if (!terms)
        return index.var == p->step;
    return terms[1].var == p->step && factors && operand_is(factors[1], p->depth) &&
           vars_find(p->outside, first->var) >= 0;
}

static bool find_read(const ProductSite *p, Factor factor, const Var *line, int lines,
                      FactorRead *read)
{
    Operands indices;
    *read = (FactorRead){find_element(p->binder, factor.array, &indices),
                         .is_unsigned = factor.is_unsigned};
    if (!read->held)
        return false;
    read->depth = indices.at[0].var == line;
    Ints shape = read->held->layout.shape;
    int along = read->depth ^ read->held->is_transposed;
    return indices.at[!read->depth].var == line &&
           find_first(p, indices.at[read->depth], &read->first) &&
           shape.at[along] % p->depth == 0 && shape.at[!along] >= lines &&
           shape.at[!along] % PIECE_COLUMNS == 0;
}

static Factor emit_side(BlockBinder *s, FactorRead read, int lines, int depth)
{
    Builder *b = s->copier.builder;
    Operand array = factor_array(read.held, read.depth), one = operand_size(1);
    if (read.depth == (read.held->is_transposed ^ read.held->factor.is_transposed))
        array = emit_value(b, (Exp){EXP_PERMUTE, .permute = {array, LIST(Ints, 1, 0)}});
    Slice part =
        LIST(Slice, subscript_range(operand_size(0), operand_size(lines), one),
             subscript_range(copy_operand(&s->copier, read.first), operand_size(depth), one));
    return (Factor){emit_value(b, (Exp){EXP_INDEX, .index = {array, part}}), read.is_unsigned};
}

Operand bind_product(BlockBinder *s, Axes maps)
{
    Axis loop;
    Factor factors[2];
    Operands point, certificates = {0};
    if (s->layout.kind != IN_PIECES || !find_sum(maps, &loop) ||
        !find_factors(loop_product(loop), factors) ||
        stm_contains(maps.at[0].stm, stm_gives_token, NULL))
        return (Operand){0};
    Var *i = maps.at[0].counter, *j = maps.at[1].counter;
    const Held *sums = find_element(s, loop.initial.at[0], &point);
    ProductSite p = {s, stm_free_vars(maps.at[0].stm), loop.counter,
                     (int)operand_bound(loop.counter->limit)};
    if (!sums || sums->is_transposed || !layout_equal(sums->layout, s->layout) ||
        !operands_equal(point, operands_of(LIST(Vars, i, j))) || p.depth <= 0 ||
        p.depth * prim_bytes(operand_prim(factors[0].array)) % PIECE_DEPTH_BYTES != 0)
        return (Operand){0};

    Ints shape = s->layout.shape;
    FactorRead rows, columns;
    bool is_swapped = !find_read(&p, factors[0], i, shape.at[0], &rows);
    if (!find_read(&p, factors[is_swapped], i, shape.at[0], &rows) ||
        !find_read(&p, factors[!is_swapped], j, shape.at[1], &columns))
        return (Operand){0};
    MatrixProduct product = {sums->tile, .depth = copy_operand(&s->copier, loop.counter->limit),
                             .warp_rows = pieces_warp_rows(shape)};
    product.rows = emit_side(s, rows, shape.at[0], p.depth);
    product.columns = emit_side(s, columns, shape.at[1], p.depth);
    EACH (var, p.outside)
        if (var->type.kind == KIND_TOKEN)
            PUSH(certificates, copy_operand(&s->copier, operand_of(var)));
    return emit_certified(s->copier.builder, certificates, exp_op(&op_product, &product)).at[0];
}
