#include "backends/generate.h"

#include "backends/c/elementary.h"
#include "backends/c/spelling.h"
#include "backends/gpu/gpu.h"
#include "support/file.h"
#include "support/json.h"

#include <string.h>

static const char *device_source(const Device *device)
{
    Text text = {0};
    Strings dialects = string_split(device->headers, " ");
    EACH (file, CONCAT(dialects, LIST(Strings, "scalar.h", "device/common.h", "device/heap.h",
                                      "device/quick.h", "device/wide.h")))
        text_format(&text, "%s\n", embedded_file(format("src/runtime/%s", file)));
    instances_print(&text, device->instances);
    text_put(&text, text_string(&device->source));
    return text_string(&text);
}

/* Clones share the tables of failures and of tuning parameters. Each has constants of its own, in
 * the same slots. */
static void generate_clone(CodeGenerator *g, const Program *program, InstructionSet set)
{
    int first = g->routines.count;
    g->program = program;
    g->functions = g->lowered = g->outside_nests = (StringMap){0};
    g->constant_numbers = (IdMap){0};
    lower_program(g);
    EACH (routine, DROP(g->routines, first))
        routine->instruction_set = set;
}

static CodeGenerator *generate(Clones clones, Artifact artifact)
{
    const BackendInfo *info = &BACKENDS[artifact.backend];
    CodeGenerator *g = NEW(CodeGenerator, .host = info->host, .checks = artifact.check,
                           .is_interruptible = artifact.product == PRODUCT_PYTHON);
    if (info->dialect)
        g->device = NEW(Device, info->dialect, info->device_headers);
    else if (info->host->worker)
        PUSH(g->params, ((TuningParam){"default_threshold", "KZ_PARAM_POINTS"}));
    Target given = current_target;
    activity.pass = "generate";
    EACH_INDEX (set, clones) {
        if (set != ISA_GIVEN)
            target_use_vectors(instruction_set_vector_bytes(set));
        generate_clone(g, clones.at[set], set);
    }
    activity.pass = NULL;
    current_target = given;
    return g;
}

GeneratedCode backend_generated_code(const Program *program, Backend backend)
{
    const CodeGenerator *g = generate(LIST(Clones, program), (Artifact){backend, .check = true});
    Text host = {0};
    EACH (routine, routines_link(g->routines))
        print_routine(&host, &dialect_host, routine);
    GeneratedCode code = {text_string(&host)};
    if (g->device)
        code.kernels = text_string(&g->device->source);
    return code;
}

static void print_strings(Text *text, const char *name, Strings strings)
{
    text_format(text, "static const char *const %s[] = {\n", name);
    EACH (string, strings) {
        text_put(text, "    ");
        text_quote(text, string);
        text_put(text, ",\n");
    }
    text_put(text, "    NULL,\n};\n\n");
}

static void print_device(Text *text, const Device *device)
{
    Strings lines = {0};
    EACH (line, string_split(device_source(device), "\n"))
        PUSH(lines, format("%s\n", line));
    print_strings(text, "kz_kernel_source", lines);
    text_put(text, "static const KzKernel kz_kernels[] = {\n");
    EACH (kernel, device->kernels) {
        text_format(text, "    {\"%s\", ", kernel.name);
        text_quote(text, utf8_mended(location_text(kernel.location)));
        text_format(text, ", %d, %d, %d},\n", kernel.can_fail, kernel.is_tiled, kernel.narrowest);
    }
    text_put(text, "    {NULL, NULL, 0, 0, 0},\n};\n\n");
}

static void print_params(Text *text, const CodeGenerator *g)
{
    text_put(text, "static const KzParam kz_params[] = {\n");
    EACH (param, g->params) {
        text_put(text, "    {");
        text_quote(text, param.name);
        text_format(text, ", %s},\n", param.kind);
    }
    text_put(text, "    {NULL, KZ_PARAM_USER},\n};\n\n");
}

/* The lines are cut short of the longest string that C99 promises. */
static const char *probe_description(const Probe *probe)
{
    enum { MOST_LINES = 400, LONGEST_PATHS = 1500 };
    json_t *files = json_object();
    size_t paths = 0;
    EACH (at,
          TAKE(probe->lines, probe->lines.count < MOST_LINES ? probe->lines.count : MOST_LINES)) {
        const char *path = utf8_mended(at.source->path);
        if (!json_object_get(files, path) && (paths += strlen(path)) < LONGEST_PATHS)
            json_object_set_new(files, path, json_array());
        json_array_append_new(json_object_get(files, path), json_integer(at.line));
    }
    const char *object = json_print(
        json_pack("{ss so so}", "name", probe->name, "location",
                  json_text(probe->location.source ? location_text(probe->location) : ""), "lines",
                  files),
        JSON_COMPACT);
    return string_copy(object + 1, strlen(object) - strlen("{}\n"));
}

static void print_probes(Text *text, const CodeGenerator *g)
{
    text_put(text, "static const KzProbe kz_probes[] = {\n");
    EACH (probe, g->probes) {
        text_put(text, "    {");
        text_quote(text, probe_description(probe));
        text_format(text, ", %d, %d},\n", probe->is_loop, probe->is_bound);
    }
    text_put(text, "    {NULL, 0, 0},\n};\n\n");
}

/* ---- The tuning parameters that an entry point can reach ---- */

typedef struct {
    StringMap visited; /* functions, by name */
    Bools reached;     /* for each parameter */
} ParamSearch;

static void search_routine(ParamSearch *search, const Routine *routine);

static void search_term(Term term, bool declared, void *context)
{
    ParamSearch *search = context;
    (void)declared;
    if (term_is_intrinsic(term, INTRINSIC_SETTING) || term_is_intrinsic(term, INTRINSIC_REACHES) ||
        term_is_intrinsic(term, INTRINSIC_TILE_SIZE))
        search->reached.at[term->arguments.at[1]->constant.integer] = true;
    else if (term_is_intrinsic(term, INTRINSIC_PARTS))
        search->reached.at[0] = true;
    else if (term->kind == TERM_CALL || term->kind == TERM_ROUTINE)
        search_routine(search, term->callee);
}

/* Tasks of one name may differ in their links. */
static void search_routine(ParamSearch *search, const Routine *routine)
{
    if (!routine_is_given_links(routine) && string_map_get(&search->visited, routine->name))
        return;
    string_map_put(&search->visited, routine->name, routine);
    imp_each_term(routine->body, search_term, search);
}

static Strings reachable_params(const CodeGenerator *g, Routines clones)
{
    ParamSearch search = {.reached = ZEROED(Bools, g->params.count)};
    EACH (entry, clones)
        search_routine(&search, entry);
    Strings names = {0};
    EACH_INDEX (i, g->params)
        if (search.reached.at[i])
            PUSH(names, g->params.at[i].name);
    return names;
}

/* ---- The whole ---- */

/* Gives the name of a function that runs the best of a routine's clones. */
static const char *print_chooser(Text *text, Routines clones, const char *name)
{
    Strings names = {0};
    bool are_one = true;
    EACH (clone, clones) {
        PUSH(names, clone->name);
        are_one &= string_equal(clone->name, names.at[0]);
    }
    if (are_one)
        return names.at[0];
    bool is_entry = clones.at[0]->kind == ROUTINE_ENTRY;
    text_format(text, "static int %s(%s)\n{\n    return KZ_BEST_CLONE(%s)(%s);\n}\n\n", name,
                dialect_host.routines[clones.at[0]->kind].params, string_join(names, ", "),
                is_entry ? "kz, results, params" : "kz");
    return name;
}

static const char *tables_text(const CodeGenerator *g)
{
    const Device *device = g->device;
    Text text = {0};
    const char *initialise = print_chooser(&text, g->initialisers, "kz_initialise");
    print_strings(&text, "kz_failures", g->failures);
    print_params(&text, g);
    print_probes(&text, g);
    if (device)
        print_device(&text, device);

    text_format(&text,
                "static const KzProgram kz_program = {\n    .constant_count = %d,\n"
                "    .initialise = %s,\n    .failures = kz_failures,\n"
                "    .failure_values = %d,\n    .params = kz_params,\n    .param_count = %d,\n",
                g->constant_count, initialise, g->failure_values, g->params.count);
    text_format(&text, "    .probes = kz_probes,\n    .probe_count = %d,\n", g->probes.count);
    if (device)
        text_format(&text,
                    "    .kernel_source = kz_kernel_source,\n    .kernels = kz_kernels,\n"
                    "    .kernel_count = %d,\n    .needs_f64 = %d,\n"
                    "    .needs_64_bit_atomics = %d,\n",
                    device->kernels.count, device->needs_f64, device->needs_wide_atomics);
    text_put(&text, "};\n");
    return text_string(&text);
}

/* The clones of an entry point, by its number. */
static Routines entry_clones(Routines entries, int number, int clone_count)
{
    Routines clones = {0};
    for (int i = number; i < entries.count; i += entries.count / clone_count)
        PUSH(clones, entries.at[i]);
    return clones;
}

HostCode backend_host_code(Clones clones, Artifact artifact)
{
    const CodeGenerator *g = generate(clones, artifact);
    HostCode code = {routines_link(g->routines), .has_clones = clones.count > 1};
    Text tables = {0};
    Routines entries = {0};
    print_links(&tables, code.routines);
    EACH (routine, g->routines)
        if (routine->kind == ROUTINE_ENTRY)
            PUSH(entries, routine);
    for (int i = 0; i < entries.count / clones.count; i++) {
        Routines entry = entry_clones(entries, i, clones.count);
        PUSH(code.entry_names, print_chooser(&tables, entry, format("kz_entry_%d", i)));
        PUSH(code.tuning_params, reachable_params(g, entry));
    }
    text_put(&tables, tables_text(g));
    code.tables = text_string(&tables);
    return code;
}
