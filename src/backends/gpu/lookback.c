/* Decoupled look-back (Merrill and Garland, 2016): how the parts of a scan learn what precedes them
 * within one launch. A block publishes its part's total on a board. Its first warp then reads what
 * earlier parts have published, a lane for each, back to one that knows its whole prefix. Parts are
 * handed out by ticket, so a block only ever waits for one that is running. OpenCL does not promise
 * even that much. */
#include "backends/gpu/gpu.h"

/* Each 32 bits of a published value share a word with one of these, so no fence is needed. */
typedef enum { STATE_EMPTY, STATE_TOTAL, STATE_PREFIX } State;

/* ---- The board ---- */

Board board_open(Lowering *l, TeamPlan plan)
{
    Board board = {plan, term_less(term_size(1), plan.parts)};
    EACH (neutral, nest_neutral(exp_nest(&plan.stm->exp)))
        board.words_each += prim_bytes(operand_prim(neutral)) == 8 ? 2 : 1;
    Term count = term_add(term_mul(plan.jobs, term_size(board.words_each)), term_size(1));
    count = imp_let(&l->imp, "words", term_select(board.is_used, count, term_size(0)));
    board.words = view_allocate(l, "board", PRIM_I64, LIST(Terms, count));
    EACH_POINT (l, points, board.words.shape)
        view_store(l, view_at(board.words, points->indices), term_size(STATE_EMPTY));
    return board;
}

static Term board_word(const Board *board, Term job, int word)
{
    Term position = term_add(term_mul(job, term_size(board->words_each)), term_size(word));
    return term_reference(view_element(view_at(board->words, LIST(Terms, position))));
}

ThreadPosition board_take_job(Lowering *l, const Board *board)
{
    Term thread = imp_let(&l->imp, "thread", THREAD), zero = term_size(0);
    ArrayView ticket = view_at(kernel_shared(l, PRIM_I64, term_size(1)), LIST(Terms, zero));
    IMP_IF (&l->imp, board->is_used) {
        IMP_IF (&l->imp, term_equal(THREAD_IN_BLOCK, zero))
            view_store(l, ticket, INTRINSIC(TAKE_TICKET, board_word(board, board->plan.jobs, 0)));
        kernel_barrier(l);
        imp_assign(&l->imp, thread,
                   term_add(term_mul(view_load(l, ticket), board->plan.block), THREAD_IN_BLOCK));
    }
    return team_position(l, board->plan, thread);
}

/* ---- A block's first warp ---- */

typedef struct {
    const Board *board;
    const Nest *nest;
    ThreadPosition position;
    Term row;
} LookBack;

static Term high_half(Term word)
{
    return term_apply(SCALAR_LSHR, LIST(Terms, word, term_size(32)));
}

static void publish(Lowering *l, const LookBack *b, State state, Terms values)
{
    Terms halves = {0};
    EACH (value, values) {
        PUSH(halves, term_to_bits(value));
        if (prim_bytes(value->type.prim) == 8)
            PUSH(halves, high_half(LAST(halves)));
    }
    IMP_IF (&l->imp, term_equal(b->position.lane, term_size(0)))
        EACH_INDEX (i, halves)
            imp_do(&l->imp, INTRINSIC(PUBLISH, board_word(b->board, b->position.job, i),
                                      term_size(state), halves.at[i]));
}

/* Waits until all of a job's words have the same state, and assigns that and the values. */
static void await(Lowering *l, const Board *board, Term job, Term state, Terms values)
{
    IMP_FOREVER (&l->imp) {
        Terms words = {0};
        for (int i = 0; i < board->words_each; i++)
            PUSH(words, imp_let(&l->imp, "word", INTRINSIC(POLL, board_word(board, job, i))));
        imp_assign(&l->imp, state, high_half(words.at[0]));
        Term ready = term_not(term_equal(state, term_size(STATE_EMPTY)));
        EACH (word, DROP(words, 1))
            ready = term_and(ready, term_equal(high_half(word), state));
        const Term *word = words.at;
        EACH (value, values) {
            Prim prim = value->type.prim;
            Term bits = prim_bytes(prim) == 8 ? INTRINSIC(JOIN_HALVES, word[0], word[1]) : word[0];
            word += prim_bytes(prim) == 8 ? 2 : 1;
            imp_assign(&l->imp, value, term_from_bits(prim, bits));
        }
        imp_break_if(&l->imp, ready);
    }
}

/* What a row of earlier parts have published. */
typedef struct {
    Terms values;
    Term nearest; /* the last lane whose value is a prefix, or -1 */
} Window;

/* Of the parts from `distance` back. Those ahead of the segment have the empty prefix. */
static Window read_window(Lowering *l, const LookBack *b, Term distance)
{
    Terms values = lower_neutral(l, b->nest);
    Term state = imp_let(&l->imp, "state", term_size(STATE_PREFIX));
    distance = imp_let(&l->imp, "back", term_sub(distance, b->position.lane));
    IMP_IF (&l->imp, term_not(term_less(b->position.part, distance)))
        await(l, b->board, term_sub(b->position.job, distance), state, values);
    Term is_prefix = term_equal(state, term_size(STATE_PREFIX));
    return (Window){values, imp_let(&l->imp, "nearest", INTRINSIC(LAST_LANE_WITH, is_prefix))};
}

/* Folds each window as it meets it, by a tree. */
static void look_back(Lowering *l, const LookBack *b, Terms prefix)
{
    Term distance = imp_let(&l->imp, "distance", b->row);
    IMP_FOREVER (&l->imp) {
        Window window = read_window(l, b, distance);
        IMP_IF (&l->imp, term_less(b->position.lane, window.nearest))
            terms_assign(l, window.values, lower_operands(l, nest_neutral(b->nest)));
        warp_scan(l, b->nest, b->position, window.values, b->row);
        Terms values = warp_shuffle(l, INTRINSIC_FROM_LANE, window.values,
                                    term_sub(b->row, term_size(1)), b->row);
        PHASE (l, b->position.active)
            lower_fold_step(l, b->nest, values, prefix);
        terms_assign(l, prefix, values);
        imp_break_if(&l->imp, term_less(term_size(-1), window.nearest));
        imp_assign(&l->imp, distance, term_add(distance, b->row));
    }
}

/* Where the prefix is found depends on timing, and with it the shape of that tree. So for floats
 * the warp goes back to a prefix, and then forward from it, one total at a time. Every prefix is
 * then the fold of the totals from the left, and has the same bits whichever it was made from. */
static void look_back_in_order(Lowering *l, const LookBack *b, Terms prefix)
{
    Term distance = imp_let(&l->imp, "distance", b->row), lane = term_counter("lane");
    Term is_found = imp_zeroed(&l->imp, "is_found", IMP_TRUTH);
    IMP_FOREVER (&l->imp) {
        Window window = read_window(l, b, distance);
        IMP_IF (&l->imp, term_less(term_size(-1), window.nearest))
            imp_assign(&l->imp, is_found, term_truth(true));
        IMP_IF (&l->imp, is_found) {
            IMP_FOR (&l->imp, lane, term_size(0), INTRINSIC(WARP), term_size(1)) {
                Terms values = warp_shuffle(l, INTRINSIC_FROM_LANE, window.values, lane, b->row);
                IMP_IF (&l->imp, term_equal(lane, window.nearest))
                    terms_assign(l, prefix, values);
                PHASE (l, term_and(term_less(window.nearest, lane), term_less(lane, b->row)))
                    lower_fold_step(l, b->nest, prefix, values);
            }
        }
        imp_assign(&l->imp, distance,
                   term_select(is_found, term_sub(distance, b->row), term_add(distance, b->row)));
        imp_break_if(&l->imp, term_equal(distance, term_size(0)));
    }
}

Terms board_exchange(Lowering *l, const Board *board, ThreadPosition position, Terms total)
{
    LookBack b = {board, exp_nest(&board->plan.stm->exp), position, warp_row(l, position)};
    Terms prefix = lower_neutral(l, b.nest);
    publish(l, &b, STATE_TOTAL, total);
    (operands_have_float(nest_neutral(b.nest)) ? look_back_in_order : look_back)(l, &b, prefix);
    Terms inclusive = lower_running(l, prefix);
    PHASE (l, position.active)
        lower_fold_step(l, b.nest, inclusive, total);
    publish(l, &b, STATE_PREFIX, inclusive);
    return prefix;
}
