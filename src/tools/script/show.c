#include "tools/script/item.h"

#include "support/diagnostic.h"

#include <inttypes.h>
#include <math.h>

/* ---- Numbers ---- */

const char *number_text(Number number)
{
    enum { LEAST_PLAIN = -1, MOST_PLAIN = 6 };
    if (number.element == KZ_BOOL)
        return number.magnitude ? "true" : "false";
    if (number.is_real)
        return float_text(number.element == KZ_NO_ELEMENT ? KZ_F64 : number.element, number.real,
                          LEAST_PLAIN, MOST_PLAIN);
    return format("%s%" PRIu64, number.real < 0 ? "-" : "", number.magnitude);
}

/* ---- Values ---- */

static void write_data(Text *text, const KzData *data)
{
    if (data->rank == 0) {
        Number number = number_at(data->element, data->bytes);
        bool has_suffix = data->element != KZ_BOOL && isfinite(number.real);
        text_put(text, number_text(number));
        text_put(text, has_suffix ? kz_element_name(data->element) : "");
    } else if (kz_data_bytes(data) == 0) {
        text_format(text, "empty(%s)", data_type_text(data));
    } else {
        for (int64_t i = 0; i < data->shape[0]; i++) {
            text_put(text, i == 0 ? "[" : data->rank > 1 ? ",\n" : ", ");
            KzData row = data_row(data, i);
            write_data(text, &row);
        }
        text_put(text, "]");
    }
}

typedef const char *ItemSpeller(const Item *item);

static Strings spell_parts(const Item *item, ItemSpeller *spell)
{
    Strings parts = {0};
    EACH (part, item->parts)
        PUSH(parts, spell(part));
    return parts;
}

/* `binder` comes between a field's name and the rest. */
static const char *record_text(const Item *record, ItemSpeller *spell, const char *binder)
{
    Strings fields = spell_parts(record, spell);
    if (item_is_tuple(record))
        return format("(%s)", string_join(fields, ", "));
    EACH_INDEX (i, fields)
        fields.at[i] = format("%s%s%s", record->labels.at[i], binder, fields.at[i]);
    return format("{%s}", string_join(fields, ", "));
}

static const char *sum_text(const Item *sum, ItemSpeller *spell)
{
    Text text = {0};
    text_format(&text, "#%s", sum->name);
    EACH (part, sum->parts) {
        const char *word = spell(part);
        bool is_atom = !(part->kind == ITEM_SUM && part->parts.count > 0) && *word != '-' &&
                       !string_starts_with(word, "empty(");
        text_format(&text, is_atom ? " %s" : " (%s)", word);
    }
    return text_string(&text);
}

const char *item_text(const Item *item)
{
    const KzData *data = item_data(item, KZ_NO_ELEMENT);
    if (data && (item->kind != ITEM_ARRAY || kz_data_bytes(data) > 0)) {
        Text text = {0};
        write_data(&text, data);
        return text_string(&text);
    }
    if (item->kind == ITEM_RECORD)
        return record_text(item, item_text, "=");
    if (item->kind == ITEM_SUM)
        return sum_text(item, item_text);
    if (item->kind != ITEM_ARRAY)
        fatal_error("`%s` cannot be shown until it has all its arguments", item->name);
    bool is_matrix = item->parts.count > 0 && item_is_array(item->parts.at[0]);
    return format("[%s]", string_join(spell_parts(item, item_text), is_matrix ? ",\n" : ", "));
}

const char *item_type_text(const Item *item)
{
    switch (item->kind) {
    case ITEM_NUMBER:
        if (item->number.element == KZ_NO_ELEMENT)
            return item->number.is_real ? "f64" : "i32";
        return kz_element_name(item->number.element);
    case ITEM_DATA:
        return data_type_text(item->data);
    case ITEM_ARRAY:
        return format("[%d]%s", item->parts.count,
                      item->parts.count > 0 ? item_type_text(LAST(item->parts)) : "t");
    case ITEM_RECORD:
        return record_text(item, item_type_text, ": ");
    case ITEM_SUM:
        return sum_text(item, item_type_text);
    case ITEM_FUNCTION:
        return "a function";
    default:
        return item->remote.type;
    }
}
