/* The commands of a server. One that fails leaves the variables as they were. */
#include "options.h"
#include "server.h"
#include "value_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Operands, by their position ---- */

static const char *const KIND_NAMES[] = {"primitive", "array", "record", "sum"};

static bool say(KzServer *server, const char *prefix, const char *text)
{
    fprintf(server->output, "%s%s\n", prefix, text);
    return true;
}

static const KzType *type_at(KzServer *server, int word)
{
    for (const KzType *const *type = server->interface->types; *type; type++)
        if (strcmp((*type)->name, server->words[word]) == 0)
            return *type;
    kz_refuse(server, "Unknown type: %s", server->words[word]);
    return NULL;
}

static const KzFunction *function_at(KzServer *server, int word)
{
    for (const KzFunction *function = server->interface->functions; function->entry; function++)
        if (strcmp(function->entry->name, server->words[word]) == 0)
            return function;
    kz_refuse(server, "Unknown entry point: %s", server->words[word]);
    return NULL;
}

static KzVariable *variable_at(KzServer *server, int word)
{
    KzVariable *variable = kz_variable_named(server, server->words[word]);
    if (!variable || !variable->consumed)
        return variable;
    kz_refuse(server, "%s has been consumed, and can only be freed", variable->name);
    return NULL;
}

static bool has_kind(KzServer *server, const KzType *type, KzKind kind)
{
    return type && (type->kind == kind ||
                    kz_refuse(server, "%s is no %s type", type->name, KIND_NAMES[kind]));
}

static KzVariable *variable_of_kind(KzServer *server, int word, KzKind kind)
{
    KzVariable *variable = variable_at(server, word);
    return variable && has_kind(server, variable->type, kind) ? variable : NULL;
}

static bool is_zipped(KzServer *server, const KzType *type)
{
    return type && ((type->kind == KZ_KIND_ARRAY && type->fields.count > 0) ||
                    kz_refuse(server, "%s is no array of records", type->name));
}

static const void *value_at(KzServer *server, int word, const KzType *type)
{
    KzVariable *variable = variable_at(server, word);
    if (variable && variable->type == type)
        return kz_variable_value(variable);
    if (variable)
        kz_refuse(server, "Expected a value of type %s, but %s has type %s", type->name,
                  variable->name, variable->type->name);
    return NULL;
}

/* Whether just so many words follow from this one on. */
static bool ends_after(KzServer *server, int word, int64_t count, const char *what)
{
    return server->word_count - word == count ||
           kz_refuse(server, "Expected %" PRId64 " %s, but got %d", count, what,
                     server->word_count - word);
}

/* The remaining words: a variable for each field. */
static bool values_from(KzServer *server, int word, KzFields fields, const void **values)
{
    bool found = ends_after(server, word, fields.count, "values");
    for (int i = 0; found && i < fields.count; i++)
        found = (values[i] = value_at(server, word + i, fields.at[i].type));
    return found;
}

static void *out_at(KzServer *server, int word, const KzType *type)
{
    KzVariable *variable = kz_variable_new(server, server->words[word], type);
    return variable ? &variable->slot : NULL;
}

/* A new variable for each field. */
static bool outs_at(KzServer *server, int word, KzFields fields, void **outs)
{
    bool made = true;
    for (int i = 0; made && i < fields.count; i++)
        made = (outs[i] = out_at(server, word + i, fields.at[i].type));
    return made;
}

/* Likewise, in all of the remaining words. */
static bool outs_from(KzServer *server, int word, KzFields fields, void **outs)
{
    return ends_after(server, word, fields.count, "new variables") &&
           outs_at(server, word, fields, outs);
}

static bool integers_at(KzServer *server, int word, int count, int64_t *integers)
{
    for (int i = 0; i < count; i++) {
        const char *text = word + i < server->word_count ? server->words[word + i] : "";
        char *end;
        errno = 0;
        integers[i] = strtoll(text, &end, 10);
        if (errno || end == text || *end)
            return kz_refuse(server, "Expected an integer, but got '%s'", text);
    }
    return true;
}

static bool indices_from(KzServer *server, int word, const KzType *array, int64_t *indices)
{
    return ends_after(server, word, array->rank, "indices") &&
           integers_at(server, word, array->rank, indices);
}

/* ---- Types ---- */

static bool list_types(KzServer *server)
{
    for (const KzType *const *type = server->interface->types; *type; type++)
        say(server, "", (*type)->name);
    return true;
}

static bool tell_kind(KzServer *server)
{
    const KzType *type = type_at(server, 0);
    return type && say(server, "", KIND_NAMES[type->kind]);
}

static bool tell_rank(KzServer *server)
{
    const KzType *type = type_at(server, 0);
    return has_kind(server, type, KZ_KIND_ARRAY) && fprintf(server->output, "%d\n", type->rank);
}

static bool tell_element_type(KzServer *server)
{
    const KzType *type = type_at(server, 0);
    return has_kind(server, type, KZ_KIND_ARRAY) && say(server, "", type->element->name);
}

static bool list_fields(KzServer *server)
{
    const KzType *type = type_at(server, 0);
    if (!type || (type->fields.count == 0 && !has_kind(server, type, KZ_KIND_RECORD)))
        return false;
    for (int i = 0; i < type->fields.count; i++)
        fprintf(server->output, "%s %s\n", type->fields.at[i].name, type->fields.at[i].type->name);
    return true;
}

static bool list_variants(KzServer *server)
{
    const KzType *type = type_at(server, 0);
    if (!has_kind(server, type, KZ_KIND_SUM))
        return false;
    for (int i = 0; i < type->variant_count; i++) {
        KzVariant variant = type->variants[i];
        say(server, "", variant.name);
        for (int j = 0; j < variant.payload.count; j++)
            say(server, "- ", variant.payload.at[j].type->name);
    }
    return true;
}

/* ---- Entry points ---- */

static bool list_entry_points(KzServer *server)
{
    for (const KzFunction *function = server->interface->functions; function->entry; function++)
        say(server, "", function->entry->name);
    return true;
}

static bool say_type_of(KzServer *server, KzField field)
{
    return say(server, field.unique ? "*" : "", field.type->name);
}

static bool list_inputs(KzServer *server)
{
    const KzFunction *function = function_at(server, 0);
    for (int i = 0; function && i < function->params.count; i++)
        say_type_of(server, function->params.at[i]);
    return function;
}

static bool list_outputs(KzServer *server)
{
    const KzFunction *function = function_at(server, 0);
    for (int i = 0; function && i < function->results.count; i++)
        say_type_of(server, function->results.at[i]);
    return function;
}

static bool list_attributes(KzServer *server)
{
    const KzFunction *function = function_at(server, 0);
    for (int i = 0; function && function->attributes[i]; i++)
        say(server, "", function->attributes[i]);
    return function;
}

/* Says how many microseconds it took. Even a call that fails may have overwritten its arguments. */
static bool call(KzServer *server)
{
    const KzFunction *function = function_at(server, 0);
    if (!function)
        return false;
    const void *arguments[function->params.count + 1];
    void *outs[function->results.count + 1];
    int first = 1 + function->results.count;
    if (function->results.count != 1 &&
        !ends_after(server, 1, function->results.count + function->params.count,
                    "outputs and inputs"))
        return false;
    if (server->word_count < first)
        return ends_after(server, 1, 1, "new variable");
    if (!values_from(server, first, function->params, arguments) ||
        !outs_at(server, 1, function->results, outs))
        return false;
    for (int i = 0; i < function->params.count; i++)
        if (function->params.at[i].unique)
            kz_variable_named(server, server->words[first + i])->consumed = true;
    int64_t start = kz_nanoseconds();
    if (!kz_settle(server, kz_function_call(server->context, function, outs, arguments)))
        return false;
    return fprintf(server->output, "runtime: %" PRId64 "\n", (kz_nanoseconds() - start) / 1000);
}

/* ---- Variables ---- */

static bool tell_type(KzServer *server)
{
    KzVariable *variable = kz_variable_named(server, server->words[0]);
    return variable && say(server, "", variable->type->name);
}

static bool free_variables(KzServer *server)
{
    for (int i = 0; i < server->word_count; i++)
        if (!kz_variable_named(server, server->words[i]))
            return false;
    for (int i = 0; i < server->word_count; i++)
        kz_variable_delete(server, server->words[i]);
    return true;
}

static bool rename_variable(KzServer *server)
{
    KzVariable *old = kz_variable_named(server, server->words[0]);
    KzVariable *renamed = old ? kz_variable_new(server, server->words[1], old->type) : NULL;
    if (!renamed)
        return false;
    renamed->slot = old->slot;
    renamed->consumed = old->consumed;
    old->slot.object = NULL;
    kz_variable_delete(server, old->name);
    return true;
}

/* ---- Files ---- */

static bool read_variables(KzServer *server, KzReader reader)
{
    KzValueFile file = {server->words[0], reader};
    for (int i = 1; i < server->word_count; i += 2) {
        const KzType *type = type_at(server, i + 1);
        void *out = type ? out_at(server, i, type) : NULL;
        if (!out || !kz_settle(server, kz_value_read(server->context, &file, type, out)))
            return false;
    }
    return kz_settle(server, kz_value_require_end(server->context, &file));
}

static bool restore(KzServer *server)
{
    if (server->word_count % 2 == 0)
        return kz_refuse(server, "Expected a type after each variable");
    KzBuffer file = {0};
    bool restored =
        kz_buffer_load(&file, server->words[0])
            ? read_variables(server, kz_reader(file.bytes, file.length))
            : kz_refuse(server, "Cannot read %s: %s", server->words[0], strerror(errno));
    free(file.bytes);
    return restored;
}

/* In place, since a client may hold the file open. */
static bool store(KzServer *server)
{
    int status = 0;
    for (int i = 1; i < server->word_count; i++)
        if (!variable_at(server, i))
            return false;
    FILE *file = fopen(server->words[0], "wb");
    for (int i = 1; file && !status && i < server->word_count; i++) {
        KzVariable *variable = variable_at(server, i);
        status = kz_value_write(server->context, file, server->format, variable->type,
                                kz_variable_value(variable));
    }
    bool written = file && !ferror(file);
    if ((file && fclose(file) != 0) || !written)
        return kz_refuse(server, "Cannot write %s: %s", server->words[0], strerror(errno));
    return kz_settle(server, status);
}

/* ---- Arrays ---- */

static bool stack_elements(KzServer *server, const KzType *type, const int64_t *shape, int first)
{
    int count = server->word_count - first;
    const void **elements = calloc((size_t)count + 1, sizeof *elements);
    bool found = elements || kz_refuse(server, "out of memory");
    for (int i = 0; found && i < count; i++)
        found = (elements[i] = value_at(server, first + i, type->element));
    void *out = found ? out_at(server, 0, type) : NULL;
    bool made =
        out && kz_settle(server, kz_array_stack(server->context, type, out, elements, shape));
    free(elements);
    return made;
}

static bool new_array(KzServer *server)
{
    const KzType *type = type_at(server, 1);
    if (!has_kind(server, type, KZ_KIND_ARRAY))
        return false;
    int64_t shape[type->rank];
    if (!integers_at(server, 2, type->rank, shape))
        return false;
    int64_t count = kz_array_bytes(KZ_U8, type->rank, shape);
    if (count < 0)
        return kz_refuse(server, "No array can have this shape");
    return ends_after(server, 2 + type->rank, count, "elements") &&
           stack_elements(server, type, shape, 2 + type->rank);
}

static bool tell_shape(KzServer *server)
{
    KzVariable *array = variable_of_kind(server, 0, KZ_KIND_ARRAY);
    for (int i = 0; array && i < array->type->rank; i++)
        fprintf(server->output, "%" PRId64 "\n", kz_array_shape(array->slot.object)[i]);
    return array;
}

static bool index_array(KzServer *server)
{
    KzVariable *array = variable_of_kind(server, 1, KZ_KIND_ARRAY);
    if (!array)
        return false;
    const KzType *type = array->type;
    int64_t indices[type->rank];
    void *out = indices_from(server, 2, type, indices) ? out_at(server, 0, type->element) : NULL;
    return out && kz_settle(server, kz_array_index(server->context, type, out, array->slot.object,
                                                   indices));
}

static bool set_element(KzServer *server)
{
    KzVariable *array = variable_of_kind(server, 0, KZ_KIND_ARRAY);
    if (!array)
        return false;
    const KzType *type = array->type;
    const void *element = value_at(server, 1, type->element);
    int64_t indices[type->rank];
    return element && indices_from(server, 2, type, indices) &&
           kz_settle(server,
                     kz_array_set(server->context, type, array->slot.object, element, indices));
}

/* ---- Records, and arrays of them ---- */

static bool join_fields(KzServer *server, const KzType *type)
{
    const void *fields[type->fields.count + 1];
    void *out = values_from(server, 2, type->fields, fields) ? out_at(server, 0, type) : NULL;
    return out && kz_settle(server, kz_record_new(server->context, type, out, fields));
}

static bool new_record(KzServer *server)
{
    const KzType *type = type_at(server, 1);
    return has_kind(server, type, KZ_KIND_RECORD) && join_fields(server, type);
}

static bool zip(KzServer *server)
{
    const KzType *type = type_at(server, 1);
    return is_zipped(server, type) && join_fields(server, type);
}

static bool unzip(KzServer *server)
{
    KzVariable *array = variable_at(server, 0);
    if (!array || !is_zipped(server, array->type))
        return false;
    KzFields fields = array->type->fields;
    void *outs[fields.count];
    return outs_from(server, 1, fields, outs) &&
           kz_settle(server, kz_record_project(server->context, array->type, array->slot.object, 0,
                                               fields.count, outs));
}

static bool project(KzServer *server)
{
    KzVariable *record = variable_at(server, 1);
    if (!record)
        return false;
    const KzType *type = record->type;
    for (int i = 0; i < type->fields.count; i++) {
        if (strcmp(type->fields.at[i].name, server->words[2]) != 0)
            continue;
        void *out = out_at(server, 0, type->fields.at[i].type);
        return out && kz_settle(server, kz_record_project(server->context, type,
                                                          record->slot.object, i, 1, &out));
    }
    return kz_refuse(server, "%s has no field %s", type->name, server->words[2]);
}

/* ---- Sums ---- */

static bool construct_variant(KzServer *server, const KzType *type, int variant)
{
    KzFields fields = type->variants[variant].payload;
    const void *payload[fields.count + 1];
    void *out = values_from(server, 3, fields, payload) ? out_at(server, 0, type) : NULL;
    return out && kz_settle(server, kz_sum_new(server->context, type, variant, out, payload));
}

static bool construct(KzServer *server)
{
    const KzType *type = type_at(server, 1);
    if (!has_kind(server, type, KZ_KIND_SUM))
        return false;
    for (int i = 0; i < type->variant_count; i++)
        if (strcmp(type->variants[i].name, server->words[2]) == 0)
            return construct_variant(server, type, i);
    return kz_refuse(server, "%s has no variant %s", type->name, server->words[2]);
}

static bool destruct(KzServer *server)
{
    KzVariable *sum = variable_of_kind(server, 0, KZ_KIND_SUM);
    if (!sum)
        return false;
    int variant = kz_sum_variant(sum->type, sum->slot.object);
    KzFields payload = sum->type->variants[variant].payload;
    void *outs[payload.count + 1];
    return outs_from(server, 1, payload, outs) &&
           kz_settle(server,
                     kz_sum_destruct(server->context, sum->type, variant, sum->slot.object, outs));
}

static bool tell_variant(KzServer *server)
{
    KzVariable *sum = variable_of_kind(server, 0, KZ_KIND_SUM);
    return sum &&
           say(server, "", sum->type->variants[kz_sum_variant(sum->type, sum->slot.object)].name);
}

/* ---- The context ---- */

static bool clear_caches(KzServer *server)
{
    return kz_settle(server, futhark_context_clear_caches(server->context));
}

static bool pause_profiling(KzServer *server)
{
    futhark_context_pause_profiling(server->context);
    return true;
}

static bool unpause_profiling(KzServer *server)
{
    futhark_context_unpause_profiling(server->context);
    return true;
}

static bool report(KzServer *server)
{
    char *json = futhark_context_report(server->context);
    if (!json)
        return kz_settle(server, KZ_ERROR);
    fputs(json, server->output);
    free(json);
    return true;
}

static const char *class_of_param(KzServer *server, const char *name)
{
    for (int i = 0; i < futhark_get_tuning_param_count(); i++)
        if (strcmp(futhark_get_tuning_param_name(i), name) == 0)
            return futhark_get_tuning_param_class(i);
    kz_refuse(server, "Unknown tuning parameter: %s", name);
    return NULL;
}

static bool list_tuning_params(KzServer *server)
{
    const KzFunction *function = function_at(server, 0);
    for (int i = 0; function && function->tuning_params[i]; i++)
        fprintf(server->output, "%s %s\n", function->tuning_params[i],
                class_of_param(server, function->tuning_params[i]));
    return function;
}

static bool tell_tuning_param_class(KzServer *server)
{
    const char *class = class_of_param(server, server->words[0]);
    return class && say(server, "", class);
}

static bool set_tuning_param(KzServer *server)
{
    const char *name = server->words[0], *class = class_of_param(server, name);
    int64_t value;
    if (!class)
        return false;
    if (strcmp(class, "threshold") != 0 && strcmp(class, "tile_size") != 0 &&
        strcmp(class, "user") != 0)
        return kz_refuse(server, "%s is fixed once the server has started; use --param", name);
    if (!kz_take_count(&value, server->words[1]))
        return kz_refuse(server, "Expected a natural number, but got '%s'", server->words[1]);
    return !futhark_context_config_set_tuning_param(server->context->config, name, (size_t)value) ||
           kz_refuse(server, "out of memory");
}

static const KzCommand COMMANDS[] = {
    {"types", "", list_types},
    {"kind", "TYPE", tell_kind},
    {"rank", "TYPE", tell_rank},
    {"elemtype", "TYPE", tell_element_type},
    {"fields", "TYPE", list_fields},
    {"variants", "TYPE", list_variants},
    {"entry_points", "", list_entry_points},
    {"inputs", "ENTRY", list_inputs},
    {"output", "ENTRY", list_outputs},
    {"outputs", "ENTRY", list_outputs},
    {"attributes", "ENTRY", list_attributes},
    {"call", "ENTRY NEW_AND_ARGUMENT...", call},
    {"type", "VARIABLE", tell_type},
    {"free", "VARIABLE...", free_variables},
    {"rename", "VARIABLE NEW", rename_variable},
    {"restore", "FILE NEW_AND_TYPE...", restore},
    {"store", "FILE VARIABLE...", store},
    {"new_array", "NEW TYPE SIZE ELEMENT...", new_array},
    {"shape", "ARRAY", tell_shape},
    {"index", "NEW ARRAY INDEX...", index_array},
    {"set", "ARRAY ELEMENT INDEX...", set_element},
    {"new", "NEW TYPE FIELD...", new_record},
    {"project", "NEW RECORD FIELD", project},
    {"zip", "NEW TYPE ARRAY...", zip},
    {"unzip", "ARRAY NEW...", unzip},
    {"construct", "NEW TYPE VARIANT PAYLOAD...", construct},
    {"destruct", "SUM NEW...", destruct},
    {"variant", "SUM", tell_variant},
    {"clear", "", clear_caches},
    {"pause_profiling", "", pause_profiling},
    {"unpause_profiling", "", unpause_profiling},
    {"report", "", report},
    {"tuning_params", "ENTRY", list_tuning_params},
    {"tuning_param_class", "PARAMETER", tell_tuning_param_class},
    {"set_tuning_param", "PARAMETER VALUE", set_tuning_param},
};

KZ_API const KzCommand *kz_command_named(const char *name)
{
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++)
        if (strcmp(COMMANDS[i].name, name) == 0)
            return &COMMANDS[i];
    return NULL;
}
