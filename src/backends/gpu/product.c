/* A `product` (ir/product.h) in one thread. At each step along the depth its warp loads fragments
 * of both sides from shared memory, and multiplies each with each. A fragment is 16 rows or
 * columns, here called lines, and 32 bytes of depth. It is four matrices of 8 lines by 16 bytes,
 * and of each the thread in lane 4 g + t has word t of line g.
 *
 * A whole depth is unrolled. Any other goes round a loop, and masks what lies past the end. */
#include "ir/product.h"
#include "backends/gpu/gpu.h"

enum { WORDS = 4, MATRIX_LINES = 8, FRAGMENT_LINES = 16 };

/* What a warp reads of the rows or the columns. */
typedef struct {
    ArrayView view;
    Term first;
    int lines;
    bool is_columns;
    Term words; /* of all its fragments at one step */
} ProductSide;

typedef struct {
    const MatrixProduct *product;
    Term lane, sums;
    ProductSide rows, columns;
} WarpProduct;

/* clang-format off */
static Term over(Term a, int64_t b) { return term_div(a, term_size(b)); }
static Term modulo(Term a, int64_t b) { return term_mod(a, term_size(b)); }
static Term scaled(Term a, int64_t factor, Term c) { return term_add(term_mul(a, term_size(factor)), c); }
/* clang-format on */

static int elements_in(ArrayView view, int bytes)
{
    return bytes / prim_bytes(view.prim);
}

static int fragment_count(int lines)
{
    return (lines + FRAGMENT_LINES - 1) / FRAGMENT_LINES;
}

static ProductSide side_open(Lowering *l, Factor factor, Term warp, int lines, bool is_columns)
{
    Term words = term_size((int64_t)WORDS * fragment_count(lines));
    return (ProductSide){lower_view(l, factor.array), term_mul(warp, term_size(lines)), lines,
                         is_columns, imp_array(&l->imp, "words", PRIM_I32, words, (Terms){0})};
}

static Term side_word(const ProductSide *side, Term position)
{
    return term_element(PRIM_I32, side->words, position);
}

/* Where one of a fragment's matrices begins. The instruction wants those of the rows in
 * column-major order, and those of the columns in row-major order. Past the last line they repeat.
 */
static Terms matrix_corner(const ProductSide *side, Term fragment, Term step, Term matrix)
{
    Term lower = side->is_columns ? over(matrix, 2) : modulo(matrix, 2);
    Term deeper = side->is_columns ? modulo(matrix, 2) : over(matrix, 2);
    Term line = term_mul(scaled(fragment, 2, lower), term_size(MATRIX_LINES));
    if (side->lines % FRAGMENT_LINES != 0)
        line = term_min(line, term_size(side->lines - MATRIX_LINES));
    return LIST(Terms, term_add(side->first, line),
                term_mul(scaled(step, 2, deeper), term_size(elements_in(side->view, 16))));
}

/* The line and the depth at which the thread's word of a matrix begins. */
static Terms word_indices(const ProductSide *side, Term lane, Term fragment, Term step, Term matrix)
{
    Terms corner = matrix_corner(side, fragment, step, matrix);
    return LIST(Terms, term_add(corner.at[0], over(lane, 4)),
                scaled(modulo(lane, 4), elements_in(side->view, 4), corner.at[1]));
}

/* One instruction does it, given a row of memory by each lane. It can transpose only f16s. */
static void load_fragment(Lowering *l, const ProductSide *side, Term lane, Term fragment, Term step)
{
    bool is_transposed = !term_is(view_stride(side->view, 1), 1);
    Term first = term_mul(fragment, term_size(WORDS)), matrix = term_counter("matrix");
    if (is_transposed && side->view.prim != PRIM_F16) {
        ArrayView place = view_at(side->view, word_indices(side, lane, fragment, step, matrix));
        IMP_UNROLLED (&l->imp, matrix, WORDS)
            imp_assign(&l->imp, side_word(side, term_add(first, matrix)),
                       term_convert(CONVERT_BITS, PRIM_I32, view_element(place)));
        return;
    }
    Terms row = matrix_corner(side, fragment, step, over(lane, MATRIX_LINES));
    row.at[is_transposed] = term_add(row.at[is_transposed], modulo(lane, MATRIX_LINES));
    imp_do(&l->imp,
           term_intrinsic(is_transposed ? INTRINSIC_LOAD_TRANSPOSED : INTRINSIC_LOAD_FRAGMENT,
                          (ImpType){0},
                          LIST(Terms, term_reference(side_word(side, first)),
                               term_reference(view_element(view_at(side->view, row))))));
}

static void load_side(Lowering *l, const ProductSide *side, Term lane, Term step, Term end)
{
    Term fragment = term_counter("fragment"), matrix = term_counter("matrix");
    IMP_UNROLLED (&l->imp, fragment, fragment_count(side->lines)) {
        load_fragment(l, side, lane, fragment, step);
        if (!end)
            continue;
        Term word = side_word(side, scaled(fragment, WORDS, matrix));
        Term left = term_sub(end, word_indices(side, lane, fragment, step, matrix).at[1]);
        IMP_UNROLLED (&l->imp, matrix, WORDS)
            imp_assign(&l->imp, word,
                       INTRINSIC(FIRST_BYTES, word,
                                 term_mul(left, term_size(prim_bytes(side->view.prim)))));
    }
}

/* As PTX spells the shape and the types. */
static const char *instruction_variant(const MatrixProduct *p)
{
    Prim prim = operand_prim(p->rows.array);
    if (prim == PRIM_I8)
        return format("\"m16n8k32.row.col.s32.%c8.%c8.s32\"", p->rows.is_unsigned ? 'u' : 's',
                      p->columns.is_unsigned ? 'u' : 's');
    return prim == PRIM_F16 ? "\"m16n8k16.row.col.f32.f16.f16.f32\""
                            : "\"m16n8k8.row.col.f32.tf32.tf32.f32\"";
}

/* `end` is null if the step is whole. */
static void multiply_step(Lowering *l, const WarpProduct *w, Term step, Term end)
{
    Prim prim = operand_prim(w->product->sums);
    Term down = term_counter("down"), across = term_counter("across");
    int pieces = w->columns.lines / PIECE_COLUMNS;
    Term slot = term_mul(scaled(down, pieces, across), term_size(WORDS));
    Terms arguments =
        LIST(Terms, term_word(instruction_variant(w->product)),
             term_reference(term_element(prim, w->sums, slot)),
             term_reference(side_word(&w->rows, term_mul(down, term_size(WORDS)))),
             term_reference(side_word(&w->columns, term_mul(across, term_size(WORDS / 2)))));
    load_side(l, &w->columns, w->lane, step, end);
    load_side(l, &w->rows, w->lane, step, end);
    IMP_UNROLLED (&l->imp, down, w->rows.lines / PIECE_ROWS)
        IMP_UNROLLED (&l->imp, across, pieces)
            imp_do(&l->imp,
                   term_intrinsic(prim == PRIM_F32 ? INTRINSIC_MMA_REALS : INTRINSIC_MMA_INTEGERS,
                                  (ImpType){0}, arguments));
}

void lower_product(Lowering *l, const Stm *stm)
{
    const MatrixProduct *p = stm->exp.op.data;
    WarpShape shape = product_warp_shape(p);
    Storages sums = storages_declare(l, stm->pattern);
    storages_assign(l, sums, LIST(Storages, lower_storage(l, p->sums)));
    Term thread = tile_thread(l, term_size(0)), warp = over(thread, PRODUCT_LANES);
    int warps = product_warp_columns(p->warp_rows);
    WarpProduct w = {p, modulo(thread, PRODUCT_LANES), sums.at[0].value};
    w.rows = side_open(l, p->rows, over(warp, warps), shape.rows, false);
    w.columns = side_open(l, p->columns, modulo(warp, warps), shape.columns, true);

    Term depth = lower_operand(l, p->depth), whole = w.rows.view.shape.at[1];
    Term step = term_counter("step"), each = term_size(elements_in(w.rows.view, PIECE_DEPTH_BYTES));
    IMP_IF (&l->imp, INTRINSIC(UNLIKELY, term_less(depth, whole)))
        IMP_WITHIN (&l->imp, steps, STM_FOR, step, term_size(0), term_div_up(depth, each),
                    term_size(1), .hint = HINT_SHORT_ON_GPU)
            multiply_step(l, &w, step, depth);
    step = term_counter("step");
    IMP_ELSE (&l->imp)
        IMP_UNROLLED (&l->imp, step, term_div(whole, each)->constant.integer)
            multiply_step(l, &w, step, NULL);
}
