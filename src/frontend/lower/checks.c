/* What can fail at run time. A check is an assertion, whose certificate guards what relies on it:
 *
 *     x / y  =>  let ok = assert (y != 0)
 *                let q = div(x, y) given (ok)
 *
 * It lives only as long as some statement holds the certificate. The pass keep-assertions sees to
 * that for the source's own. */
#include "frontend/lower/lower.h"

#include <string.h>

Message message_of(const char *template, Operands values)
{
    Message message = {0};
    EACH (value, values) {
        size_t length = strcspn(template, "$");
        PUSH(message, {string_copy(template, length), value});
        template += length + 1;
    }
    if (*template)
        PUSH(message, {template});
    return message;
}

/* The inliner adds the sites of the calls that are not unfolded here. */
static const char *call_stack(const AstLowering *l)
{
    Text text = {0};
    const char *previous = "";
    for (const Trace *trace = &(Trace){l->b->location, l->trace}; trace; trace = trace->outer) {
        const char *site = location_text(trace->site);
        if (!string_equal(site, previous))
            text_format(&text, "\n  at %s", site);
        previous = site;
    }
    return text_string(&text);
}

Operands guard_always(AstLowering *l, Operand condition, Message message)
{
    if (operand_is(condition, true))
        return (Operands){0};
    PUSH(message, {call_stack(l)});
    unsigned attributes = l->b->attributes;
    l->b->attributes = l->checks == CHECKS_REPORTED ? ATTRIBUTE_WARN : 0;
    Operands certificate = emit(l->b, (Exp){EXP_ASSERT, .assertion = {condition, message}});
    l->b->attributes = attributes;
    return certificate;
}

Operands guard(AstLowering *l, Operand condition, Message message)
{
    return l->checks == CHECKS_DROPPED ? (Operands){0} : guard_always(l, condition, message);
}

Operands guard_size(AstLowering *l, Operand size)
{
    Operand valid = emit_binary(l->b, SCALAR_LE, operand_size(0), size);
    return guard(l, valid, message_of("An array cannot have the size $.", LIST(Operands, size)));
}

Operand emit_in_bounds(Builder *b, Operand index, Operand size)
{
    Operand above = emit_binary(b, SCALAR_LE, operand_size(0), index);
    return emit_binary(b, SCALAR_AND, above, emit_binary(b, SCALAR_LT, index, size));
}

const Staged *certify(AstLowering *l, Operands certificates, const Staged *value)
{
    if (certificates.count == 0 || value->kind == STAGED_ACCUMULATOR)
        return value;
    if (value->kind == STAGED_LEAF) {
        Exp use = {EXP_USE, .use = {value->operand}};
        return staged_leaf(emit_certified(l->b, certificates, use).at[0]);
    }
    if (value->kind == STAGED_FUNCTION) {
        Closure closure = *value->closure;
        APPEND(closure.certificates, certificates);
        return staged_function(closure);
    }
    bool static_tag = value->kind == STAGED_SUM && staged_contains(value, STAGED_FUNCTION);
    Stageds parts = CLONE(value->parts);
    EACH_SLOT (part, DROP(parts, static_tag))
        *part = certify(l, certificates, *part);
    return staged_group(value->kind, parts);
}

static Message shape_message(Operands shape)
{
    Message message = {0};
    EACH (size, shape)
        APPEND(message, message_of("[$]", LIST(Operands, size)));
    return message;
}

Operands guard_shape(AstLowering *l, Operands found, Operands wanted, const char *subject,
                     const char *standard)
{
    Operand same = operand_bool(true);
    EACH_INDEX (i, found)
        same = emit_binary(l->b, SCALAR_AND, same,
                           emit_binary(l->b, SCALAR_EQ, found.at[i], wanted.at[i]));
    Message message = LIST(Message, {format("%s has the shape ", subject)});
    APPEND(message, shape_message(found));
    PUSH(message, {", which does not match the "});
    APPEND(message, shape_message(wanted));
    PUSH(message, {format(" of %s.", standard)});
    return guard(l, same, message);
}

const Staged *lower_coercion(AstLowering *l, Layout layout, const Staged *value,
                             const char *subject, Operands *certificates)
{
    Operands leaves = staged_leaves(value);
    EACH_INDEX (i, leaves) {
        Operands found = operand_shape(leaves.at[i]), wanted = CLONE(found);
        EACH_INDEX (d, wanted)
            if (size_is_known(layout.slots.at[i].shape.at[d]))
                wanted.at[d] = lower_size(l, layout.slots.at[i].shape.at[d]);
        if (operands_equal(found, wanted))
            continue;
        Operands fits = guard_shape(l, found, wanted, subject, "its type");
        Exp coerce = {EXP_COERCE, .coerce = {leaves.at[i], wanted}};
        leaves.at[i] = emit_certified(l->b, fits, coerce).at[0];
        APPEND(*certificates, fits);
    }
    return staged_like(value, leaves);
}

/* Whatever computes the value may rely on the condition, unless it is harmless anywhere. */
const Staged *lower_assertion(AstLowering *l, Frame *frame, AstTerm *term)
{
    Operand condition = lower_scalar(l, frame, term->parts.at[0]);
    Message message = LIST(Message, {format("Assertion is false: %s", term->text)});
    Operands certificates = guard(l, condition, message);
    EACH (certificate, certificates)
        ((Stm *)certificate.var->definition)->attributes |= ATTRIBUTE_REQUIRED;
    int first = l->b->stms.count;
    const Staged *value = lower_term(l, frame, term->parts.at[1]);
    EACH (stm, DROP(l->b->stms, first))
        if (!exp_has(&stm->exp, NATURE_TOTAL))
            ((Stm *)stm)->certificates = CONCAT(stm->certificates, certificates);
    return certify(l, certificates, value);
}

/* A hole that stands for a function fails when it is applied. */
const Staged *lower_hole(AstLowering *l, Typed type, Location location)
{
    Location outer = l->b->location;
    l->b->location = location;
    const Staged *value = lower_blank(l, type);
    if (staged_leaves(value).count > 0) {
        Message message = LIST(Message, {"The program reached a hole."});
        value = certify(l, guard_always(l, operand_bool(false), message), value);
    }
    l->b->location = outer;
    return value;
}
