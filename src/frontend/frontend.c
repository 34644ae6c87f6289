#include "frontend/frontend.h"

#include "frontend/expression.h"
#include "frontend/types/modules.h"
#include "support/ambient.h"
#include "support/file.h"

typedef struct {
    Checked checked;
    World world;
    Loader *loader;
    const Scope *outer;
    bool is_program, is_trusted;
    bool is_evaluated; /* to its end, so that its module is whole */
    bool is_finished;
    int round; /* in which it was last known to be current */
} File;

struct Loader {
    bool indexes;
    StringMap overlays; /* by real path */
    StringMap files;    /* by normal path */
    const Scope *built_in;
    const Module *intrinsics;
    /* Of the program that is being checked: */
    int round;
    bool trusts_prelude;
};

Loader *loader_new(bool indexes)
{
    return NEW(Loader, indexes);
}

/* ---- Sources ---- */

void loader_overlay(Loader *loader, const Source *source)
{
    string_map_put(&loader->overlays, source_real_path(source), source->text ? source : NULL);
}

/* Its own imports are found from the path that it is reached by. */
static const Source *overlay_at(const Loader *loader, const char *path)
{
    Source *source = NEW(Source, path);
    const Source *overlay = loader->overlays.count > 0
                                ? string_map_get(&loader->overlays, source_real_path(source))
                                : NULL;
    source->text = overlay ? overlay->text : NULL;
    return overlay ? source : NULL;
}

/* Null, with errno set, if there is no such file. */
static const Source *find_source(Loader *loader, const char *path)
{
    return overlay_at(loader, path) ?: source_find(path);
}

static const Source *require_source(Loader *loader, const char *path, Location importer)
{
    return overlay_at(loader, path) ?: source_imported(path, importer);
}

const Source *loader_read(Loader *loader, const char *path)
{
    return require_source(loader, path, (Location){0});
}

/* ---- Files ---- */

static File *file_at(const Loader *loader, const char *path)
{
    return string_map_get(&loader->files, normal_path(path));
}

/* Whether checking it again would give the same. */
static bool is_current(Loader *loader, File *file)
{
    const Checked *checked = &file->checked;
    if (file->round == loader->round)
        return file->is_finished;
    if (!checked->passed || file->is_program || file->is_trusted > loader->trusts_prelude)
        return false;
    const Source *now = find_source(loader, checked->source->path);
    if (!now || !string_equal(now->text, checked->source->text))
        return false;
    EACH (import, checked->imports)
        if (file_at(loader, import->source->path) != (File *)import ||
            !is_current(loader, (File *)import))
            return false;
    file->round = loader->round;
    return true;
}

static File *check_file(Loader *loader, File file);

static Module *load(File *importer, const char *path, Location location)
{
    Loader *loader = importer->loader;
    File *file = file_at(loader, path);
    if (file && file->round == loader->round && !file->is_finished)
        user_error(location, "`%s` imports itself through this", path);
    if (!file || !is_current(loader, file))
        file = check_file(loader, (File){{require_source(loader, path, location)}});
    PUSH(importer->checked.imports, &file->checked);
    if (!file->is_evaluated)
        give_up_silently();
    return file->checked.scope->module;
}

static Module *import(World *world, const ModuleTerm *term)
{
    return load(CONTAINER_OF(world, File, world), import_path(term), term->location);
}

static void evaluate_file(void *argument)
{
    File *file = argument;
    Checked *checked = &file->checked;
    if (!file->outer)
        checked->declarations = parse_recovering(checked->source, &file->world.errors);
    const Scope *outer = file->outer ?: file->loader->built_in;
    if (!file->outer && !path_in_prelude(checked->source->path))
        outer = scope_of_exports(outer, load(file, "/prelude/prelude.fut", (Location){0}));
    Scope *scope = scope_new(outer);
    checked->index = scope->index = file->world.index;
    checked->scope = scope;
    modules_evaluate_file((Evaluation){&file->world, file->is_trusted}, scope,
                          checked->declarations, file->is_program ? &checked->definitions : NULL);
    file->is_evaluated = true;
}

static void pass_verdict(File *file, Diagnostics warnings, Diagnostics last_errors)
{
    Checked *checked = &file->checked;
    Diagnostics errors = CONCAT(file->world.errors, last_errors);
    checked->diagnostics = CONCAT(warnings, errors);
    checked->passed = file->is_evaluated && file->world.failures == 0 && errors.count == 0;
    EACH (import, checked->imports)
        checked->passed &= import->passed;
    if (file->world.index)
        file->world.index->is_complete = true;
}

static File *check_file(Loader *loader, File start)
{
    const char *path = start.checked.source->path;
    File *file = duplicate(&start, sizeof start);
    file->loader = loader;
    file->round = loader->round;
    file->is_trusted = path_in_prelude(path) && loader->trusts_prelude;
    file->world =
        (World){import, loader->intrinsics, loader->indexes ? NEW_ARRAY(NameIndex, 1) : NULL};
    string_map_put(&loader->files, normal_path(path), file);

    WarningLog importers = ambient->warnings;
    ambient->warnings = (WarningLog){0};
    Failure failure = attempt(evaluate_file, file);
    pass_verdict(file, ambient->warnings.listed, failure.errors);
    ambient->warnings = importers;
    file->is_finished = true;
    if (failure.status == STATUS_FAULT)
        fail_with(failure);
    return file;
}

/* ---- What is built in ---- */

static void add_primitives(Module *module)
{
    for (int i = 0; i < PRIMITIVE_COUNT; i++) {
        TypeName *name = type_name_new(PRIMITIVE_NAMES[i], (Location){0}, LIFT_NONE);
        name->implementation = ty_primitive((Primitive)i);
        module_add(module, (Binding){NAMESPACE_TYPE, name->text, .type = name});
    }
    for (int i = 0; i < OPERATOR_COUNT; i++) {
        Symbol *symbol = operator_symbol((Operator)i);
        module_add(module, (Binding){NAMESPACE_TERM, symbol->text, .value = symbol});
    }
}

/* An intrinsic that is spelled like an operator is that operator, at a wider type. */
static Module *make_intrinsics(Loader *loader)
{
    File *file = check_file(loader, (File){{loader_read(loader, "/prelude/intrinsics.fut")}});
    const Module *exports = checked_require(&file->checked)->scope->module;
    const Binding *type = module_find(exports, NAMESPACE_SIGNATURE, "intrinsics");
    Module *module = NEW_ARRAY(Module, 1);
    add_primitives(module);
    Evaluation trusted = {&file->world, true};
    EACH (binding, signature_evaluate(trusted, type->scope, type->signature)->bindings) {
        if (binding->value) {
            const Binding *builtin = module_find(module, NAMESPACE_TERM, binding->name);
            binding->value->kind = SYMBOL_INTRINSIC;
            binding->value->implementation = builtin ? builtin->value : NULL;
        } else if (binding->type) {
            binding->type->intrinsic = binding->type->seal != NULL;
        }
        module_add(module, *binding);
    }
    return module;
}

static void make_built_in(Loader *loader)
{
    Scope *built_in = scope_new(NULL);
    add_primitives(built_in->module);
    loader->built_in = built_in;
    Module *intrinsics = make_intrinsics(loader);
    module_add(built_in->module, (Binding){NAMESPACE_TERM, "intrinsics", .module = intrinsics});
    loader->intrinsics = intrinsics;
}

/* ---- Programs ---- */

/* What the loader had of the file, as one that others import, is kept for them. */
static const Checked *check_program(Loader *loader, File program)
{
    const char *path = program.checked.source->path;
    loader->round++;
    loader->trusts_prelude = !path_in_prelude(path);
    if (!loader->intrinsics)
        make_built_in(loader);
    const File *imported = file_at(loader, path);
    program.is_program = true;
    File *file = check_file(loader, program);
    string_map_put(&loader->files, normal_path(path), imported);
    return &file->checked;
}

/* Ids and levels are ints, so a loader that has used half of them starts afresh. */
const Checked *loader_check(Loader *loader, const Source *source)
{
    if (ambient->symbols > INT_MAX / 2 || ambient->levels > INT_MAX / 2) {
        *loader = (Loader){loader->indexes, loader->overlays};
        ambient->symbols = ambient->levels = 0;
    }
    return check_program(loader, (File){{source}});
}

const Checked *loader_check_more(Loader *loader, ParsedFile more, const Scope *scope)
{
    return check_program(loader, (File){{more.source, more.declarations}, .outer = scope});
}

static void list_files(CheckedFiles *files, IdMap *seen, const Checked *file)
{
    if (id_map_get(seen, (intptr_t)file))
        return;
    id_map_put(seen, (intptr_t)file, file);
    EACH (import, file->imports)
        list_files(files, seen, import);
    PUSH(*files, file);
}

CheckedFiles checked_files(const Checked *checked)
{
    CheckedFiles files = {0};
    list_files(&files, &(IdMap){0}, checked);
    return files;
}

const char *checked_doc_comment(const Checked *checked, Location name)
{
    EACH (file, checked_files(checked))
        if (file->source == name.source)
            return doc_comment_at(file->declarations, name);
    return NULL;
}

const Checked *checked_require(const Checked *checked)
{
    if (checked->passed)
        return checked;
    Diagnostics errors = {0};
    EACH (file, checked_files(checked))
        EACH (diagnostic, file->diagnostics)
            if (!diagnostic.is_warning)
                PUSH(errors, diagnostic);
    user_errors(errors);
}

const Checked *frontend_check(const char *path)
{
    Loader *loader = loader_new(false);
    return checked_require(loader_check(loader, loader_read(loader, path)));
}
