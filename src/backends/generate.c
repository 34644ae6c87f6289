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

static CodeGenerator *generate(const Program *program, Backend backend, bool check)
{
    const BackendInfo *info = &BACKENDS[backend];
    CodeGenerator *g = NEW(CodeGenerator, program, info->host, check);
    if (info->dialect)
        g->device = NEW(Device, info->dialect, info->device_headers);
    else if (info->host->worker)
        PUSH(g->params, ((TuningParam){"default_threshold", "KZ_PARAM_POINTS"}));
    activity.pass = "generate";
    lower_program(g);
    activity.pass = NULL;
    return g;
}

GeneratedCode backend_generated_code(const Program *program, Backend backend)
{
    const CodeGenerator *g = generate(program, backend, true);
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

static Strings reachable_params(const CodeGenerator *g, const Routine *entry)
{
    ParamSearch search = {.reached = ZEROED(Bools, g->params.count)};
    search_routine(&search, entry);
    Strings names = {0};
    EACH_INDEX (i, g->params)
        if (search.reached.at[i])
            PUSH(names, g->params.at[i].name);
    return names;
}

/* ---- The whole ---- */

static const char *tables_text(const CodeGenerator *g)
{
    const Device *device = g->device;
    Text text = {0};
    print_links(&text, g->routines);
    print_strings(&text, "kz_failures", g->failures);
    print_params(&text, g);
    if (device)
        print_device(&text, device);

    text_format(&text,
                "static const KzProgram kz_program = {\n    .constant_count = %d,\n"
                "    .initialise = %s,\n    .failures = kz_failures,\n"
                "    .failure_values = %d,\n    .params = kz_params,\n    .param_count = %d,\n",
                g->constant_count, g->initialise->name, g->failure_values, g->params.count);
    if (device)
        text_format(&text,
                    "    .kernel_source = kz_kernel_source,\n    .kernels = kz_kernels,\n"
                    "    .kernel_count = %d,\n    .needs_f64 = %d,\n"
                    "    .needs_64_bit_atomics = %d,\n",
                    device->kernels.count, device->needs_f64, device->needs_wide_atomics);
    text_put(&text, "};\n");
    return text_string(&text);
}

HostCode backend_host_code(const Program *program, Backend backend, bool check)
{
    const CodeGenerator *g = generate(program, backend, check);
    HostCode code = {routines_link(g->routines)};
    code.tables = tables_text(g);
    EACH (routine, g->routines) {
        if (routine->kind == ROUTINE_ENTRY) {
            PUSH(code.entry_names, routine->name);
            PUSH(code.tuning_params, reachable_params(g, routine));
        }
    }
    return code;
}
