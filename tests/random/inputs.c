#include "inputs.h"

#include "choices.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Mostly of ordinary size, with every bit in use. Some collide, some are at the ends of their type,
 * and some lie just off the tie between two f16s or two f32s. */
static void write_exact(Text *text, const char *type, uint64_t bits)
{
    int range = type[1] == '1' ? 15 : type[1] == '3' ? 127 : 1023;
    int kind = (int)(bits % 64), pick = (int)(bits >> 6 & 0xffff);
    double fraction = ldexp((double)(bits >> 11), -53), value = 16 * fraction - 8;
    if (kind == 0)
        return text_format(text, "%s%s.inf", value < 0 ? "-" : "", type);
    if (kind == 1)
        return text_format(text, "%s.nan", type);
    if (kind < 6)
        value = ldexp(value / 8, pick % (2 * range + 10) - range - 10);
    else if (kind < 22)
        value = copysign(pick % 7 / 2.0, value);
    else if (kind < 28)
        value = 1 + ldexp(2 * (pick % 512) + 1, kind % 2 ? -11 : -24) + ldexp(value, -45);
    text_format(text, "%.17g%s", value, type);
}

/* Mostly small, so that they collide and serve as indices. Some only look so in their low half,
 * and some fill their type. */
static void write_element(Text *text, const char *type, ValueSource *source)
{
    uint64_t bits = random_bits(&source->state);
    int number = (int)((bits >> 8) % (bits % 8 == 0 ? 128 : 7));
    long width = strtol(type + 1, NULL, 10);
    if (*type == 'b')
        text_put(text, number % 2 ? "true" : "false");
    else if (*type == 'f')
        write_exact(text, type, bits);
    else if (*type == 'r' && source->distinct)
        text_format(text, "%.9ff%s", 0.25 + (double)(bits >> 34) / (1 << 30), type + 1);
    else if (*type == 'r')
        text_format(text, "%gf%s", number / 4.0, type + 1);
    else if (bits % 16 == 2 && *type == 'i')
        text_format(text, "%" PRId64 "%s", (int64_t)bits >> (64 - width), type);
    else if (bits % 16 == 2)
        text_format(text, "%" PRIu64 "%s", bits >> (64 - width), type);
    else if (bits % 16 == 1 && width > 8)
        text_format(text, "%" PRId64 "%s", number + ((int64_t)1 << width / 2), type);
    else
        text_format(text, "%d%s", *type == 'i' && bits % 5 == 0 ? -number : number, type);
}

static void write_rows(Text *text, Ints shape, const char *element, ValueSource *source)
{
    if (shape.count == 0)
        return write_element(text, element, source);
    for (int i = 0; i < shape.at[0]; i++) {
        text_put(text, i == 0 ? "[" : ", ");
        write_rows(text, DROP(shape, 1), element, source);
    }
    text_put(text, "]");
}

const char *random_value(Ints shape, const char *element, ValueSource *source)
{
    Text dimensions = {0}, rows = {0};
    bool empty = false;
    EACH (extent, shape) {
        text_format(&dimensions, "[%d]", extent);
        empty |= extent == 0;
    }
    if (empty)
        return format("empty(%s%c%s)", dimensions.bytes, *element == 'r' ? 'f' : *element,
                      element + 1);
    write_rows(&rows, shape, element, source);
    return rows.bytes;
}
