#include "frontend/lower/interface.h"

#include "frontend/types/scope.h"

#include <inttypes.h>
#include <string.h>

/* ---- Names of types ---- */

static const char *type_name(const AstLowering *l, Ty *ty);

/* As an element, a payload or an argument. */
static const char *part_name(const AstLowering *l, Ty *ty)
{
    const char *name = type_name(l, ty);
    return strchr(name, ' ') && !strchr("([{", *name) ? format("(%s)", name) : name;
}

static Strings part_names(const AstLowering *l, Tys tys)
{
    Strings names = {0};
    EACH (ty, tys)
        if (ty_resolve(ty)->kind != TY_SIZE)
            PUSH(names, part_name(l, ty));
    return names;
}

static const char *record_name(const AstLowering *l, const Ty *ty)
{
    Strings names = {0};
    EACH (field, ty->parts)
        PUSH(names, type_name(l, field));
    if (ty_is_tuple(ty) && names.count != 1)
        return format("(%s)", string_join(names, ", "));
    EACH_INDEX (i, names)
        names.at[i] = format("%s: %s", ty->labels.at[i], names.at[i]);
    return format("{%s}", string_join(names, ", "));
}

static const char *sum_name(const AstLowering *l, const Ty *ty)
{
    Strings constructors = {0};
    EACH_INDEX (i, ty->parts) {
        Strings words = LIST(Strings, format("#%s", ty->labels.at[i]));
        APPEND(words, part_names(l, ty_resolve(ty->parts.at[i])->parts));
        PUSH(constructors, string_join(words, " "));
    }
    return string_join(constructors, " | ");
}

static const Title *title_of(Ty *ty)
{
    return ty->title ?: ty_resolve(ty)->title;
}

/* An inferred type has the title that it had inside its module, where it may be plain `t`. One that
 * cannot be reached from outside, such as a functor's parameter, may stand for one that can. */
static const char *reachable_title(const AstLowering *l, Title title)
{
    const char *path = scope_type_path(l->output->checked->scope, title.name, title.text);
    const Ty *meaning = title.name->implementation;
    if (path || !meaning)
        return path;
    if (meaning->title)
        return reachable_title(l, *meaning->title);
    bool is_bare_name = meaning->kind == TY_NAMED && meaning->parts.count == 0;
    return is_bare_name ? reachable_title(l, (Title){meaning->name->text, meaning->name}) : NULL;
}

static const char *applied_name(const AstLowering *l, const Ty *ty)
{
    const char *head = scope_type_path(l->output->checked->scope, ty->name, ty->name->text);
    return string_join(CONCAT(LIST(Strings, head ?: ty->name->text), part_names(l, ty->parts)),
                       " ");
}

/* The type as it was written, without its sizes. A number always goes by its own name. */
static const char *type_name(const AstLowering *l, Ty *ty)
{
    if (ty_concrete(ty)->kind == TY_PRIMITIVE)
        return PRIMITIVE_NAMES[ty_concrete(ty)->primitive];
    if (title_of(ty))
        return reachable_title(l, *title_of(ty)) ?: title_of(ty)->text;
    ty = ty_resolve(ty);
    switch (ty->kind) {
    case TY_ARRAY:
        return format("[]%s", part_name(l, ty->parts.at[0]));
    case TY_RECORD:
        return record_name(l, ty);
    case TY_SUM:
        return sum_name(l, ty);
    case TY_NAMED:
        return applied_name(l, ty);
    case TY_EXISTS:
        return type_name(l, ty->parts.at[0]);
    default:
        return "[]";
    }
}

static const char *array_name(int rank, const char *element)
{
    return rank == 0 ? element : format("[]%s", array_name(rank - 1, element));
}

static const char *type_doc(const AstLowering *l, Ty *ty)
{
    const Title *title = title_of(ty);
    return title ? checked_doc_comment(l->output->checked, title->name->location) : NULL;
}

/* ---- Values ---- */

/* A number if the size is one, even through constants, and otherwise a name for its place among
 * the sizes that have been `seen`. */
static const char *size_name(AstTerms *seen, AstTerm *size)
{
    size = size_resolve(size);
    if (size->kind == TERM_LITERAL)
        return format("%" PRId64, numeral_integer(size->numeral));
    const Symbol *symbol = size->kind == TERM_NAME ? symbol_concrete(size->name.symbol) : NULL;
    if (symbol && symbol->kind == SYMBOL_GLOBAL && symbol->definition->patterns.count == 0)
        return size_name(seen, symbol->definition->body);
    EACH_INDEX (i, *seen) {
        const AstTerm *other = seen->at[i];
        if (other == size ||
            (other->kind == TERM_NAME && symbol_concrete(other->name.symbol) == symbol))
            return format("n%d", i);
    }
    PUSH(*seen, size);
    return format("n%d", seen->count - 1);
}

static Interface plain_interface(Primitive primitive, int rank)
{
    const char *element = primitive == PRIMITIVE_COUNT ? "()" : PRIMITIVE_NAMES[primitive];
    return (Interface){"",
                       array_name(rank, element),
                       FORM_PLAIN,
                       primitive_prim(primitive),
                       primitive_is_unsigned(primitive),
                       .rank = rank};
}

static Interface describe(const AstLowering *l, const char *name, Ty *ty, int rank,
                          const Ownership *ownership);

static const Ownership *share_of(const Ownership *ownership, int part)
{
    return ownership && ownership->whole ? ownership : ownership_part(ownership, part);
}

static Interfaces describe_parts(const AstLowering *l, const Ty *ty, int rank,
                                 const Ownership *ownership)
{
    Interfaces members = {0};
    EACH_INDEX (i, ty->parts)
        PUSH(members, describe(l, ty->labels.at[i], ty->parts.at[i], rank, share_of(ownership, i)));
    return members;
}

static void describe_sum(const AstLowering *l, Interface *sum, Ty *ty, const Ownership *ownership)
{
    Layout layout = typed_layout(l, (Typed){ty});
    AstTerms seen = {0};
    EACH (slot, layout.slots)
        EACH (size, slot.shape)
            PUSH(sum->sizes, size_name(&seen, size.term));
    sum->form = FORM_SUM;
    PUSH(sum->members, plain_interface(layout.slots.at[0].primitive, sum->rank));
    EACH_INDEX (i, ty->parts) {
        Interfaces payload =
            describe_parts(l, ty_resolve(ty->parts.at[i]), sum->rank, share_of(ownership, i));
        PUSH(sum->members,
             {ty->labels.at[i], "", FORM_CONSTRUCTOR, .rank = sum->rank, .members = payload});
    }
}

/* Null unless the type, or that of its elements, is abstract. */
static const char *abstract_name(const AstLowering *l, Ty *ty, int rank)
{
    ty = ty_resolve(ty);
    if (ty->kind == TY_ARRAY || ty->kind == TY_EXISTS)
        return abstract_name(l, ty->parts.at[0], rank + (ty->kind == TY_ARRAY));
    return ty->kind == TY_NAMED ? array_name(rank, applied_name(l, ty)) : NULL;
}

/* `rank` counts the arrays that enclose the type. A unit that is in no array does not cross the
 * boundary. */
static Interface describe(const AstLowering *l, const char *name, Ty *ty, int rank,
                          const Ownership *ownership)
{
    Interface value = {name,         array_name(rank, (rank ? part_name : type_name)(l, ty)),
                       FORM_RECORD,  .unique = ownership && ownership->whole,
                       .rank = rank, .abstract_name = abstract_name(l, ty, rank)};
    Ty *element = ty;
    for (ty = ty_concrete(ty); ty->kind == TY_ARRAY || ty->kind == TY_EXISTS;
         ty = ty_concrete(ty->parts.at[0])) {
        value.rank += ty->kind == TY_ARRAY;
        element = ty->kind == TY_ARRAY ? ty->parts.at[0] : element;
    }
    value.element_doc = type_doc(l, element);
    if (ty->kind == TY_PRIMITIVE) {
        value.form = FORM_PLAIN;
        value.prim = primitive_prim(ty->primitive);
        value.is_unsigned = primitive_is_unsigned(ty->primitive);
        return value;
    }
    if (!string_equal(value.type_name, array_name(value.rank, type_name(l, element))))
        value.element_name = type_name(l, element);
    if (ty->kind == TY_SUM)
        describe_sum(l, &value, ty, ownership);
    else if (ty->kind == TY_RECORD && ty->parts.count > 0)
        value.members = describe_parts(l, ty, value.rank, ownership);
    else if (value.rank > 0)
        PUSH(value.members, plain_interface(PRIMITIVE_COUNT, value.rank));
    return value;
}

Interface interface_of(const AstLowering *l, const char *name, Ty *ty, const Ownership *ownership)
{
    return describe(l, name, ty, 0, ownership);
}

static bool is_declared_whole(const Annotation *result)
{
    const TypeTerm *type = result ? result->syntax : NULL;
    while (type && type->kind == TYPE_TERM_FUNCTION)
        type = LAST(type->parts);
    return type && type->kind != TYPE_TERM_RECORD;
}

Entry entry_heading(const Definition *definition)
{
    return (Entry){definition->name, .attributes = definition->attributes,
                   .type_text = ty_text(definition->ty), .doc = definition->doc,
                   .is_result_whole = is_declared_whole(definition->result)};
}
