/* Lowers branches and loops. A sum is a tag followed by the payloads of all its constructors:
 *
 *     match s case #some y -> y  =>  branch tag case 1 { yield (payload) }
 *             case #none -> 0                   case _ { yield (0) }
 *
 * A choice that is decided while compiling lowers only what it chooses, which is how a sum can hold
 * functions. */
#include "frontend/lower/lower.h"

/* The arms of a branch, and the structure that their results share. */
typedef struct {
    Arms arms;
    const Staged *model;
} LoweredArms;

static void close_arm(AstLowering *l, LoweredArms *choice, Stms outer, Scalar value,
                      const Staged *result)
{
    PUSH(choice->arms, {value, body_close(l->b, outer, staged_leaves(result))});
    if (!choice->model)
        choice->model = result;
}

static void add_arm(AstLowering *l, LoweredArms *choice, Frame *frame, Scalar value, AstTerm *term)
{
    Stms outer = body_open(l->b);
    close_arm(l, choice, outer, value, lower_term(l, frame, term));
}

static const Staged *emit_choice(AstLowering *l, Operand selector, LoweredArms choice)
{
    return staged_like(choice.model, emit_branch(l->b, selector, choice.arms));
}

const Staged *lower_if(AstLowering *l, Frame *frame, AstTerm *term)
{
    Operand condition = lower_scalar(l, frame, term->parts.at[0]);
    if (!condition.var)
        return lower_term(l, frame, term->parts.at[operand_is(condition, true) ? 1 : 2]);
    LoweredArms choice = {0};
    add_arm(l, &choice, frame_new(frame), operand_bool(true).constant, term->parts.at[1]);
    add_arm(l, &choice, frame_new(frame), (Scalar){0}, term->parts.at[2]);
    return emit_choice(l, condition, choice);
}

const Staged *lower_short_circuit(AstLowering *l, Frame *frame, AstTerm *left, AstTerm *right,
                                  bool decisive)
{
    Operand first = lower_scalar(l, frame, left);
    if (!first.var)
        return operand_is(first, decisive) ? staged_leaf(first) : lower_term(l, frame, right);
    Stms outer = body_open(l->b);
    Operands second = LIST(Operands, lower_scalar(l, frame_new(frame), right));
    const Body *undecided = body_close(l->b, outer, second);
    const Body *decided = body_close(l->b, body_open(l->b), LIST(Operands, operand_bool(decisive)));
    Operands result = decisive ? emit_if(l->b, first, decided, undecided)
                               : emit_if(l->b, first, undecided, decided);
    return staged_leaf(result.at[0]);
}

/* ---- Matching ---- */

typedef struct {
    Operand subject, expected;
} Test;

/* A case applies if all its tests hold. They may be made in any order, since blanks are values. */
typedef struct {
    const Pattern *pattern;
    AstTerm *body;
    VEC(Test) tests;
    bool impossible;
} Case;

typedef VEC(Case) Cases;

static void add_test(AstLowering *l, Case *arm, Operand subject, Operand expected)
{
    if (subject.var)
        PUSH(arm->tests, {subject, expected});
    else
        arm->impossible |= operand_is(emit_binary(l->b, SCALAR_EQ, subject, expected), false);
}

static void add_tests(AstLowering *l, Frame *frame, Case *arm, const Pattern *pattern,
                      const Staged *value)
{
    if (pattern->kind == PATTERN_LITERAL)
        add_test(l, arm, value->operand, lower_scalar(l, frame, pattern->literal));
    if (pattern->kind == PATTERN_CONSTRUCT) {
        int position = label_position(frame, pattern->ty, pattern->text);
        add_test(l, arm, value->parts.at[0]->operand, sum_tag(position, value->parts.count - 1));
    }
    EACH_INDEX (i, pattern->parts)
        add_tests(l, frame, arm, pattern->parts.at[i], pattern_part(frame, pattern, value, i));
}

/* Whether the case can be an arm of a branch on this operand. */
static bool selects_on(Case arm, Operand selector)
{
    return arm.tests.count == 1 && operand_equal(arm.tests.at[0].subject, selector) &&
           !prim_is_float(operand_prim(selector));
}

static Operand emit_tests(Builder *b, Case arm)
{
    Operand all = operand_bool(true);
    EACH (test, arm.tests)
        all =
            emit_binary(b, SCALAR_AND, all, emit_binary(b, SCALAR_EQ, test.subject, test.expected));
    return all;
}

static Frame *enter_case(const AstLowering *l, const Frame *frame, Case arm, const Staged *value)
{
    Frame *inner = frame_new(frame);
    bind_pattern(l, inner, arm.pattern, value);
    return inner;
}

/* The leading cases that test the same thing share one branch. The last case needs no test. */
static const Staged *lower_cases(AstLowering *l, const Frame *frame, Cases cases,
                                 const Staged *value)
{
    Case first = cases.at[0];
    if (cases.count == 1 || first.tests.count == 0)
        return lower_term(l, enter_case(l, frame, first, value), first.body);

    LoweredArms choice = {0};
    IdMap taken = {0};
    Operand selector = first.tests.at[0].subject;
    int next = 0;
    for (; next < cases.count - 1 && selects_on(cases.at[next], selector); next++) {
        Case arm = cases.at[next];
        Scalar expected = arm.tests.at[0].expected.constant;
        if (!id_map_get(&taken, expected.integer))
            add_arm(l, &choice, enter_case(l, frame, arm, value), expected, arm.body);
        id_map_put(&taken, expected.integer, arm.body);
    }
    if (next == 0) {
        selector = emit_tests(l->b, cases.at[next++]);
        add_arm(l, &choice, enter_case(l, frame, first, value), operand_bool(true).constant,
                first.body);
    }
    Stms outer = body_open(l->b);
    close_arm(l, &choice, outer, (Scalar){0}, lower_cases(l, frame, DROP(cases, next), value));
    return emit_choice(l, selector, choice);
}

const Staged *lower_match(AstLowering *l, Frame *frame, AstTerm *term)
{
    const Staged *value = lower_term(l, frame, term->parts.at[0]);
    Cases cases = {0};
    EACH_INDEX (i, term->cases) {
        Case arm = {term->cases.at[i], term->parts.at[1 + i]};
        add_tests(l, frame, &arm, arm.pattern, value);
        if (!arm.impossible)
            PUSH(cases, arm);
    }
    return lower_cases(l, frame, cases, value);
}

/* ---- Loops ---- */

/* A size of the state is carried round the loop unless its type says what it is beforehand. */
static Receiver loop_state(const AstLowering *l, Typed type, Operands initial)
{
    Layout layout = typed_layout(l, type);
    Receiver state = {0};
    EACH_INDEX (i, initial) {
        Type leaf = operand_type(initial.at[i]);
        leaf.shape = CLONE(leaf.shape);
        EACH_INDEX (d, leaf.shape)
            if (!size_is_known(layout.slots.at[i].shape.at[d]))
                leaf.shape.at[d] = receiver_add_size(&state);
        receiver_add_leaf(&state, leaf);
    }
    return state;
}

static const Body *lower_condition(AstLowering *l, const Frame *frame, AstTerm *condition)
{
    Stms outer = body_open(l->b);
    Operand holds = lower_scalar(l, frame_new(frame), condition);
    return body_close(l->b, outer, LIST(Operands, holds));
}

const Staged *lower_loop(AstLowering *l, Frame *frame, AstTerm *term)
{
    LoopKind kind = term->loop.kind;
    const Staged *initial = lower_term(l, frame, term->parts.at[0]);
    const Staged *source = kind == LOOP_WHILE ? NULL : lower_term(l, frame, term->parts.at[1]);
    Operands leaves = staged_leaves(initial);
    Receiver state = loop_state(l, (Typed){term->loop.state->ty, frame}, leaves);
    Loop loop = {receiver_vars(state), receiver_fit(l->b, state, leaves)};

    Frame *inner = frame_new(frame);
    bind_pattern(l, inner, term->loop.state, staged_like(initial, operands_of(state.leaves)));
    unsigned attributes = l->b->attributes;
    l->b->attributes &= ~ATTRIBUTE_UNROLL;
    if (kind == LOOP_WHILE)
        loop.condition = lower_condition(l, inner, term->parts.at[1]);
    else if (kind == LOOP_COUNT)
        loop.counter = var_counter(NULL, source->operand);
    else
        loop.counter = var_counter("i", staged_length(source));

    Stms outer = body_open(l->b);
    if (source) {
        Operand counter = operand_of(loop.counter);
        bind_pattern(l, inner, term->loop.element,
                     kind == LOOP_COUNT ? staged_leaf(counter)
                                        : staged_index(l->b, source, LIST(Operands, counter)));
    }
    Operands next = staged_leaves(lower_term(l, inner, term->parts.at[2]));
    Operands results = receiver_fit(l->b, state, next);
    loop.body = body_close(l->b, outer, results);
    l->b->attributes = attributes;
    own_loop_state(l, &loop);
    return staged_like(initial, TAKE_LAST(emit(l->b, (Exp){EXP_LOOP, .loop = loop}), leaves.count));
}
