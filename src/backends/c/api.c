/* Each function of the API is declared, defined and listed in the manifest in one place, as a call
 * of the runtime's function for all such types. */
#include "backends/c/api.h"

#include "backends/c/api_tables.h"
#include "backends/c/spelling.h"
#include "support/json.h"
#include "support/map.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Api *api;
    const char *raw_type;
    Text header, definitions;
    StringMap defined;
} Writer;

/* ---- Parameters ---- */

/* Only the header shows the source's names, since the runtime's headers have macros of their own.
 */
typedef struct {
    const char *c_type, *name, *shown_name;
} CParameter;

typedef VEC(CParameter) CParameters;

#define PARAMS(...) LIST(CParameters, __VA_ARGS__)

static const char *declare(const char *c_type, const char *name)
{
    return format("%s%s%s", c_type, string_ends_with(c_type, "*") ? "" : " ", name);
}

static CParameter input(const ApiType *type, const char *name)
{
    return (CParameter){format("const %s", type->c_type), name};
}

static CParameter output(const ApiType *type, const char *name)
{
    return (CParameter){declare(type->c_type, "*"), name};
}

/* Parameters, and how to pass them all on as one C array. */
typedef struct {
    CParameters params;
    const char *array;
} Group;

static Group group_of(CParameters params, const char *c_type, Strings items)
{
    if (items.count == 0)
        return (Group){params, "NULL"};
    return (Group){params, format("(%s[]){%s}", c_type, string_join(items, ", "))};
}

static Group numbered_sizes(const char *prefix, int count)
{
    CParameters params = {0};
    Strings items = {0};
    for (int i = 0; i < count; i++) {
        PUSH(items, format("%s%d", prefix, i));
        PUSH(params, {"int64_t", LAST(items)});
    }
    return group_of(params, "const int64_t", items);
}

/* A value for each field, or with `given` false, a place for it. Their names avoid those of the
 * `others`. */
static Group values_of(ApiFields fields, bool given, CParameters others)
{
    CParameters params = {0};
    Strings items = {0}, taken = LIST(Strings, "ctx", "out", "obj");
    EACH (other, others)
        PUSH(taken, other.name);
    EACH (field, fields) {
        const char *name = format("in%d", params.count);
        CParameter param = (given ? input : output)(field.type, name);
        bool is_numbered = isdigit((unsigned char)*field.name);
        param.shown_name =
            c_parameter(is_numbered ? format("v%s", field.name) : field.name, name, &taken);
        PUSH(params, param);
        PUSH(items,
             format("%s%s", given && field.type->kind == KZ_KIND_PRIMITIVE ? "&" : "", name));
    }
    return group_of(params, given ? "const void *const" : "void *const", items);
}

/* ---- Functions ---- */

static const char *head_text(const Writer *w, const char *head, CParameters params, bool shown)
{
    Strings all = LIST(Strings, format("struct %scontext *ctx", w->api->prefix));
    EACH (param, params)
        PUSH(all, declare(param.c_type, shown && param.shown_name ? param.shown_name : param.name));
    return format("%s(%s)", head, string_join(all, ", "));
}

/* Writes a function that takes the context and `params`, and gives its name for the manifest. The
 * constructor #b of `a` and the record `a_b` would share a name, so the later gets an underscore.
 */
static json_t *PRINTF_LIKE(5) define(Writer *w, const char *result, const char *name,
                                     CParameters params, const char *value, ...)
{
    name = format("%s%s", w->api->prefix, name);
    while (string_map_get(&w->defined, name))
        name = format("%s_", name);
    string_map_put(&w->defined, name, name);
    const char *head = head_text(w, declare(result, name), params, false);
    text_format(&w->header, "%s;\n", head_text(w, declare(result, name), params, true));
    text_format(&w->definitions, "%s;\n%s\n{\n    (void)ctx;\n    return ", head, head);
    va_list arguments;
    va_start(arguments, value);
    text_vformat(&w->definitions, value, arguments);
    va_end(arguments);
    text_put(&w->definitions, ";\n}\n\n");
    return json_string(name);
}

/* Writes the function `futhark_OPERATION_STEM`, and lists it in `table` as OPERATION. */
#define OPERATION(table, operation, result, ...) \
    json_object_set_new(table, operation,        \
                        define(w, result, format("%s_%s", operation, type->stem), __VA_ARGS__))

/* A comment in the header: how Futhark would declare the thing, and then its doc comment. */
static void document(Writer *w, json_t *about, const char *declaration, const char *doc)
{
    text_put(&w->header, c_comment(doc ? format("%s\n\n%s", declaration, doc) : declaration));
    if (doc)
        json_object_set_new(about, "doc", json_text(doc));
}

/* ---- Types ---- */

static void define_access(Writer *w, const ApiType *type, json_t *about, json_t *table)
{
    CParameter array = {type->c_type, "arr"};
    Group indices = numbered_sizes("i", type->value.rank);
    json_object_set_new(about, "rank", json_integer(type->value.rank));
    json_object_set_new(about, "elemtype", json_string(type->element->name));
    OPERATION(table, "shape", "const int64_t *", PARAMS(array), "kz_array_shape(arr)");
    OPERATION(table, "index", "int",
              CONCAT(PARAMS(output(type->element, "out"), array), indices.params),
              "kz_array_index(ctx, %s, out, arr, %s)", api_descriptor(type), indices.array);
}

static void define_number_array(Writer *w, const ApiType *type, json_t *about, json_t *table)
{
    const char *raw = w->raw_type, *descriptor = api_descriptor(type);
    CParameter array = {type->c_type, "arr"}, data = output(type->element, "data");
    Group shape = numbered_sizes("dim", type->value.rank);
    OPERATION(table, "new", type->c_type,
              CONCAT(PARAMS({format("const %s", data.c_type), "data"}), shape.params),
              "kz_array_new(ctx, %s, data, %s)", descriptor, shape.array);
    OPERATION(table, "new_raw", type->c_type, CONCAT(PARAMS({raw, "data"}), shape.params),
              "kz_array_borrow(ctx, %s, (void *)(uintptr_t)data, %s)", descriptor, shape.array);
    OPERATION(table, "values", "int", PARAMS(array, data), "kz_array_values(ctx, %s, arr, data)",
              descriptor);
    OPERATION(table, "values_raw", raw, PARAMS(array), "(%s)(uintptr_t)kz_array_address(arr)", raw);
    define_access(w, type, about, table);
}

static void define_opaque_array(Writer *w, const ApiType *type, json_t *table)
{
    Group shape = numbered_sizes("dim", type->value.rank);
    Group indices = numbered_sizes("i", type->value.rank);
    CParameter array = {type->c_type, "arr"}, element = {type->element->c_type, "elem"};
    define_access(w, type, table, table);
    OPERATION(table, "new", "int",
              CONCAT(PARAMS(output(type, "out"), output(type->element, "elems")), shape.params),
              "kz_array_stack(ctx, %s, out, elems, %s)", api_descriptor(type), shape.array);
    OPERATION(table, "set", "int", CONCAT(PARAMS(array, element), indices.params),
              "kz_array_set(ctx, %s, arr, elem, %s)", api_descriptor(type), indices.array);
}

static void define_record(Writer *w, const ApiType *type, json_t *table)
{
    json_t *fields = json_array();
    Group all = values_of(type->fields, true, (CParameters){0});
    OPERATION(table, type->kind == KZ_KIND_ARRAY ? "zip" : "new", "int",
              CONCAT(PARAMS(output(type, "out")), all.params), "kz_record_new(ctx, %s, out, %s)",
              api_descriptor(type), all.array);
    EACH_INDEX (i, type->fields) {
        ApiField field = type->fields.at[i];
        json_t *project =
            define(w, "int", format("project_%s_%s", type->stem, api_identifier(field.name)),
                   PARAMS(output(field.type, "out"), input(type, "obj")),
                   "kz_record_project(ctx, %s, obj, %d, 1, (void *const[]){out})",
                   api_descriptor(type), i);
        json_array_append_new(fields, json_pack("{ss ss so}", "name", field.name, "type",
                                                field.type->name, "project", project));
    }
    json_object_set_new(table, "fields", fields);
}

/* Gives the variant's entry in the manifest. */
static json_t *define_variant(Writer *w, const ApiType *type, int number)
{
    ApiVariant variant = type->variants.at[number];
    const char *name = format("%s_%s", type->stem, api_identifier(variant.name));
    Group given = values_of(variant.payload, true, (CParameters){0});
    Group taken = values_of(variant.payload, false, (CParameters){0});
    Strings payload = {0};
    EACH (field, variant.payload)
        PUSH(payload, field.type->name);
    text_put(&w->header, c_comment(format("Variant %d: #%s", number, variant.name)));
    json_t *construct =
        define(w, "int", format("new_%s", name), CONCAT(PARAMS(output(type, "out")), given.params),
               "kz_sum_new(ctx, %s, %d, out, %s)", api_descriptor(type), number, given.array);
    json_t *destruct = define(
        w, "int", format("destruct_%s", name), CONCAT(taken.params, PARAMS(input(type, "obj"))),
        "kz_sum_destruct(ctx, %s, %d, obj, %s)", api_descriptor(type), number, taken.array);
    return json_pack("{ss so so so}", "name", variant.name, "payload", json_strings(payload),
                     "construct", construct, "destruct", destruct);
}

static void define_sum(Writer *w, const ApiType *type, json_t *table)
{
    json_t *variants = json_array();
    OPERATION(table, "variant", "int", PARAMS(input(type, "obj")), "kz_sum_variant(%s, obj)",
              api_descriptor(type));
    EACH_INDEX (i, type->variants)
        json_array_append_new(variants, define_variant(w, type, i));
    json_object_set_new(table, "variants", variants);
}

/* The first releases of 0.25 had `arr_point_1d` for `arr1d_point`, and only three functions. */
static void define_early_names(Writer *w, const ApiType *array)
{
    const char *prefix = w->api->prefix, *element = array->element->stem + strlen("opaque_");
    const char *early = format("opaque_arr_%s_%dd", element, array->value.rank);
    EACH (type, w->api->types)
        if (string_equal(type->stem, early))
            return;
    EACH (verb, LIST(Strings, "", "free_", "store_", "restore_"))
        text_format(&w->header, "#define %s%s%s %s%s%s\n", prefix, verb, early, prefix, verb,
                    array->stem);
}

static void define_opaque(Writer *w, const ApiType *type, json_t *about, json_t *table)
{
    OPERATION(table, "store", "int",
              PARAMS(input(type, "obj"), {"void **", "p"}, {"size_t *", "n"}),
              "kz_object_store(ctx, %s, obj, p, n)", api_descriptor(type));
    OPERATION(table, "restore", type->c_type, PARAMS({"const void *", "p"}),
              "kz_object_restore(ctx, %s, p, &(size_t){SIZE_MAX})", api_descriptor(type));
    /* The manifest's schema has no room for this one. */
    json_decref(define(w, type->c_type, format("restore_sized_%s", type->stem),
                       PARAMS({"const void *", "p"}, {"size_t", "n"}),
                       "kz_object_restore(ctx, %s, p, &n)", api_descriptor(type)));
    bool has_fields = type->kind == KZ_KIND_RECORD || type->fields.count > 0;
    json_t *structure = json_object();
    if (has_fields)
        define_record(w, type, structure);
    if (type->kind == KZ_KIND_ARRAY)
        define_opaque_array(w, type, structure);
    if (w->api->version == API_0_25 && string_starts_with(type->name, "[]"))
        define_early_names(w, type);
    if (type->kind == KZ_KIND_SUM)
        define_sum(w, type, structure);
    const char *key = type->kind == KZ_KIND_SUM      ? "sum"
                      : type->kind == KZ_KIND_RECORD ? "record"
                      : has_fields                   ? "record_array"
                                                     : "opaque_array";
    json_object_set_new(about, key, structure);
}

/* Gives the type's entry in the manifest. */
static json_t *define_type(Writer *w, const ApiType *type)
{
    bool is_transparent = api_is_transparent(type);
    json_t *table = json_object();
    json_t *about = json_pack("{ss ss so}", "kind", is_transparent ? "array" : "opaque", "ctype",
                              type->c_type, "ops", table);
    document(w, about, type->name, type->kind == KZ_KIND_ARRAY ? NULL : type->value.element_doc);
    const char *declaration = format("struct %s%s;\n", w->api->prefix, type->stem);
    text_put(&w->header, declaration);
    text_put(&w->definitions, declaration);
    OPERATION(table, "free", "int", PARAMS({type->c_type, "obj"}), "kz_object_free(ctx, %s, obj)",
              api_descriptor(type));
    (is_transparent ? define_number_array : define_opaque)(w, type, about, table);
    text_put(&w->header, "\n");
    return about;
}

/* ---- Entry points ---- */

static Group results_of(ApiFields results)
{
    CParameters params = {0};
    Strings items = {0};
    EACH_INDEX (i, results) {
        PUSH(items, results.count == 1 ? "out" : format("out%d", i));
        PUSH(params, output(results.at[i].type, LAST(items)));
    }
    return group_of(params, "void *const", items);
}

static void list_results(const Writer *w, json_t *about, ApiFields results)
{
    json_t *outputs = json_array();
    EACH (result, results)
        json_array_append_new(
            outputs, json_pack("{ss sb}", "type", result.type->name, "unique", result.unique));
    if (w->api->version == API_0_25)
        json_object_set(about, "outputs", outputs);
    else
        json_object_set(about, "output", json_array_get(outputs, 0));
    json_decref(outputs);
}

/* Gives the entry point's entry in the manifest. */
static json_t *define_entry(Writer *w, ApiFunction function, int number)
{
    const Entry *entry = function.entry;
    Group results = results_of(function.results);
    Group arguments = values_of(function.params, true, results.params);
    json_t *inputs = json_array();
    EACH_INDEX (i, function.params) {
        ApiField param = function.params.at[i];
        const char *name = *param.name ? param.name : arguments.params.at[i].name;
        json_array_append_new(inputs, json_pack("{ss ss sb}", "name", name, "type",
                                                param.type->name, "unique", param.unique));
    }
    json_t *about = json_pack("{so}", "inputs", inputs);
    list_results(w, about, function.results);
    json_object_set_new(about, "tuning_params", json_strings(function.tuning_params));
    json_object_set_new(about, "attributes", json_strings(entry->attributes));
    document(w, about, format("entry %s : %s", entry->name, entry->type_text ?: "..."), entry->doc);
    json_object_set_new(about, "cfun",
                        define(w, "int", format("entry_%s", api_identifier(entry->name)),
                               CONCAT(results.params, arguments.params),
                               "kz_function_call(ctx, &kz_functions[%d], %s, %s)", number,
                               results.array, arguments.array));
    text_put(&w->header, "\n");
    return about;
}

ApiText api_text(const Api *api, const char *backend, const char *raw_type)
{
    Writer writer = {api, raw_type};
    json_t *types = json_object(), *entry_points = json_object();
    EACH (type, api->types)
        if (type->kind != KZ_KIND_PRIMITIVE)
            json_object_set_new(types, type->name, define_type(&writer, type));
    EACH_INDEX (i, api->functions)
        json_object_set_new(entry_points, api->functions.at[i].entry->name,
                            define_entry(&writer, api->functions.at[i], i));

    json_t *manifest =
        json_pack("{ss ss so so}", "backend", backend, "version", "Kenaz " KENAZ_VERSION,
                  "entry_points", entry_points, "types", types);
    char *json = json_dumps(manifest, JSON_INDENT(2));
    if (!json)
        internal_error("cannot write the manifest");
    ApiText text = {text_string(&writer.header), text_string(&writer.definitions),
                    format("%s\n", json)};
    free(json);
    json_decref(manifest);
    return text;
}
