/* Lowers the terms that make, read and write arrays. Each access holds the certificate of its
 * check:
 *
 *     xs[i]  =>  let ok = assert (0 <= i && i < n)
 *                let x = index xs[i] given (ok)
 *
 * An array of records is an array for each field, so one term may give several statements. */
#include "frontend/lower/lower.h"
#include "ir/tables/aliases.h"

/* ---- Literals ---- */

static Operand emit_rows(Builder *b, Operands rows)
{
    Operand first = rows.at[0];
    if (operand_type(first).kind == KIND_TOKEN) {
        Replicate units = {LIST(Operands, operand_size(rows.count)), first};
        return emit_value(b, (Exp){EXP_REPLICATE, .replicate = units});
    }
    Scalars constants = {0};
    EACH_SLOT (row, rows) {
        *row = emit_coerce(b, *row, operand_shape(first));
        if (!row->var)
            PUSH(constants, row->constant);
    }
    if (constants.count == rows.count)
        return emit_value(b, (Exp){EXP_CONSTANTS, .constants = {constants}});
    return emit_value(b, (Exp){EXP_LITERAL, .literal = {rows}});
}

/* Whether the term is numerals in nested brackets, and which. */
static bool collect_numerals(AstTerm *term, AstTerms *numerals)
{
    if (term->kind == TERM_ARRAY) {
        EACH (row, term->parts)
            if (!collect_numerals(row, numerals))
                return false;
        return term->parts.count > 0;
    }
    PUSH(*numerals, term);
    return (term->kind == TERM_NEGATE ? term->parts.at[0] : term)->kind == TERM_LITERAL;
}

static const Staged *lower_table(AstLowering *l, Frame *frame, const AstTerm *term,
                                 AstTerms numerals)
{
    Scalars elements = {0};
    EACH (numeral, numerals)
        PUSH(elements, lower_scalar(l, frame, numeral).constant);
    Reshape table = {emit_value(l->b, (Exp){EXP_CONSTANTS, .constants = {elements}})};
    for (; term->kind == TERM_ARRAY; term = term->parts.at[0])
        PUSH(table.shape, operand_size(term->parts.count));
    return staged_leaf(emit_value(l->b, (Exp){EXP_RESHAPE, .reshape = table}));
}

const Staged *lower_array(AstLowering *l, Frame *frame, AstTerm *term)
{
    AstTerms numerals = {0};
    if (term->parts.count == 0)
        return lower_blank(l, (Typed){term->ty, frame});
    if (collect_numerals(term, &numerals))
        return lower_table(l, frame, term, numerals);

    const Staged *model = NULL;
    VEC(Operands) rows = {0};
    EACH (row, term->parts) {
        model = lower_term(l, frame, row);
        PUSH(rows, staged_leaves(model));
    }
    Operands leaves = {0};
    EACH_INDEX (i, rows.at[0]) {
        Operands column = {0};
        EACH (row, rows)
            PUSH(column, row.at[i]);
        PUSH(leaves, emit_rows(l->b, column));
    }
    return staged_like(model, leaves);
}

const Staged *lower_string(AstLowering *l, Text bytes)
{
    if (bytes.length == 0)
        return staged_leaf(
            emit_blank(l->b, type_array(type_scalar(PRIM_I8), LIST(Operands, operand_size(0)))));
    Scalars elements = {0};
    for (size_t i = 0; i < bytes.length; i++)
        PUSH(elements, scalar_of_integer(PRIM_I8, bytes.bytes[i]));
    return staged_leaf(emit_value(l->b, (Exp){EXP_CONSTANTS, .constants = {elements}}));
}

/* ---- Ranges ---- */

static Operand both(Builder *b, Operand p, Operand q)
{
    return emit_binary(b, SCALAR_AND, p, q);
}

/* How many strides start within a distance of the same sign. */
static Operand emit_strides(Builder *b, Operand distance, Operand stride)
{
    Operand slack = emit_binary(b, SCALAR_SUB, stride, emit_unary(b, SCALAR_SIGN, stride));
    if (operand_is(stride, -1))
        return emit_unary(b, SCALAR_NEG, distance);
    return emit_binary(b, SCALAR_QUOT, emit_binary(b, SCALAR_ADD, distance, slack), stride);
}

/* Whether the step leads from the first element towards the end, as the kind of range allows. */
static Operand emit_range_is_valid(Builder *b, RangeKind kind, Operand first, Operand step,
                                   Operand end)
{
    Operand valid = operand_bool(false), zero = operand_size(0);
    for (int down = 0; down < 2; down++) {
        if (kind == (down ? RANGE_UP_TO : RANGE_DOWN_TO))
            continue;
        Operand heads = emit_binary(b, SCALAR_LT, down ? step : zero, down ? zero : step);
        Operand arrives = emit_binary(b, SCALAR_LE, down ? end : first, down ? first : end);
        valid = emit_binary(b, SCALAR_OR, valid, both(b, heads, arrives));
    }
    return valid;
}

const Staged *lower_range(AstLowering *l, Frame *frame, AstTerm *term)
{
    static const char *const ENDINGS[] = {
        [RANGE_THROUGH] = "...", [RANGE_UP_TO] = "..<", [RANGE_DOWN_TO] = "..>"};
    Builder *b = l->b;
    Operands shown = {0};
    EACH (part, term->parts)
        if (part->kind != TERM_OMITTED)
            PUSH(shown, lower_integer(l, frame, part));
    Operand first = shown.at[0], end = LAST(shown);
    Operand step = shown.count == 3 ? emit_binary(b, SCALAR_SUB, shown.at[1], first)
                                    : operand_size(term->range == RANGE_DOWN_TO ? -1 : 1);
    const char *template =
        format("The range $%s%s$ is invalid.", shown.count == 3 ? "..$" : "", ENDINGS[term->range]);
    Operand valid = emit_range_is_valid(b, term->range, first, step, end);

    if (term->range == RANGE_THROUGH)
        first = emit_binary(b, SCALAR_SUB, first, emit_unary(b, SCALAR_SIGN, step));
    Iota iota = {emit_strides(b, emit_binary(b, SCALAR_SUB, end, first), step)};
    Prim prim = primitive_prim(typed_primitive((Typed){term->parts.at[0]->ty, frame}));
    if (prim == PRIM_I64) /* the count may have wrapped */
        valid = both(b, valid, emit_binary(b, SCALAR_LE, operand_size(0), iota.count));
    Operands certificates = guard(l, valid, message_of(template, shown));
    iota.start = emit_convert(b, CONVERT_SIGNED, prim, shown.at[0]);
    iota.step = emit_convert(b, CONVERT_SIGNED, prim, step);
    return staged_leaf(emit_certified(b, certificates, (Exp){EXP_IOTA, .iota = iota}).at[0]);
}

/* ---- Subscripts ---- */

/* One dimension's subscript as it was written. A part that was left out is unit. */
typedef struct {
    bool ranged;
    Operand start, end, stride;
} WrittenSubscript;

typedef VEC(WrittenSubscript) WrittenSubscripts;

/* A selection from the outer dimensions of each leaf. */
typedef struct {
    Slice slice;
    Operands certificates;
} Selection;

static bool is_given(Operand part)
{
    return operand_prim(part) != PRIM_UNIT;
}

static WrittenSubscripts lower_subscripts(AstLowering *l, Frame *frame, const AstTerm *index)
{
    WrittenSubscripts subscripts = {0};
    EACH (term, DROP(index->parts, 1)) {
        bool ranged = term->kind == TERM_SLICE;
        AstTerms parts = ranged ? term->parts : LIST(AstTerms, term);
        Operand values[3] = {0};
        EACH_INDEX (i, parts)
            if (parts.at[i]->kind != TERM_OMITTED)
                values[i] = lower_integer(l, frame, parts.at[i]);
        PUSH(subscripts, {ranged, values[0], values[1], values[2]});
    }
    return subscripts;
}

/* Of a range that is not empty. Its end may lie beyond the array, but going down not below -1. */
static Operand emit_range_fits(Builder *b, Subscript range, Operand end, Operand size)
{
    if (operand_is(range.stride, 1)) {
        Operand fits = emit_binary(b, SCALAR_LE, operand_size(0), range.start);
        fits = both(b, fits, emit_binary(b, SCALAR_LE, range.start, end));
        return both(b, fits, emit_binary(b, SCALAR_LE, end, size));
    }
    Operand steps = emit_binary(b, SCALAR_SUB, range.count, operand_size(1));
    Operand last =
        emit_binary(b, SCALAR_ADD, range.start, emit_binary(b, SCALAR_MUL, steps, range.stride));
    Operand fits = emit_binary(b, SCALAR_LE, operand_size(0), steps);
    fits = both(b, fits, emit_binary(b, SCALAR_LE, operand_size(-1), end));
    fits = both(b, fits, emit_in_bounds(b, range.start, size));
    return both(b, fits, emit_in_bounds(b, last, size));
}

/* Also says whether the range is valid. An empty one is, wherever it lies. */
static Subscript emit_range(Builder *b, WrittenSubscript written, Operand size, Operand *valid)
{
    Operand zero = operand_size(0), one = operand_size(1);
    Operand stride = is_given(written.stride) ? written.stride : one;
    Operand down = emit_binary(b, SCALAR_LT, stride, zero);
    Operand start = written.start, end = written.end;
    if (!is_given(start) && operand_is(down, false))
        start = zero;
    else if (!is_given(start))
        start = emit_select(b, down, emit_binary(b, SCALAR_SUB, size, one), zero);
    if (!is_given(end))
        end = emit_select(b, down, operand_size(-1), size);

    *valid = emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, stride, zero));
    bool whole = !is_given(written.start) && !is_given(written.end);
    if (whole && (operand_is(stride, 1) || operand_is(stride, -1)))
        return subscript_range(start, size, stride);
    Operand count = emit_strides(b, emit_binary(b, SCALAR_SUB, end, start), stride);
    Subscript range = subscript_range(start, count, stride);
    if (whole)
        return range;
    Operand fits = emit_range_fits(b, range, end, size);
    if (!operand_is(start, 0) || !operand_is(stride, 1))
        fits = emit_binary(b, SCALAR_OR, fits, emit_binary(b, SCALAR_EQ, count, zero));
    *valid = both(b, *valid, fits);
    return range;
}

static Message bounds_message(WrittenSubscripts subscripts, Operands shape)
{
    Message message = {0};
    EACH (written, subscripts) {
        PUSH(message, {message.count == 0 ? "Index [" : ", ", written.start});
        if (written.ranged)
            PUSH(message, {":", written.end});
        if (is_given(written.stride))
            PUSH(message, {":", written.stride});
    }
    EACH_INDEX (i, subscripts)
        PUSH(message, {i == 0 ? "] out of bounds for array of shape [" : "][", shape.at[i]});
    PUSH(message, {"]."});
    return message;
}

/* Adds subscripts for the dimensions after those that are selected from already. */
static void select_more(AstLowering *l, Selection *selection, const Staged *array,
                        WrittenSubscripts subscripts)
{
    Operands shape = DROP(operand_shape(staged_first_leaf(array)), selection->slice.count);
    Operand all = operand_bool(true);
    EACH_INDEX (i, subscripts) {
        WrittenSubscript written = subscripts.at[i];
        Operand valid = operand_bool(true);
        if (!written.ranged && l->checks != CHECKS_DROPPED)
            valid = emit_in_bounds(l->b, written.start, shape.at[i]);
        PUSH(selection->slice, written.ranged ? emit_range(l->b, written, shape.at[i], &valid)
                                              : subscript_at(written.start));
        all = both(l->b, all, valid);
    }
    APPEND(selection->certificates, guard(l, all, bounds_message(subscripts, shape)));
}

static Slice slice_of(Operand leaf, Selection selection)
{
    Operands rest = DROP(operand_shape(leaf), selection.slice.count);
    return CONCAT(selection.slice, slice_at(rest, (Operands){0}));
}

static const Staged *read_selection(Builder *b, const Staged *array, Selection selection)
{
    Operands leaves = staged_leaves(array);
    EACH_SLOT (leaf, leaves) {
        Exp index = {EXP_INDEX, .index = {*leaf, slice_of(*leaf, selection)}};
        *leaf = emit_certified(b, selection.certificates, index).at[0];
    }
    return staged_like(array, leaves);
}

const Staged *lower_index(AstLowering *l, Frame *frame, AstTerm *term)
{
    const Staged *array = lower_term(l, frame, term->parts.at[0]);
    Selection selection = {0};
    if (term->parts.count == 1)
        return array;
    select_more(l, &selection, array, lower_subscripts(l, frame, term));
    return read_selection(l->b, array, selection);
}

/* ---- Updates ---- */

static const Staged *copied(Builder *b, const Staged *value)
{
    Operands leaves = staged_leaves(value);
    EACH_SLOT (leaf, leaves)
        *leaf = emit_copy(b, *leaf);
    return staged_like(value, leaves);
}

/* A value that shares storage with any part of the target is copied before the first write. */
static const Staged *write_selection(AstLowering *l, const Staged *target, Selection selection,
                                     const Staged *value)
{
    Builder *b = l->b;
    Operands leaves = staged_leaves(target), values = staged_leaves(value);
    Operands counts = slice_shape(selection.slice);
    Operands fits = guard_shape(l, TAKE(operand_shape(values.at[0]), counts.count), counts,
                                "The value", "the slice");
    Operands certificates = CONCAT(selection.certificates, fits);
    VarSet storage = {0};
    EACH_SLOT (source, values) {
        if (operand_is_array(*source) && storage.vars.count == 0)
            EACH (leaf, leaves)
                var_set_add_all(&storage, operand_storage(leaf));
        if (var_overlaps(source->var, &storage))
            *source = emit_copy(b, *source);
    }
    EACH_INDEX (i, leaves) {
        Update update = {leaves.at[i], slice_of(leaves.at[i], selection)};
        update.value = emit_coerce(b, values.at[i], slice_shape(update.slice));
        Exp exp = {EXP_UPDATE, .update = update};
        leaves.at[i] = emit_certified(b, certificates, exp).at[0];
    }
    return staged_like(target, leaves);
}

/* One step of a path: a field, or else subscripts. */
typedef struct {
    int field;
    WrittenSubscripts subscripts;
} PathPart;

typedef VEC(PathPart) PathParts;

/* Fields of an array's element are arrays of their own, so a path writes only the leaves at its
 * end, with the subscripts of all its steps. Only what follows a range needs a copy. */
static const Staged *update_path(AstLowering *l, const Staged *target, Selection selection,
                                 PathParts steps, const Staged *value)
{
    if (steps.count > 0 && slice_shape(selection.slice).count > 0) {
        const Staged *part = copied(l->b, read_selection(l->b, target, selection));
        value = update_path(l, part, (Selection){0}, steps, value);
        steps.count = 0;
    }
    if (steps.count == 0)
        return selection.slice.count ? write_selection(l, target, selection, value) : value;

    PathPart step = steps.at[0];
    if (step.field < 0) {
        if (selection.slice.count == 0)
            target = own_whole(l, target);
        select_more(l, &selection, target, step.subscripts);
        return update_path(l, target, selection, DROP(steps, 1), value);
    }
    Stageds fields = CLONE(target->parts);
    fields.at[step.field] = update_path(l, fields.at[step.field], selection, DROP(steps, 1), value);
    return staged_group(STAGED_RECORD, fields);
}

const Staged *lower_update(AstLowering *l, Frame *frame, AstTerm *term)
{
    const Staged *target =
        update_is_in_place(term) ? NULL : lower_term(l, frame, term->parts.at[0]);
    Typed type = {term->parts.at[0]->ty, frame};
    PathParts steps = {0};
    EACH (written, path_steps(term->parts.at[1])) {
        PathPart step = {-1};
        if (written->kind == TERM_PROJECT) {
            type = typed_resolve(type);
            step.field = strings_find(type.ty->labels, written->text);
            type = typed_part(type, step.field);
        } else {
            step.subscripts = lower_subscripts(l, frame, written);
            while (typed_resolve(type).ty->kind == TY_ARRAY)
                type = typed_part(typed_resolve(type), 0);
        }
        PUSH(steps, step);
    }
    const Staged *value = lower_term(l, frame, term->parts.at[2]);
    if (!target)
        target = lower_term(l, frame, term->parts.at[0]);
    return update_path(l, target, (Selection){0}, steps, value);
}
