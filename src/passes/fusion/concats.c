/* Index-set splitting at a concatenation: a fold or scatter of one takes the pieces in turn, so
 * that it is never stored, and the maps that make the pieces can be fused in.
 *
 *     let zs = xs ++ ys                        let s = reduce op ne i < n { f xs[i] }
 *     reduce op ne k < n + m { f zs[k] }  =>   op s (reduce op ne j < m { f ys[j] })
 *
 * A scatter has no order, so one nest serves all its pieces if they are equally long. */
#include "ir/tables/wise.h"
#include "passes/fusion/fusion.h"
#include "passes/kernels/forms.h"

typedef struct {
    Copier copier;
    Rewrite *rw;
    const Nest *nest;
    Operands lengths; /* of the pieces */
    int piece;        /* in hand */
    Operand position; /* in that piece */
} PieceReader;

static Operands piece_lengths(const Concat *concat)
{
    Operands lengths = {0};
    EACH (piece, concat->arrays)
        PUSH(lengths, operand_shape(piece).at[0]);
    return lengths;
}

/* The concatenation, if the statement takes the row at the counter from one that can be done
 * without. A piece that a nest makes would otherwise be made in its place, which costs nothing. */
static const Concat *concat_read(const PieceReader *r, const Stm *stm)
{
    const Index *index = &stm->exp.index;
    const Var *counter = r->nest->space.at[0];
    const Exp *exp =
        stm->exp.kind == EXP_INDEX ? operand_definition(index->array, EXP_CONCAT) : NULL;
    if (!exp || index->slice.at[0].ranged || index->slice.at[0].start.var != counter ||
        !operand_equal(counter->limit, exp->concat.size) || !rewrite_is_outer(r->rw, index->array))
        return NULL;
    Use use = rewrite_use(r->rw, index->array.var);
    EACH (piece, exp->concat.arrays)
        if (!rewrite_is_intact(r->rw, piece) || (!use.sole && operand_definition(piece, EXP_OP)))
            return NULL;
    return use.only_indexed ? &exp->concat : NULL;
}

static bool find_pieces(const Stm *stm, void *reader)
{
    PieceReader *r = reader;
    const Concat *concat = concat_read(r, stm);
    if (concat) {
        r->lengths = piece_lengths(concat);
        APPEND(r->rw->certificates, stm->exp.index.array.var->definition->certificates);
    }
    return concat;
}

static void copy_reading_piece(Copier *c, const Stm *stm)
{
    const PieceReader *r = (PieceReader *)c;
    const Concat *concat = concat_read(r, stm);
    if (!concat || !operands_equal(piece_lengths(concat), r->lengths))
        return copy_stm(c, stm);
    Exp exp = copy_exp(c, &stm->exp);
    exp.index.array = concat->arrays.at[r->piece];
    exp.index.slice.at[0].start = r->position;
    Stm guarded = *stm;
    guarded.certificates =
        CONCAT(stm->certificates, stm->exp.index.array.var->definition->certificates);
    copy_stm_as(c, &guarded, exp);
}

/* The body, at a position in the piece in hand. */
static Operands emit_at_piece(PieceReader *r, Var *position, Operands accumulators)
{
    Copier *c = &r->copier;
    Operand index = r->position = operand_of(position);
    EACH (length, TAKE(r->lengths, r->piece))
        index = emit_binary(c->builder, SCALAR_ADD, index, length);
    copier_map(c, r->nest->space.at[0], index);
    EACH_INDEX (i, accumulators)
        copier_map(c, r->nest->accumulators.at[i].var, accumulators.at[i]);
    return copy_inline(c, r->nest->body);
}

static Operands emit_side_by_side(PieceReader *r)
{
    Builder *b = r->copier.builder;
    Nest nest = {LIST(Vars, var_counter("i", r->lengths.at[0])),
                 .accumulators = r->nest->accumulators};
    Stms outer = body_open(b);
    Operands successors = nest.accumulators;
    for (r->piece = 0; r->piece < r->lengths.count; r->piece++)
        successors = emit_at_piece(r, nest.space.at[0], successors);
    nest.body = body_close(b, outer, successors);
    return emit(b, exp_soac(nest));
}

/* Gives the results so far, given those of the pieces before. */
static Operands emit_piece(PieceReader *r, Operands before)
{
    Builder *b = r->copier.builder;
    NestLayout layout = nest_layout(r->nest);
    Nest nest = {LIST(Vars, var_counter("i", r->lengths.at[r->piece])),
                 copy_folds(copier_new(b), r->nest->folds), r->nest->accumulators};
    Operands folded = r->piece > 0 ? DROP(before, layout.folded) : (Operands){0}, earlier = folded;
    if (r->piece > 0) {
        nest.accumulators = TAKE(DROP(before, layout.accumulators), nest.accumulators.count);
        EACH_SLOT (fold, nest.folds) {
            if (fold->rank > 0)
                fold->destinations = TAKE(earlier, fold->neutral.count);
            fold->neutral = fold_identities(*fold);
            earlier = DROP(earlier, fold->neutral.count);
        }
    }
    Stms outer = body_open(b);
    Operands values = emit_at_piece(r, nest.space.at[0], nest.accumulators);
    nest.body = body_close(b, outer, values);
    Operands results = emit(b, exp_soac(nest)), totals = {0};
    if (r->piece == 0 || nest_is_histogram(&nest))
        return results;
    EACH (fold, r->nest->folds) {
        int first = totals.count, end = first + fold.neutral.count;
        Operands own = SLICE(results, layout.folded + first, layout.folded + end);
        Operands both = CONCAT(SLICE(folded, first, end), own);
        fold.neutral = fold_identities(fold);
        Lambda op = fold_may_restart(fold) ? fold.op : operator_guarded(b, fold);
        APPEND(totals, emit_apply(b, op, both));
    }
    return CONCAT(TAKE(results, layout.folded), emit_each(b, EXP_COPY, totals));
}

static bool fold_of_concat(Rewrite *rw, const Exp *exp)
{
    enum { MOST_PIECES = 8, MOST_STMS = 200 };
    PieceReader r = {*copier_new(rw->builder), rw, exp_nest(exp)};
    if (!r.nest || r.nest->after.body || nest_mapped(r.nest).count > 0 ||
        !nest_may_be_padded(r.nest) || !body_contains(r.nest->body, find_pieces, &r) ||
        r.lengths.count > MOST_PIECES || r.lengths.count * body_size(r.nest->body) > MOST_STMS)
        return false;
    r.copier.statement = copy_reading_piece;
    bool are_equal = true;
    EACH (length, r.lengths)
        are_equal = are_equal && operand_equal(length, r.lengths.at[0]);
    if (are_equal && r.nest->folds.count == 0)
        return rewrite_to_operands(rw, emit_side_by_side(&r));
    Operands results = {0};
    for (r.piece = 0; r.piece < r.lengths.count; r.piece++)
        results = emit_piece(&r, results);
    return rewrite_to_operands(rw, results);
}

const RuleSet concat_rules = {(const Rule[]){{"fold-of-concat", EXP_OP, fold_of_concat}, {0}},
                              .moves_arrays = true};
