#include "backends/c/api_tables.h"

#include "backends/c/boundary.h"
#include "backends/c/spelling.h"

#include <string.h>

const char *api_descriptor(const ApiType *type)
{
    return format("&kz_type_%s", type->stem);
}

static const char *array_text(const char *c_type, Strings items)
{
    return items.count ? format("(%s[]){%s}", c_type, string_join(items, ", ")) : "NULL";
}

static const char *strings_text(Strings strings)
{
    Strings items = {0};
    EACH (string, strings)
        PUSH(items, c_string(string));
    PUSH(items, "NULL");
    return array_text("const char *const", items);
}

static const char *field_text(ApiField field)
{
    return format("{%s, %s, %d, %s}", c_string(field.name), api_descriptor(field.type),
                  field.first_leaf, field.unique ? "true" : "false");
}

static const char *fields_text(ApiFields fields)
{
    Strings items = {0};
    EACH (field, fields)
        PUSH(items, field_text(field));
    return format("{%s, %d}", array_text("const KzField", items), items.count);
}

/* The counted arrays, and then the numbers. */
static const char *offsets_text(KzLeafTypes leaves)
{
    enum { WORD = 8 };
    Strings offsets = ZEROED(Strings, leaves.count);
    int end = 0;
    EACH (arrays, LIST(Bools, true, false)) {
        EACH_INDEX (i, leaves) {
            KzLeafType leaf = leaves.at[i];
            if ((leaf.rank > 0) != arrays)
                continue;
            offsets.at[i] = format("%d", end);
            end += arrays ? WORD * (1 + leaf.rank) : kz_element_bytes(leaf.element);
        }
    }
    PUSH(offsets, format("%d", end));
    return array_text("const int", offsets);
}

static const char *sizes_text(Strings sizes)
{
    Strings items = {0};
    EACH (size, sizes) {
        int first = 0;
        while (!string_equal(sizes.at[first], size))
            first++;
        PUSH(items, size[strspn(size, "0123456789")] ? format("%d", -1 - first) : size);
    }
    return array_text("const int64_t", items);
}

static void write_type(Text *text, const ApiType *type)
{
    static const char *const KINDS[] = {"PRIMITIVE", "ARRAY", "RECORD", "SUM"};
    Interfaces value = LIST(Interfaces, type->value);
    Strings variants = {0};
    EACH (variant, type->variants)
        PUSH(variants, format("{%s, %s}", c_string(variant.name), fields_text(variant.payload)));
    text_format(text, "static const KzType kz_type_%s = {\n    %s, KZ_KIND_%s,\n    %s,\n",
                type->stem, c_string(type->name), KINDS[type->kind], leaf_types_text(value));
    text_format(text, "    %s, %d, %s,\n    %s,\n    %s, %d, %s};\n\n",
                offsets_text(leaf_types(value)), type->value.rank,
                type->element ? api_descriptor(type->element) : "NULL", fields_text(type->fields),
                array_text("const KzVariant", variants), variants.count, sizes_text(type->sizes));
}

const char *api_tables(const Api *api)
{
    Text text = {0};
    EACH (type, api->types)
        write_type(&text, type);
    text_put(&text, "static const KzType *const kz_types[] __attribute__((unused)) = {\n");
    EACH (type, api->types)
        text_format(&text, "    %s,\n", api_descriptor(type));
    text_put(&text, "    NULL,\n};\n\n"
                    "static const KzFunction kz_functions[] __attribute__((unused)) = {\n");
    EACH_INDEX (i, api->functions) {
        ApiFunction function = api->functions.at[i];
        text_format(&text, "    {&kz_entries[%d],\n     %s,\n     %s,\n     %s,\n     %s},\n", i,
                    fields_text(function.params), fields_text(function.results),
                    strings_text(function.entry->attributes), strings_text(function.tuning_params));
    }
    text_put(&text, "    {0},\n};\n\n");
    return text_string(&text);
}
