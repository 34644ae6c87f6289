/* Finds the files of a program, and checks each one once. */
#include "frontend/frontend.h"

#include "frontend/files.h"
#include "frontend/types/modules.h"
#include "support/file.h"

typedef struct {
    Module *module; /* null while it is being checked, and if that failed */
    bool finished;
} File;

typedef struct {
    World world;
    const Scope *built_in;
    StringMap files; /* by normal path */
    bool trusts_prelude;
    const char *path;
    Checked *checked;
} Loader;

static Module *load(Loader *loader, const char *path, Location importer, Checked *checked);

typedef struct {
    Loader *loader;
    const Source *source;
    Checked *checked;
    File *file;
} Loading;

static void check_file(void *context)
{
    const Loading *loading = context;
    Loader *loader = loading->loader;
    Declarations declarations = parse_file(loading->source);
    bool in_prelude = path_in_prelude(loading->source->path);
    const Scope *scope = loader->built_in;
    if (!in_prelude)
        scope = NEW(Scope, scope, load(loader, "/prelude/prelude.fut", (Location){0}, NULL),
                    INT_MAX, true);
    Evaluation e = {&loader->world, in_prelude && loader->trusts_prelude};
    loading->file->module = modules_evaluate_file(e, scope, declarations, loading->checked);
}

static Module *load(Loader *loader, const char *path, Location importer, Checked *checked)
{
    File *file = string_map_get(&loader->files, normal_path(path));
    if (file && !file->finished)
        user_error(importer, "`%s` imports itself through this", path);
    if (!file) {
        const Source *source = source_imported(path, importer);
        file = NEW_ARRAY(File, 1);
        string_map_put(&loader->files, normal_path(path), file);
        Failure failure = attempt(check_file, &(Loading){loader, source, checked, file});
        file->finished = true;
        if (failure.status != STATUS_OK)
            fail_with(failure);
    }
    if (!file->module)
        give_up_silently();
    return file->module;
}

static Module *import(World *world, const ModuleTerm *term)
{
    return load(CONTAINER_OF(world, Loader, world), import_path(term), term->location, NULL);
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
    const Module *file = load(loader, "/prelude/intrinsics.fut", (Location){0}, NULL);
    const Binding *type = module_find(file, NAMESPACE_SIGNATURE, "intrinsics");
    if (binding_is_broken(type))
        give_up_silently();
    Module *module = NEW_ARRAY(Module, 1);
    add_primitives(module);
    Evaluation trusted = {&loader->world, true};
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

static void check_program(void *context)
{
    Loader *loader = context;
    Scope *built_in = scope_new(NULL);
    add_primitives(built_in->module);
    loader->built_in = built_in;
    Module *intrinsics = make_intrinsics(loader);
    module_add(built_in->module, (Binding){NAMESPACE_TERM, "intrinsics", .module = intrinsics});
    loader->world.intrinsics = intrinsics;
    load(loader, loader->path, (Location){0}, loader->checked);
}

const Checked *frontend_check(const char *path)
{
    source_imported(path, (Location){0});
    Loader loader = {{import},
                     .trusts_prelude = !path_in_prelude(path),
                     .path = path,
                     .checked = NEW_ARRAY(Checked, 1)};
    Failure failure = attempt(check_program, &loader);
    if (failure.status == STATUS_OK && loader.world.failures == 0)
        return loader.checked;
    text_put(&loader.world.errors, failure.message);
    fail_with((Failure){failure.status == STATUS_FAULT ? STATUS_FAULT : STATUS_BAD_PROGRAM,
                        text_string(&loader.world.errors)});
}
