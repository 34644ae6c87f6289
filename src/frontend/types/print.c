/* Types and sizes as a program would write them. What is still to be inferred shows as `_`. */
#include "frontend/types/describe.h"

#include <ctype.h>
#include <inttypes.h>

const char *primitives_text(unsigned primitives)
{
    switch (primitives) {
    case SIGNED_TYPES:
        return "a signed integer";
    case INTEGER_TYPES:
        return "an integer";
    case FLOAT_TYPES:
        return "a float";
    case NUMERIC_TYPES:
        return "a number";
    case PRIMITIVE_TYPES:
        return "a number or bool";
    default:
        return "an integer or bool";
    }
}

/* ---- Sizes ---- */

static const char *size_atom_text(AstTerm *size)
{
    size = size_core(size);
    bool is_atom = size->parts.count == 0 || size->kind == TERM_PROJECT ||
                   size->kind == TERM_INDEX || size->kind == TERM_RECORD ||
                   size->kind == TERM_ARRAY;
    return is_atom ? size_text(size) : format("(%s)", size_text(size));
}

static const char *sizes_text(AstTerms sizes, const char *(*text)(AstTerm *), const char *separator)
{
    Strings texts = {0};
    EACH (size, sizes)
        PUSH(texts, text(size));
    return string_join(texts, separator);
}

static const char *application_text(const AstTerm *size)
{
    const AstTerm *function = size_core(size->parts.at[0]);
    if (size->parts.count != 3 || function->kind != TERM_NAME || *function->name.text == '_' ||
        isalpha((unsigned char)*function->name.text))
        return sizes_text(size->parts, size_atom_text, " ");
    return sizes_text(DROP(size->parts, 1), size_atom_text, format(" %s ", function->name.text));
}

static const char *literal_text(AstNumeral numeral)
{
    if (numeral.types == ONLY(PRIMITIVE_BOOL))
        return numeral.magnitude ? "true" : "false";
    const char *sign = numeral.negative ? "-" : "";
    return numeral.fractional ? format("%s%g", sign, numeral.real)
                              : format("%s%" PRIu64, sign, numeral.magnitude);
}

const char *size_text(AstTerm *size)
{
    size = size_core(size);
    AstTerm **parts = size->parts.at;
    switch (size->kind) {
    case TERM_OMITTED:
        return "";
    case TERM_VARIABLE:
        return "_";
    case TERM_LITERAL:
        return literal_text(size->numeral);
    case TERM_NAME:
        return size->name.symbol->text;
    case TERM_APPLY:
        return application_text(size);
    case TERM_PROJECT:
        return format("%s.%s", size_atom_text(parts[0]), size->text);
    case TERM_INDEX:
        return format("%s[%s]", size_atom_text(parts[0]),
                      sizes_text(DROP(size->parts, 1), size_text, ", "));
    case TERM_SLICE:
        return sizes_text(TAKE(size->parts, parts[2]->kind == TERM_OMITTED ? 2 : 3), size_text,
                          ":");
    case TERM_RECORD:
        return format("(%s)", sizes_text(size->parts, size_text, ", "));
    case TERM_ARRAY:
        return format("[%s]", sizes_text(size->parts, size_text, ", "));
    case TERM_NEGATE:
    case TERM_NOT:
        return format("%s%s", size->kind == TERM_NOT ? "!" : "-", size_atom_text(parts[0]));
    case TERM_IF:
        return format("if %s then %s else %s", size_text(parts[0]), size_text(parts[1]),
                      size_text(parts[2]));
    default:
        return "...";
    }
}

/* ---- The names of types ---- */

void naming_reserve(TypeNaming *naming, AstParameters parameters)
{
    EACH (parameter, parameters)
        if (parameter.type)
            string_map_put(&naming->types, parameter.text, parameter.type);
}

/* Gives whether the spelling is now this type's. */
static bool naming_claim(TypeNaming *naming, const char *spelling, const TypeName *name)
{
    if (!string_map_get(&naming->types, spelling))
        string_map_put(&naming->types, spelling, name);
    return string_map_get(&naming->types, spelling) == name;
}

/* Null if it is to be written out. */
static const char *abbreviation_text(TypeNaming *naming, const Ty *ty)
{
    if (!ty->alias || (ty->kind != TY_RECORD && ty->kind != TY_SUM))
        return NULL;
    const char *path = scope_type_path(naming->scope, ty->title->name, ty->alias);
    if (!path && !scope_find_type(naming->scope, ty->alias))
        path = ty->alias;
    return path && naming_claim(naming, path, ty->title->name) ? path : NULL;
}

static const char *abstract_type_text(TypeNaming *naming, const TypeName *name)
{
    const Seal *seal = name->seal;
    const char *text =
        seal && seal->module ? format("%s.%s", seal->module, name->text) : name->text;
    if (seal)
        text = scope_type_path(naming->scope, name, text) ?: text;
    while (!naming_claim(naming, text, name))
        text = format("%s'", text);
    return text;
}

/* ---- Types ---- */

typedef struct {
    Text text;
    TypeNaming *naming;
    bool sized;
} TypePrinter;

/* How tightly the surroundings bind. */
typedef enum { IN_ANYTHING, IN_OPERAND, IN_ARGUMENT } TypePrecedence;

static void print_ty(TypePrinter *p, Ty *ty, TypePrecedence context, const Ownership *ownership);

static void print_size(TypePrinter *p, AstTerm *size)
{
    bool known = p->sized && size && size_resolve(size)->kind != TERM_VARIABLE;
    text_format(&p->text, "[%s]", known ? size_text(size) : "");
}

/* A type that stands inside another goes by its abbreviation, if it was written as one. */
static void print_part(TypePrinter *p, Ty *ty, TypePrecedence context, const Ownership *ownership)
{
    Ty *resolved = ty_resolve(ty);
    const char *abbreviation = ownership ? NULL : abbreviation_text(p->naming, resolved);
    if (abbreviation)
        text_put(&p->text, abbreviation);
    else
        print_ty(p, resolved, context, ownership);
}

static void print_record(TypePrinter *p, Ty *ty, bool partial, const Ownership *ownership)
{
    bool is_tuple = ty_is_tuple(ty) && ty->parts.count != 1 && !partial;
    text_put(&p->text, is_tuple ? "(" : "{");
    EACH_INDEX (i, ty->parts) {
        text_put(&p->text, i ? ", " : "");
        if (!is_tuple)
            text_format(&p->text, "%s: ", ty->labels.at[i]);
        print_part(p, ty->parts.at[i], IN_ANYTHING, ownership_part(ownership, i));
    }
    text_put(&p->text, is_tuple ? ")" : partial ? ", ...}" : "}");
}

static void print_sum(TypePrinter *p, Ty *ty)
{
    EACH_INDEX (i, ty->parts) {
        text_format(&p->text, "%s#%s", i ? " | " : "", ty->labels.at[i]);
        EACH (member, ty_resolve(ty->parts.at[i])->parts) {
            text_put(&p->text, " ");
            print_part(p, member, IN_ARGUMENT, NULL);
        }
    }
}

static void print_function(TypePrinter *p, Ty *ty)
{
    Symbol *binder = ty->arrow.binder;
    bool dependent = p->sized && binder && ty_mentions(ty->parts.at[1], binder, ANYWHERE);
    if (dependent)
        text_format(&p->text, "(%s: ", binder->text);
    print_part(p, ty->parts.at[0], dependent ? IN_ANYTHING : IN_OPERAND, ty->arrow.consumed);
    text_put(&p->text, dependent ? ") -> " : " -> ");
    print_part(p, ty->parts.at[1], IN_ANYTHING, ty->arrow.fresh);
}

static void print_named(TypePrinter *p, Ty *ty)
{
    text_put(&p->text, abstract_type_text(p->naming, ty->name));
    EACH (argument, ty->parts) {
        text_put(&p->text, " ");
        print_part(p, argument, IN_ARGUMENT, NULL);
    }
}

static bool is_spelled_in(Ty *ty, const Symbol *besides, const char *text)
{
    EACH (leaf, ty_size_leaves(ty, ANYWHERE))
        if (leaf->kind == TERM_NAME && leaf->name.symbol != besides &&
            string_equal(leaf->name.symbol->text, text))
            return true;
    return false;
}

/* A name that the checker made up must not capture one of the user's. */
static void print_existential(TypePrinter *p, Ty *ty, const Ownership *ownership)
{
    Ty *body = ty->parts.at[0];
    text_put(&p->text, "?");
    EACH (binder, ty->binders) {
        const char *text = binder->text;
        while (is_spelled_in(body, binder, text))
            text = format("%s'", text);
        if (text != binder->text)
            body =
                ty_replace(body, binder, size_of_symbol(size_symbol_new(text, binder->location)));
        text_format(&p->text, "[%s]", text);
    }
    text_put(&p->text, ".");
    print_ty(p, body, IN_ANYTHING, ownership);
}

static void print_variable(TypePrinter *p, const Variable *variable)
{
    if (variable->skeleton) {
        print_ty(p, variable->skeleton, IN_ARGUMENT, NULL);
    } else if (variable->partial && variable->partial->kind == TY_RECORD) {
        print_record(p, variable->partial, true, NULL);
    } else if (variable->partial) {
        print_sum(p, variable->partial);
        text_put(&p->text, " | ...");
    } else if (variable->primitives) {
        text_format(&p->text, "<%s>", primitives_text(variable->primitives));
    } else {
        text_put(&p->text, "_");
    }
}

/* The tightest surroundings in which it needs no parentheses. */
static TypePrecedence strength(const Ty *ty)
{
    if (ty->kind == TY_VARIABLE && ty->variable->partial)
        ty = ty->variable->partial;
    if (ty->kind == TY_FUNCTION || ty->kind == TY_SUM || ty->kind == TY_EXISTS)
        return IN_ANYTHING;
    bool applied = ty->kind == TY_ARRAY || (ty->kind == TY_NAMED && ty->parts.count);
    return applied ? IN_OPERAND : IN_ARGUMENT;
}

static void print_node(TypePrinter *p, Ty *ty, const Ownership *ownership)
{
    switch (ty->kind) {
    case TY_PRIMITIVE:
        return text_put(&p->text, PRIMITIVE_NAMES[ty->primitive]);
    case TY_ARRAY:
        print_size(p, ty->size);
        return print_part(p, ty->parts.at[0], IN_OPERAND, NULL);
    case TY_RECORD:
        return print_record(p, ty, false, ownership);
    case TY_SUM:
        return print_sum(p, ty);
    case TY_FUNCTION:
        return print_function(p, ty);
    case TY_EXISTS:
        return print_existential(p, ty, ownership);
    case TY_NAMED:
        return print_named(p, ty);
    case TY_SIZE:
        return print_size(p, ty->size);
    case TY_VARIABLE:
        return print_variable(p, ty->variable);
    }
}

static void print_ty(TypePrinter *p, Ty *ty, TypePrecedence context, const Ownership *ownership)
{
    ty = p->sized ? ty_resolve(ty) : ty_body(ty);
    if (ownership && ownership->whole && ty->kind != TY_EXISTS) {
        text_put(&p->text, "*");
        return print_ty(p, ty, IN_OPERAND, NULL);
    }
    bool enclosed = strength(ty) < context;
    text_put(&p->text, enclosed ? "(" : "");
    print_node(p, ty, ownership);
    text_put(&p->text, enclosed ? ")" : "");
}

const char *naming_text(TypeNaming *naming, Ty *ty, bool with_sizes)
{
    TypePrinter printer = {.naming = naming, .sized = with_sizes};
    print_ty(&printer, ty, IN_ANYTHING, NULL);
    return text_string(&printer.text);
}

const char *naming_short_text(TypeNaming *naming, Ty *ty)
{
    return abbreviation_text(naming, ty_resolve(ty)) ?: naming_text(naming, ty, true);
}

const char *ty_text(Ty *ty)
{
    return naming_text(&(TypeNaming){0}, ty, true);
}

const char *ty_text_unsized(Ty *ty)
{
    return naming_text(&(TypeNaming){0}, ty, false);
}
