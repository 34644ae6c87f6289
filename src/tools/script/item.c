#include "tools/script/item.h"

#include "frontend/syntax/ast.h"

#include <math.h>
#include <string.h>

Number number_at(KzElement element, const char *address)
{
    if (element_is_float(element))
        return (Number){element, true, .real = kz_element_real(element, address)};
    int64_t bits = kz_element_integer(element, address);
    if (bits < 0 && element != KZ_U64)
        return (Number){element, false, -(uint64_t)bits, (double)bits};
    return (Number){element, false, (uint64_t)bits, (double)(uint64_t)bits};
}

const Item *item_of_data(const KzData *data)
{
    if (data->rank == 0)
        return NEW(Item, ITEM_NUMBER, .number = number_at(data->element, data->bytes));
    return NEW(Item, ITEM_DATA, .data = data);
}

const Item *item_of_remote(Remote remote)
{
    return NEW(Item, ITEM_REMOTE, .remote = remote);
}

const Item *item_of_tuple(Items parts)
{
    return NEW(Item, ITEM_RECORD, parts, .labels = tuple_labels(parts.count));
}

bool item_is_array(const Item *item)
{
    return item->kind == ITEM_ARRAY || item->kind == ITEM_DATA;
}

bool item_is_tuple(const Item *item)
{
    if (item->kind != ITEM_RECORD || item->parts.count == 1)
        return false;
    EACH_INDEX (i, item->labels)
        if (!string_equal(item->labels.at[i], format("%d", i)))
            return false;
    return true;
}

Items item_rows(const Item *array)
{
    if (array->kind == ITEM_ARRAY)
        return array->parts;
    Items rows = {0};
    for (int64_t i = 0; i < array->data->shape[0]; i++) {
        KzData row = data_row(array->data, i);
        PUSH(rows, item_of_data(row.rank > 0 ? duplicate(&row, sizeof row) : &row));
    }
    return rows;
}

/* ---- Converting to data ---- */

static bool integer_fits(Number number, KzElement element)
{
    uint64_t most = UINT64_MAX >> (64 - 8 * kz_element_bytes(element));
    if (*kz_element_name(element) == 'u')
        return number.real >= 0 && number.magnitude <= most;
    return number.magnitude <= most / 2 + (number.real < 0);
}

static bool converts(KzElement from, bool is_real, KzElement to)
{
    if (from == to || from == KZ_BOOL || to == KZ_BOOL)
        return from == to;
    return !is_real || (from == KZ_NO_ELEMENT && element_is_float(to));
}

static _Noreturn void refuse_range(Number number, KzElement element)
{
    fatal_error("%s is out of range for %s", number_text(number), kz_element_name(element));
}

/* A numeral is rounded, as in a program, but a value of an integer type must stay what it is. */
static uint64_t bits_as_float(Number number, KzElement element)
{
    uint64_t bits = float_bits(element, number.real);
    double size = fabs(kz_element_real(element, (const char *)&bits));
    if (isinf(size) && !isinf(number.real))
        refuse_range(number, element);
    bool is_integer =
        !number.is_real && number.element != KZ_NO_ELEMENT && number.element != element;
    if (is_integer && (size >= 0x1p64 || (uint64_t)size != number.magnitude))
        fatal_error("%s cannot hold %s exactly", kz_element_name(element), number_text(number));
    return bits;
}

static void write_number(Text *bytes, Number number, KzElement element)
{
    if (!element_is_float(element) && !integer_fits(number, element))
        refuse_range(number, element);
    uint64_t bits = element_is_float(element) ? bits_as_float(number, element)
                    : number.real < 0         ? -number.magnitude
                                              : number.magnitude;
    text_write(bytes, (const char *)&bits, (size_t)kz_element_bytes(element));
}

static const KzData *convert_number(Number number, KzElement element)
{
    if (!converts(number.element, number.is_real, element))
        return NULL;
    Text bytes = {0};
    write_number(&bytes, number, element);
    return NEW(KzData, element, .bytes = bytes.bytes);
}

static const KzData *convert_data(const KzData *data, KzElement element)
{
    if (data->element == element)
        return data;
    if (!converts(data->element, element_is_float(data->element), element))
        return NULL;
    Text bytes = {0};
    int64_t total = kz_data_bytes(data), step = kz_element_bytes(data->element);
    for (int64_t at = 0; at < total; at += step)
        write_number(&bytes, number_at(data->element, data->bytes + at), element);
    KzData *converted = duplicate(data, sizeof *data);
    converted->element = element;
    converted->bytes = text_string(&bytes);
    return converted;
}

static const KzData *stack_rows(Items rows, KzElement element)
{
    KzData *array = NEW(KzData, element, 1, {rows.count});
    Text bytes = {0};
    EACH_INDEX (i, rows) {
        const KzData *row = item_data(rows.at[i], element);
        if (!row || row->rank == KZ_MAX_RANK)
            return NULL;
        size_t extents = sizeof *row->shape * (size_t)row->rank;
        if (i > 0 &&
            (array->rank != row->rank + 1 || memcmp(array->shape + 1, row->shape, extents)))
            fatal_error("this array is ragged");
        array->rank = row->rank + 1;
        memcpy(array->shape + 1, row->shape, extents);
        text_write(&bytes, row->bytes, (size_t)kz_data_bytes(row));
    }
    array->bytes = text_string(&bytes);
    return array;
}

/* KZ_NO_ELEMENT if it has only bare numerals, for all of which `roomy` is then made to do. */
static KzElement declared_element(const Item *item, KzElement *roomy)
{
    if (item->kind == ITEM_DATA)
        return item->data->element;
    if (item->kind == ITEM_NUMBER) {
        if (item->number.is_real)
            *roomy = KZ_F64;
        else if (*roomy == KZ_I32 && !integer_fits(item->number, KZ_I32))
            *roomy = KZ_I64;
        return item->number.element;
    }
    EACH (part, item->parts) {
        KzElement element = declared_element(part, roomy);
        if (element != KZ_NO_ELEMENT)
            return element;
    }
    return KZ_NO_ELEMENT;
}

const KzData *item_data(const Item *item, KzElement element)
{
    KzElement roomy = KZ_I32;
    if (element == KZ_NO_ELEMENT)
        element = declared_element(item, &roomy);
    if (element == KZ_NO_ELEMENT)
        element = roomy;
    return item->kind == ITEM_NUMBER  ? convert_number(item->number, element)
           : item->kind == ITEM_DATA  ? convert_data(item->data, element)
           : item->kind == ITEM_ARRAY ? stack_rows(item->parts, element)
                                      : NULL;
}
