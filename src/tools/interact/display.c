#include "tools/interact/display.h"

#include "driver/values.h"
#include "frontend/types/algebra.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Text text;
    bool is_abridged;
    bool is_in_large; /* array */
    const volatile sig_atomic_t *interrupted;
} Display;

static void show(Display *d, const Ty *ty, Values leaves, bool is_operand);

static int leaf_count(const Ty *ty, bool is_payload)
{
    int count = ty->kind == TY_PRIMITIVE || ty->kind == TY_SUM ||
                (ty->kind == TY_RECORD && ty->parts.count == 0 && !is_payload);
    EACH (part, ty->parts)
        count += leaf_count(part, ty->kind == TY_SUM);
    return count;
}

static const char *number_text(Primitive primitive, Scalar number)
{
    enum { LEAST_PLAIN = -4, MOST_PLAIN = 15 };
    const char *type = PRIMITIVE_NAMES[primitive];
    if (primitive == PRIMITIVE_BOOL)
        return number.integer ? "true" : "false";
    if (ONLY(primitive) & FLOAT_TYPES)
        return float_text(kz_element_named(type, strlen(type)), scalar_real(number), LEAST_PLAIN,
                          MOST_PLAIN);
    if (ONLY(primitive) & SIGNED_TYPES)
        return format("%" PRId64, number.integer);
    return format("%" PRIu64, (uint64_t)scalar_convert(CONVERT_UNSIGNED, PRIM_I64, number).integer);
}

static void show_number(Display *d, Primitive primitive, Scalar number, bool is_operand)
{
    const char *text = number_text(primitive, number);
    text_format(&d->text, is_operand && *text == '-' ? "(%s)" : "%s", text);
}

/* An empty row takes room on the page too. */
static bool is_large(Values leaves)
{
    enum { MOST_WHOLE = 1000 };
    EACH (leaf, leaves) {
        double items = 1;
        for (int i = 0; i < leaf.shape.count && items <= MOST_WHOLE; i++)
            items *= (double)leaf.shape.at[i];
        if (items > MOST_WHOLE)
            return true;
    }
    return false;
}

static void show_array(Display *d, const Ty *ty, Values leaves)
{
    enum { AT_EACH_END = 3 };
    int64_t rows = leaves.at[0].shape.at[0];
    bool was_in_large = d->is_in_large;
    d->is_in_large |= d->is_abridged && is_large(leaves);
    text_put(&d->text, "[");
    for (int64_t i = 0; i < rows; i++) {
        text_put(&d->text, i ? ", " : "");
        if (d->is_in_large && i == AT_EACH_END && rows > 2 * (int64_t)AT_EACH_END) {
            text_put(&d->text, "..., ");
            i = rows - AT_EACH_END;
        }
        if (*d->interrupted)
            fatal_error("interrupted");
        Values row = {0};
        EACH (leaf, leaves)
            PUSH(row, value_row(leaf, i));
        show(d, ty->parts.at[0], row, false);
    }
    text_put(&d->text, "]");
    d->is_in_large = was_in_large;
}

static void show_record(Display *d, const Ty *ty, Values leaves)
{
    bool is_tuple = ty_is_tuple(ty) && ty->parts.count != 1;
    text_put(&d->text, is_tuple ? "(" : "{");
    EACH_INDEX (i, ty->parts) {
        int count = leaf_count(ty->parts.at[i], false);
        text_put(&d->text, i ? ", " : "");
        if (!is_tuple)
            text_format(&d->text, "%s = ", ty->labels.at[i]);
        show(d, ty->parts.at[i], TAKE(leaves, count), false);
        leaves = DROP(leaves, count);
    }
    text_put(&d->text, is_tuple ? ")" : "}");
}

static void show_sum(Display *d, const Ty *ty, Values leaves, bool is_operand)
{
    int tag = (uint8_t)leaves.at[0].scalar.integer;
    leaves = DROP(leaves, 1);
    EACH (payload, TAKE(ty->parts, tag))
        leaves = DROP(leaves, leaf_count(payload, true));
    Tys members = ty->parts.at[tag]->parts;
    bool encloses = is_operand && members.count > 0;
    text_format(&d->text, "%s#%s", encloses ? "(" : "", ty->labels.at[tag]);
    EACH (member, members) {
        text_put(&d->text, " ");
        show(d, member, TAKE(leaves, leaf_count(member, false)), true);
        leaves = DROP(leaves, leaf_count(member, false));
    }
    text_put(&d->text, encloses ? ")" : "");
}

static void show(Display *d, const Ty *ty, Values leaves, bool is_operand)
{
    switch (ty->kind) {
    case TY_PRIMITIVE:
        return show_number(d, ty->primitive, leaves.at[0].scalar, is_operand);
    case TY_ARRAY:
        return show_array(d, ty, leaves);
    case TY_RECORD:
        return show_record(d, ty, leaves);
    case TY_SUM:
        return show_sum(d, ty, leaves, is_operand);
    default:
        return text_put(&d->text, "#<fun>");
    }
}

const char *display_text(const Ty *ty, Values leaves, bool is_abridged,
                         const volatile sig_atomic_t *interrupted)
{
    Display display = {.is_abridged = is_abridged, .interrupted = interrupted};
    show(&display, ty, leaves, false);
    return text_string(&display.text);
}
