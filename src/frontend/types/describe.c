#include "frontend/types/describe.h"

#include "frontend/types/steps.h"

#include <ctype.h>

static const char *const LIFT_MARKS[] = {"", "~", "^"};

const char *parameters_text(AstParameters parameters)
{
    Text text = {0};
    EACH (parameter, parameters)
        if (parameter.is_size)
            text_format(&text, " [%s]", parameter.text);
        else
            text_format(&text, " '%s%s", LIFT_MARKS[parameter.lift], parameter.text);
    return text_string(&text);
}

const char *binder_text(const char *name)
{
    return isalnum((unsigned char)*name) || *name == '_' ? name : format("(%s)", name);
}

static const char *type_text(TypeNaming *naming, const char *name, const TypeName *type)
{
    const char *heading =
        format("type%s %s%s", LIFT_MARKS[type->lift], name, parameters_text(type->parameters));
    naming_reserve(naming, type->parameters);
    bool is_shown =
        type->implementation && type->location.source && (!type->seal || type->seal->open);
    return is_shown ? format("%s = %s", heading, naming_text(naming, type->implementation, true))
                    : heading;
}

const char *naming_binding_text(TypeNaming *naming, const Binding *binding)
{
    ty_work_begin(binding->location);
    if (binding->type)
        return type_text(naming, binding->name, binding->type);
    if (binding->module || binding->signature)
        return format("module %s%s", binding->module ? "" : "type ", binding->name);
    Scheme scheme = binding->value ? symbol_known_scheme(binding->value) : (Scheme){0};
    if (!scheme.ty)
        return binder_text(binding->name);
    naming_reserve(naming, scheme.parameters);
    return format("%s%s%s: %s", binding->value->kind == SYMBOL_LOCAL ? "" : "val ",
                  binder_text(binding->name), parameters_text(scheme.parameters),
                  naming_text(naming, scheme.ty, true));
}

const char *binding_text(const Binding *binding)
{
    return naming_binding_text(&(TypeNaming){0}, binding);
}

const char *module_text(const Module *module)
{
    if (module_is_functor(module))
        return module->term ? format("(%s: %s) -> ...", module->term->parameter.text,
                                     location_quote(module->term->signature->location))
                            : location_quote(module->signature->location);
    Text text = {.depth = 1};
    text_put(&text, "{");
    EACH (binding, scope_bindings(scope_of_exports(NULL, module))) {
        text_newline(&text);
        text_put(&text, binding_text(binding));
    }
    return format("%s\n}", text_string(&text));
}

/* ---- Completion ---- */

/* The fields that its type is known to have. */
static const Scope *fields_of(Symbol *value)
{
    Scope *fields = scope_new(NULL);
    ty_work_begin(value->location);
    Ty *ty = symbol_known_scheme(value).ty;
    while (ty && (ty = ty_body(ty))->kind == TY_VARIABLE)
        ty = ty->variable->skeleton ?: ty->variable->partial;
    for (int i = 0; ty && ty->kind == TY_RECORD && i < ty->parts.count; i++) {
        Symbol *field = symbol_new(SYMBOL_LOCAL, ty->labels.at[i], (Location){0});
        field->scheme.ty = ty->parts.at[i];
        module_add(fields->module, (Binding){NAMESPACE_TERM, field->text, .value = field});
    }
    return fields;
}

Bindings bindings_after_path(const Scope *scope, Strings path)
{
    EACH (name, path) {
        const Binding *binding = scope_find(scope, NAMESPACE_TERM, name);
        scope = !binding || binding_is_broken(binding) ? NULL
                : binding->module                      ? scope_of_exports(NULL, binding->module)
                                                       : fields_of(binding->value);
    }
    Bindings named = {0};
    EACH (binding, scope_bindings(scope))
        if (isalnum((unsigned char)*binding->name) && !string_equal(binding->name, "intrinsics"))
            PUSH(named, binding);
    return named;
}
