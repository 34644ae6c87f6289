/* Rewriting types and sizes. What does not change is shared. */
#include "frontend/types/algebra.h"

/* The vector with `rewritten` in the place of each `item`. It is copied only if one differs. */
#define REWRITE_EACH(item, vec, rewritten)             \
    ({                                                 \
        __auto_type old_ = (vec);                      \
        __auto_type new_ = old_;                       \
        EACH_INDEX (item##_index, old_) {              \
            __auto_type item = old_.at[item##_index];  \
            __auto_type result_ = (rewritten);         \
            if (result_ != item && new_.at == old_.at) \
                new_ = CLONE(old_);                    \
            new_.at[item##_index] = result_;           \
        }                                              \
        new_;                                          \
    })

Ty *ty_with_parts(Ty *ty, Tys parts)
{
    if (parts.at == ty->parts.at)
        return ty;
    ty = duplicate(ty, sizeof *ty);
    ty->parts = parts;
    ty->alias = NULL;
    return ty;
}

static Ty *with_size(Ty *ty, AstTerm *size)
{
    return size == ty->size ? ty : NEW(Ty, ty->kind, ty->parts, .size = size, .title = ty->title);
}

static AstTerm *size_copy(const AstTerm *size)
{
    AstTerm *copy = duplicate(size, sizeof *size);
    copy->as_size = NULL;
    return copy;
}

AstTerm *size_with_parts(AstTerm *size, AstTerms parts)
{
    if (parts.at == size->parts.at)
        return size;
    size = size_copy(size);
    size->parts = parts;
    return size;
}

static bool has_size(const Ty *ty)
{
    return (ty->kind == TY_ARRAY || ty->kind == TY_SIZE) && ty->size;
}

/* ---- Substitution ---- */

void substitution_add_size(Substitution *substitution, Symbol *symbol, AstTerm *size)
{
    PUSH(substitution->symbols, symbol);
    PUSH(substitution->sizes, size);
}

void substitution_add_type(Substitution *substitution, const TypeName *name, Ty *ty)
{
    PUSH(substitution->names, name);
    PUSH(substitution->types, ty);
}

static AstTerm *size_substitute(AstTerm *original, const Substitution *substitution)
{
    AstTerm *size = size_resolve(original);
    if (size->kind == TERM_NAME)
        EACH_INDEX (i, substitution->symbols)
            if (substitution->symbols.at[i] == size->name.symbol)
                return substitution->sizes.at[i];
    AstTerm *result =
        size_with_parts(size, REWRITE_EACH(part, size->parts, size_substitute(part, substitution)));
    Ty *ty = size->ty ? ty_substitute(size->ty, substitution) : NULL;
    if (ty != size->ty) {
        result = size_copy(result);
        result->ty = ty;
    }
    return result == size ? original : result;
}

/* Inside a type that binds a name, the name is not the one to replace. */
static Substitution without_binders(const Ty *ty, const Substitution *substitution)
{
    Substitution rest = *substitution;
    EACH_INDEX (i, rest.symbols) {
        bool bound = ty->kind == TY_FUNCTION && ty->arrow.binder == rest.symbols.at[i];
        if (ty->kind == TY_EXISTS)
            EACH (binder, ty->binders)
                bound |= binder == rest.symbols.at[i];
        if (bound) {
            rest.symbols = CLONE(rest.symbols);
            rest.symbols.at[i] = NULL;
        }
    }
    return rest;
}

/* It expands no names, since the result must not depend on which seals are open. */
Ty *ty_substitute(Ty *ty, const Substitution *substitution)
{
    if (ty->kind == TY_VARIABLE && ty->variable->link) {
        Ty *result = ty_substitute(ty->variable->link, substitution);
        return result == ty->variable->link ? ty : result;
    }
    if (ty->kind == TY_NAMED)
        EACH_INDEX (i, substitution->names)
            if (substitution->names.at[i] == ty->name)
                return substitution->types.at[i];
    Substitution inside = without_binders(ty, substitution);
    ty = ty_with_parts(ty, REWRITE_EACH(part, ty->parts, ty_substitute(part, &inside)));
    return has_size(ty) ? with_size(ty, size_substitute(ty->size, substitution)) : ty;
}

Ty *ty_replace(Ty *ty, Symbol *symbol, AstTerm *size)
{
    return ty_substitute(ty, &(Substitution){{&symbol, 1}, {&size, 1}});
}

Ty *ty_expand(const TypeName *name, Tys arguments)
{
    Substitution substitution = {0};
    EACH_INDEX (i, arguments) {
        AstParameter parameter = name->parameters.at[i];
        if (!parameter.is_size)
            substitution_add_type(&substitution, parameter.type, arguments.at[i]);
        else if (ty_resolve(arguments.at[i])->size)
            substitution_add_size(&substitution, parameter.size, ty_resolve(arguments.at[i])->size);
    }
    return arguments.count ? ty_substitute(name->implementation, &substitution)
                           : name->implementation;
}

/* ---- Maps over sizes ---- */

/* An abstract type holds arrays of its size arguments, but need not hold its type arguments. */
static Position position_of_part(const Ty *ty, int index, Position position)
{
    if (ty->kind == TY_FUNCTION && index == 0)
        return IN_PARAMETER;
    bool absent = ty->kind == TY_FUNCTION ||
                  (ty->kind == TY_NAMED && ty_resolve(ty->parts.at[index])->kind != TY_SIZE);
    return absent && position == AS_WITNESS ? ELSEWHERE : position;
}

static Ty *map_sizes(Ty *original, Position position, SizeMap *map, void *context)
{
    Ty *resolved = ty_resolve(original), *ty = resolved;
    if (has_size(ty))
        ty = with_size(ty, map(context, ty->size, position));
    ty = ty_with_parts(ty, REWRITE_EACH(part, ty->parts,
                                        map_sizes(part, position_of_part(ty, part_index, position),
                                                  map, context)));
    return ty == resolved ? original : ty;
}

Ty *ty_map_sizes(Ty *ty, SizeMap *map, void *context)
{
    return map_sizes(ty, AS_WITNESS, map, context);
}

Ty *ty_open(Ty *original, AstTerm *(*choose)(void *context, Symbol *binder), void *context)
{
    Ty *ty = ty_resolve(original);
    if (ty->kind == TY_EXISTS) {
        Substitution substitution = {0};
        EACH (binder, ty->binders)
            substitution_add_size(&substitution, binder, choose(context, binder));
        return ty_open(ty_substitute(ty->parts.at[0], &substitution), choose, context);
    }
    if (ty->kind != TY_RECORD && ty->kind != TY_SUM)
        return original;
    Ty *opened = ty_with_parts(ty, REWRITE_EACH(part, ty->parts, ty_open(part, choose, context)));
    return opened == ty ? original : opened;
}

/* ---- Hiding ---- */

static bool must_go(const Hiding *hiding, AstTerm *size)
{
    size = size_resolve(size);
    if (size->kind == TERM_NAME)
        return size->name.symbol->level > hiding->since &&
               (hiding->unknowns || !size->name.symbol->origin);
    EACH (part, size->parts)
        if (must_go(hiding, part))
            return true;
    return false;
}

static AstTerm *replace_hidden(const Hiding *hiding, AstTerm *size)
{
    size = size_resolve(size);
    EACH_INDEX (i, hiding->hidden)
        if (size_equal(hiding->hidden.at[i], size))
            return size_of_symbol(hiding->fresh.at[i]);
    return size_with_parts(size, REWRITE_EACH(part, size->parts, replace_hidden(hiding, part)));
}

/* Only arithmetic is taken apart: the types inside other terms might mention what goes. */
static AstTerm *hide_size(void *context, AstTerm *size, Position position)
{
    Hiding *hiding = context;
    (void)position;
    if (!must_go(hiding, size))
        return size;
    AstTerm *rest = replace_hidden(hiding, size);
    if (!must_go(hiding, rest) && size_is_arithmetic(rest))
        return rest;
    AstTerm *core = size_core(size);
    PUSH(hiding->hidden, core);
    PUSH(hiding->fresh,
         size_symbol_new(core->kind == TERM_NAME ? core->name.text : "k", core->location));
    return size_of_symbol(LAST(hiding->fresh));
}

Ty *ty_hide(Ty *ty, Hiding *hiding)
{
    AstTerms witnesses = ty_sizes(ty, AS_WITNESS);
    EACH (size, witnesses)
        if (size_core(size)->kind == TERM_NAME)
            hide_size(hiding, size, AS_WITNESS);
    EACH (size, witnesses)
        hide_size(hiding, size, AS_WITNESS);
    return ty_map_sizes(ty, hide_size, hiding);
}
