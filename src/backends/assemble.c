#include "backends/assemble.h"

#include "backends/c/api.h"
#include "backends/c/api_tables.h"
#include "backends/c/boundary.h"
#include "backends/c/spelling.h"
#include "backends/generate.h"
#include "backends/python/python.h"
#include "ir/query.h"
#include "support/file.h"
#include "support/json.h"
#include "support/map.h"

#include <string.h>

static const char CORE_FILES[] =
    "buffer.c leaf.c config.c context.c memory.c probes.c profile.c entry.c";
static const char COMMAND_LINE_FILES[] = "number.c npy_read.c data_read.c options.c settings.c";
static const char OBJECT_FILES[] = "object.c stored.c";
static const char SERVER_FILES[] = "value_file.c server.c commands.c";
static const char PYTHON_FILES[] =
    "python/lock.c python/buffers.c python/calls.c python/dlpack.c python/extension.c";
static const char PYTHON_SCRIPTS[] = "device.py leaves.py values.py module.py";
static const char TRACING_FILES[] = "data_write.c trace.c";

const char USUAL_PREFIX[] = "futhark_";
const char BANNER[] = "/* Written by Kenaz ";

/* ---- Joining the runtime's files ---- */

typedef struct {
    Text text;
    StringMap included;
    const char *prefix; /* of the C API */
} Unit;

static void include_file(Unit *unit, const char *path);

/* The guards of the API's headers change with its names, so that a program can include two. */
static void copy_renaming(Unit *unit, const char *text, const char *end)
{
    static const char GUARD[] = "FUTHARK_API_";
    const char *copied = text;
    for (; text < end; text++) {
        if (string_starts_with(text, USUAL_PREFIX) || string_starts_with(text, GUARD)) {
            text_write(&unit->text, copied, (size_t)(text - copied));
            text_put(&unit->text, unit->prefix);
            copied = text + strlen(USUAL_PREFIX);
        }
    }
    text_write(&unit->text, copied, (size_t)(end - copied));
}

/* Gives the line's end. A quoted include is replaced by its file, which lies near `path`. */
static const char *copy_line(Unit *unit, const char *path, const char *line)
{
    static const char INCLUDE[] = "#include \"";
    size_t length = strcspn(line, "\n") + 1;
    if (string_starts_with(line, INCLUDE)) {
        const char *name = line + strlen(INCLUDE);
        name = string_copy(name, strcspn(name, "\""));
        include_file(unit, normal_path(path_beside(path, name)));
    } else if (!string_equal(unit->prefix, USUAL_PREFIX)) {
        copy_renaming(unit, line, line + length);
    } else {
        text_write(&unit->text, line, length);
    }
    return line + length;
}

static void include_file(Unit *unit, const char *path)
{
    if (string_map_get(&unit->included, path))
        return;
    string_map_put(&unit->included, path, path);
    const char *line = embedded_file(format("src/runtime/%s", path));
    if (!line)
        internal_error("the runtime has no file %s", path);
    while (*line)
        line = copy_line(unit, path, line);
    text_put(&unit->text, "\n");
}

static void include_files(Unit *unit, const char *paths)
{
    EACH (path, string_split(paths, " "))
        include_file(unit, path);
}

static Unit *unit_new(const char *prefix)
{
    Unit *unit = NEW(Unit, .prefix = prefix);
    text_format(&unit->text, "%s%s. */\n", BANNER, KENAZ_VERSION);
    return unit;
}

/* The runtime calls POSIX functions, which -std=c99 hides. */
static Unit *unit_for_runtime(const char *prefix)
{
    Unit *unit = unit_new(prefix);
    text_put(&unit->text, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n");
    return unit;
}

static void include_core(Unit *unit, Backend backend)
{
    include_files(unit, CORE_FILES);
    include_files(unit, BACKENDS[backend].driver_files);
}

/* Python.h wants to come before the system's headers. */
const char *assemble_runtime(Artifact artifact)
{
    Unit *unit = unit_for_runtime(USUAL_PREFIX);
    if (artifact.product == PRODUCT_PYTHON)
        include_files(unit, PYTHON_FILES);
    include_core(unit, artifact.backend);
    include_files(unit, TRACING_FILES);
    if (artifact.product != PRODUCT_PYTHON)
        include_files(unit, COMMAND_LINE_FILES);
    include_files(unit, artifact.product == PRODUCT_EXECUTABLE ? "executable.c" : OBJECT_FILES);
    if (artifact.product == PRODUCT_SERVER)
        include_files(unit, SERVER_FILES);
    include_file(unit, "system.c");
    return text_string(&unit->text);
}

/* ---- Programs ---- */

static void include_clone(Unit *unit, Routines routines, InstructionSet set)
{
    int bits = 8 * instruction_set_vector_bytes(set);
    include_file(unit, "clones/choice.h");
    text_format(&unit->text, "#if KZ_CLONES(%d)\n#define KZ_CLONE_BITS %d\n%s\n", bits, bits,
                embedded_file("src/runtime/clones/begin.h"));
    print_routines(&unit->text, routines);
    text_format(&unit->text, "%s#endif\n\n", embedded_file("src/runtime/clones/end.h"));
}

/* Comes before the runtime's system headers, so that their macros cannot touch its names. */
static void include_routines(Unit *unit, Backend backend, Routines routines)
{
    include_file(unit, BACKENDS[backend].host_header);
    print_declarations(&unit->text, routines);
    print_routines(&unit->text, routines_for(routines, ISA_GIVEN));
    for (InstructionSet set = ISA_AVX2; set < ISA_COUNT; set++)
        if (routines_for(routines, set).count > 0)
            include_clone(unit, routines_for(routines, set), set);
}

static void include_tables(Unit *unit, HostCode code)
{
    include_files(unit, code.has_clones ? "program.h clones/choice.h" : "program.h");
    text_put(&unit->text, code.tables);
    text_put(&unit->text, "\nKZ_API const KzProgram *kz_linked_program(void)\n"
                          "{\n    return &kz_program;\n}\n\n");
}

static void include_entries(Unit *unit, const Program *program, HostCode code)
{
    Text *text = &unit->text;
    include_file(unit, "entry.h");
    text_put(text, "static const KzEntry kz_entries[] __attribute__((unused)) = {\n");
    Functions entries = program_entries(program);
    EACH_INDEX (i, entries) {
        const Entry *entry = entries.at[i]->entry;
        text_format(text, "    {%s, %s, %s,\n     %s,\n     %s},\n", c_string(entry->name),
                    c_string(utf8_mended(location_text(entries.at[i]->location))),
                    code.entry_names.at[i], leaf_types_text(entry->params),
                    leaf_types_text(LIST(Interfaces, entry->result)));
    }
    text_put(text, "    {0},\n};\n\n");
}

static Api include_interface(Unit *unit, const Program *program, HostCode code, Artifact artifact)
{
    Api api = api_of_program(program, code.tuning_params, artifact);
    include_file(unit, "object.h");
    text_put(&unit->text, api_tables(&api));
    return api;
}

static void include_main(Unit *unit, const char *call)
{
    text_format(&unit->text, "int main(int argc, char **argv)\n{\n    return %s, argc, argv);\n}\n",
                call);
}

/* The scripts run in one scope, so they need not import from each other. */
static void include_extension(Unit *unit, const Program *program, Artifact artifact)
{
    Text *text = &unit->text;
    include_file(unit, "python/extension.h");
    text_put(text, "static const char *const kz_scripts[] = {\n");
    EACH (script, string_split(PYTHON_SCRIPTS, " ")) {
        text_format(text, "    \"<kenaz>/%s\",\n", script);
        EACH (line, string_lines(embedded_file(format("src/runtime/python/%s", script))))
            text_format(text, "    %s\n",
                        c_string(format("%s\n", string_starts_with(line, "from .") ? "" : line)));
        text_put(text, "    ,\n");
    }
    text_format(
        text,
        "    NULL,\n};\n\n__attribute__((visibility(\"default\"))) void *PyInit_%s(void)\n{\n"
        "    static const KzExtension extension = {\"%s\", kz_entries, %s, kz_scripts};\n"
        "    return kz_extension_define(&extension);\n}\n",
        artifact.module, artifact.module,
        c_string(python_description(program, backend_name(artifact.backend))));
}

/* All that changes when the source's lines move. */
static const char *main_text(const Program *program, HostCode code, Artifact artifact)
{
    Unit *unit = unit_new(USUAL_PREFIX);
    include_tables(unit, code);
    include_entries(unit, program, code);
    if (artifact.product == PRODUCT_PYTHON) {
        include_extension(unit, program, artifact);
    } else if (artifact.product == PRODUCT_SERVER) {
        include_interface(unit, program, code, artifact);
        include_file(unit, "server.h");
        include_main(unit, "kz_server_main(&(KzInterface){kz_types, kz_functions}");
    } else {
        include_main(unit, "kz_main(kz_entries");
    }
    return text_string(&unit->text);
}

TranslationUnits assemble_units(Clones clones, Artifact artifact)
{
    HostCode code = backend_host_code(clones, artifact);
    TranslationUnits units = {0};
    EACH_INDEX (set, clones) {
        EACH (group, routines_group(routines_for(code.routines, set))) {
            Unit *unit = unit_new(USUAL_PREFIX);
            text_put(&unit->text, "#define KZ_WITHOUT_MATH_H\n");
            include_routines(unit, artifact.backend, group.routines);
            PUSH(units, {text_string(&unit->text), group.cost, group.routines.at[0]->is_cold});
        }
    }
    PUSH(units, {main_text(clones.at[0], code, artifact), .is_cold = true});
    return units;
}

/* ---- Libraries ---- */

/* What generated code would set off in a project that builds with -Wall -Wextra. Only static
 * functions take vectors, so their convention does not matter, and masked accesses only seem to
 * leave their arrays. */
static const char IDLE_WARNINGS[] =
    "unused-function unused-parameter unused-variable "
    "unused-const-variable unused-but-set-variable missing-field-initializers psabi "
    "array-bounds";

/* Tests are joined by `&` so that they take no branch. Older clangs lack the warning. */
static const char IDLE_CLANG_WARNINGS[] =
    "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wunknown-warning-option\"\n"
    "#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
    "#pragma clang diagnostic ignored \"-Wbitwise-instead-of-logical\"\n"
    "#endif\n";

static const char *library_header(const char *declarations, Backend backend, const char *prefix)
{
    Unit *unit = unit_new(prefix);
    text_format(&unit->text, "#pragma once\n\n#define FUTHARK_BACKEND_%s\n\n",
                backend_name(backend));
    include_file(unit, BACKENDS[backend].api_header);
    text_format(&unit->text,
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n%s#ifdef __cplusplus\n}\n#endif\n",
                declarations);
    return text_string(&unit->text);
}

Library assemble_library(Clones clones, Artifact artifact)
{
    const Program *program = clones.at[0];
    Backend backend = artifact.backend;
    Unit *unit = unit_for_runtime(artifact.prefix);
    text_put(&unit->text, "#define KZ_API static\n");
    EACH (warning, string_split(IDLE_WARNINGS, " "))
        text_format(&unit->text, "#pragma GCC diagnostic ignored \"-W%s\"\n", warning);
    text_put(&unit->text, IDLE_CLANG_WARNINGS);
    HostCode code = backend_host_code(clones, artifact);
    include_file(unit, BACKENDS[backend].host_header);
    include_tables(unit, code);
    include_routines(unit, backend, code.routines);
    include_entries(unit, program, code);
    Api api = include_interface(unit, program, code, artifact);
    include_core(unit, backend);
    include_files(unit, OBJECT_FILES);
    if (program_contains(program, stm_is_trace, NULL))
        include_files(unit, TRACING_FILES);
    ApiText text = api_text(&api, backend_name(backend), BACKENDS[backend].raw_type);
    text_put(&unit->text, text.definitions);
    include_file(unit, "system.c");
    return (Library){text_string(&unit->text),
                     library_header(text.header, backend, artifact.prefix), text.manifest};
}
