/* Making and inspecting types. */
#include "frontend/types/algebra.h"
#include "support/ambient.h"

#include <stdlib.h>
#include <string.h>

/* The built-in operators, which all workspaces share, have the ids before these. */
static int id_next(void)
{
    return 2 * OPERATOR_COUNT + ++ambient->symbols;
}

int level_next(void)
{
    return ++ambient->levels;
}

/* ---- Names ---- */

Symbol *symbol_new(SymbolKind kind, const char *text, Location location)
{
    return NEW(Symbol, kind, id_next(), text, location);
}

Symbol *size_symbol_new(const char *text, Location location)
{
    Symbol *symbol = symbol_new(SYMBOL_SIZE, text, location);
    symbol->scheme.ty = ty_primitive(PRIMITIVE_I64);
    return symbol;
}

TypeName *type_name_new(const char *text, Location location, Lift lift)
{
    return NEW(TypeName, id_next(), text, location, lift);
}

Symbol *symbol_resolve(Symbol *symbol)
{
    while (symbol->kind == SYMBOL_SPECIFIED && symbol->implementation && symbol->seal->open)
        symbol = symbol->implementation;
    bool is_operator = symbol->kind == SYMBOL_INTRINSIC && symbol->implementation;
    return is_operator ? symbol->implementation : symbol;
}

static const struct {
    const char *text;
    unsigned operands;
    bool is_test;
} OPERATOR_ROWS[] = {
#define X(NAME, ...) {__VA_ARGS__},
    OPERATORS(X)
#undef X
};

unsigned operator_operands(Operator builtin)
{
    return OPERATOR_ROWS[builtin].operands;
}

static Ty *binary_function(Ty *operand, Ty *result)
{
    return ty_function(operand, ty_function(operand, result, (Arrow){0}), (Arrow){0});
}

Symbol *operator_symbol(Operator builtin)
{
    static Symbol *symbols[OPERATOR_COUNT];
    if (symbols[builtin])
        return symbols[builtin];
    Symbol *symbol = NEW(Symbol, SYMBOL_OPERATOR, 2 * builtin + 1, OPERATOR_ROWS[builtin].text);
    Ty *truth = ty_primitive(PRIMITIVE_BOOL), *operand = truth;
    if (operator_operands(builtin) != ONLY(PRIMITIVE_BOOL)) {
        TypeName *name = NEW(TypeName, symbol->id + 1, "t");
        PUSH(symbol->scheme.parameters, {name->text, .type = name});
        operand = ty_named(name, (Tys){0});
    }
    symbol->scheme.ty = binary_function(operand, OPERATOR_ROWS[builtin].is_test ? truth : operand);
    symbol->builtin = builtin;
    return symbols[builtin] = symbol;
}

/* ---- Making types ---- */

Ty *ty_primitive(Primitive primitive)
{
    static Ty primitives[PRIMITIVE_COUNT];
    primitives[primitive].primitive = primitive;
    return &primitives[primitive];
}

Ty *ty_array(AstTerm *size, Ty *element)
{
    return NEW(Ty, TY_ARRAY, LIST(Tys, element), .size = size);
}

Ty *ty_tuple(Tys parts)
{
    return NEW(Ty, TY_RECORD, parts, .labels = tuple_labels(parts.count));
}

Ty *ty_function(Ty *parameter, Ty *result, Arrow arrow)
{
    return NEW(Ty, TY_FUNCTION, LIST(Tys, parameter, result), .arrow = arrow);
}

Ty *ty_named(TypeName *name, Tys arguments)
{
    return NEW(Ty, TY_NAMED, arguments, .name = name);
}

Ty *ty_named_over(TypeName *name, AstParameters parameters)
{
    Tys arguments = {0};
    EACH (parameter, parameters)
        PUSH(arguments, parameter.is_size ? NEW(Ty, TY_SIZE, .size = size_of_symbol(parameter.size))
                                          : ty_named(parameter.type, (Tys){0}));
    return ty_named(name, arguments);
}

Ty *ty_exists(Symbols binders, Ty *body)
{
    return binders.count ? NEW(Ty, TY_EXISTS, LIST(Tys, body), .binders = binders) : body;
}

Ty *ty_labelled(TyKind kind, Strings labels, Tys parts)
{
    Strings sorted = tuple_labels(labels.count);
    if (sorted.at == labels.at && kind == TY_RECORD)
        return ty_tuple(parts);
    bool is_tuple = true;
    EACH (label, labels)
        is_tuple = is_tuple && labels_find(sorted, label) >= 0;
    if (!is_tuple)
        sorted = strings_sorted(labels);
    Ty *ty = NEW(Ty, kind, .labels = sorted);
    EACH (label, sorted)
        PUSH(ty->parts, parts.at[labels_find(labels, label)]);
    return ty;
}

/* ---- Inspecting types ---- */

/* Follows solved variables, and shortens the way for the next time. */
static Ty *ty_follow(Ty *ty)
{
    Ty *end = ty;
    while (end->kind == TY_VARIABLE && end->variable->link)
        end = end->variable->link;
    for (Ty *next; ty != end; ty = next) {
        next = ty->variable->link;
        ty->variable->link = end;
    }
    return end;
}

enum { MOST_VISITS = 50000000 };

static struct {
    int64_t visits;
    Location location;
} work;

void ty_work_begin(Location location)
{
    if (!location_in_prelude(location))
        work = (__typeof__(work)){0, location};
}

static Ty *unfold(Ty *ty, bool through_seals)
{
    if (++work.visits > MOST_VISITS) {
        work.visits = 0;
        user_error(work.location, "the types in this definition grow too large to work with");
    }
    for (;; ty = ty_expand(ty->name, ty->parts)) {
        ty = ty_follow(ty);
        if (ty->kind != TY_NAMED || !ty->name->implementation)
            return ty;
        if (ty->name->seal && !ty->name->seal->open && !through_seals)
            return ty;
    }
}

Ty *ty_resolve(Ty *ty)
{
    return unfold(ty, false);
}

Ty *ty_concrete(Ty *ty)
{
    return unfold(ty, true);
}

Ty *ty_body(Ty *ty)
{
    ty = ty_resolve(ty);
    return ty->kind == TY_EXISTS ? ty_body(ty->parts.at[0]) : ty;
}

bool ty_is_primitive(Ty *ty, Primitive primitive)
{
    ty = ty_resolve(ty);
    return ty->kind == TY_PRIMITIVE && ty->primitive == primitive;
}

bool ty_is_tuple(const Ty *ty)
{
    if (ty->kind != TY_RECORD)
        return false;
    Strings labels = tuple_labels(ty->labels.count);
    EACH_INDEX (i, labels)
        if (!string_equal(labels.at[i], ty->labels.at[i]))
            return false;
    return true;
}

Ty *ty_part(const Ty *ty, const char *label)
{
    int position = labels_find(ty->labels, label);
    return position < 0 ? NULL : ty->parts.at[position];
}

bool ty_holds_function(Ty *ty, bool possibly)
{
    ty = ty_resolve(ty);
    if (ty->kind == TY_VARIABLE && ty->variable->skeleton)
        return ty_holds_function(ty->variable->skeleton, possibly);
    if (ty->kind == TY_NAMED)
        return possibly && ty->name->lift == LIFT_FUNCTIONS;
    EACH (part, ty->parts)
        if (ty->kind == TY_FUNCTION || ty_holds_function(part, possibly))
            return true;
    return false;
}

bool ty_holds_array(Ty *ty)
{
    ty = ty_body(ty);
    if (ty->kind == TY_RECORD || ty->kind == TY_SUM)
        EACH (part, ty->parts)
            if (ty_holds_array(part))
                return true;
    return ty->kind == TY_ARRAY;
}

/* ---- Asterisks ---- */

const Ownership *ownership_part(const Ownership *ownership, int position)
{
    return !ownership || ownership->whole ? ownership : ownership->parts.at[position];
}

const Ownership OWN_WHOLE = {.whole = true};

const Ownership *ownership_of_parts(Ownerships parts)
{
    EACH (part, parts)
        if (part)
            return NEW(Ownership, .parts = parts);
    return NULL;
}

/* A name is consumed as a whole if any part of it is. */
static const Ownership *ownership_within(const Pattern *pattern, const Ownership *outer)
{
    if (pattern->kind == PATTERN_ASCRIBE)
        return ownership_within(pattern->parts.at[0], outer ? outer : pattern->annotation->unique);
    if (pattern->kind != PATTERN_RECORD) {
        EACH (part, pattern->parts)
            outer = ownership_within(part, outer);
        return outer ? &OWN_WHOLE : NULL;
    }
    Strings labels = ty_body(pattern->ty)->labels;
    Ownerships parts = {0};
    EACH_INDEX (i, labels)
        PUSH(parts, ownership_within(pattern->parts.at[labels_find(pattern->labels, labels.at[i])],
                                     ownership_part(outer, i)));
    return ownership_of_parts(parts);
}

const Ownership *pattern_ownership(const Pattern *pattern)
{
    return ownership_within(pattern, NULL);
}

/* ---- Sizes ---- */

AstTerm *size_of_symbol(Symbol *symbol)
{
    return NEW(AstTerm, TERM_NAME, symbol->location, .name = {symbol->text, .symbol = symbol},
               .ty = symbol->scheme.ty);
}

AstTerm *size_literal(int64_t value)
{
    AstNumeral numeral = {ONLY(PRIMITIVE_I64), .magnitude = (uint64_t)value, .real = (double)value};
    return NEW(AstTerm, TERM_LITERAL, .numeral = numeral, .ty = ty_primitive(PRIMITIVE_I64));
}

AstTerm *size_operation(Operator builtin, AstTerm *left, AstTerm *right)
{
    Ty *integer = ty_primitive(PRIMITIVE_I64);
    AstTerm *function = size_of_symbol(operator_symbol(builtin));
    function->ty = binary_function(integer, integer);
    return NEW(AstTerm, TERM_APPLY, left->location, LIST(AstTerms, function, left, right),
               .infix = true, .ty = integer);
}

AstTerm *size_resolve(AstTerm *size)
{
    AstTerm *end = size;
    while (end->kind == TERM_VARIABLE && end->variable.link)
        end = end->variable.link;
    for (AstTerm *next; size != end; size = next) {
        next = size->variable.link;
        size->variable.link = end;
    }
    return end;
}

AstTerm *size_core(AstTerm *size)
{
    size = size_resolve(size);
    bool wraps =
        size->kind == TERM_ATTRIBUTE || size->kind == TERM_ASSERT || size->kind == TERM_ASCRIBE;
    return wraps ? size_core(LAST(size->parts)) : size;
}

bool size_same_node(const AstTerm *a, const AstTerm *b)
{
    if (a->kind != b->kind || a->parts.count != b->parts.count)
        return false;
    switch (a->kind) {
    case TERM_VARIABLE:
        return a == b;
    case TERM_LITERAL:
        return numeral_integer(a->numeral) == numeral_integer(b->numeral) &&
               a->numeral.real == b->numeral.real;
    case TERM_STRING:
        return a->bytes.length == b->bytes.length &&
               !memcmp(text_string(&a->bytes), text_string(&b->bytes), a->bytes.length);
    case TERM_NAME:
        return symbol_resolve(a->name.symbol) == symbol_resolve(b->name.symbol);
    case TERM_RECORD:
        return string_equal(string_join(a->labels, ","), string_join(b->labels, ","));
    case TERM_CONSTRUCT:
    case TERM_PROJECT:
        return string_equal(a->text, b->text);
    case TERM_RANGE:
        return a->range == b->range;
    default:
        return true;
    }
}

bool size_equal(AstTerm *a, AstTerm *b)
{
    a = size_core(a);
    b = size_core(b);
    if (a == b)
        return true;
    if (!size_same_node(a, b))
        return false;
    EACH_INDEX (i, a->parts)
        if (!size_equal(a->parts.at[i], b->parts.at[i]))
            return false;
    return true;
}

bool size_is_literal(AstTerm *size, int64_t value)
{
    size = size_core(size);
    return size->kind == TERM_LITERAL && numeral_integer(size->numeral) == value;
}

static bool fits_as_size(AstTerm *term, int *room)
{
    term = size_resolve(term);
    if (term_is_binder(term) || --*room < 0)
        return false;
    EACH (part, term->parts)
        if (!fits_as_size(part, room))
            return false;
    return true;
}

/* Sizes share their parts, so each line of a program could double the work of walking one. */
bool size_is_expressible(AstTerm *term)
{
    int room = 500;
    return fits_as_size(term, &room);
}

bool size_is_arithmetic(AstTerm *size)
{
    size = size_resolve(size);
    if (size->kind == TERM_NAME)
        return symbol_resolve(size->name.symbol)->kind == SYMBOL_OPERATOR ||
               ty_is_primitive(size->ty, PRIMITIVE_I64);
    EACH (part, size->parts)
        if (!size_is_arithmetic(part))
            return false;
    return size->kind == TERM_APPLY || size->parts.count == 0;
}

static void collect_leaves(AstTerm *size, AstTerms *leaves)
{
    size = size_resolve(size);
    if (size->kind == TERM_NAME || size->kind == TERM_VARIABLE)
        PUSH(*leaves, size);
    EACH (part, size->parts)
        collect_leaves(part, leaves);
}

AstTerms size_leaves(AstTerm *size)
{
    AstTerms leaves = {0};
    collect_leaves(size, &leaves);
    return leaves;
}

typedef struct {
    Position positions;
    AstTerms sizes;
} SizeOccurrences;

static AstTerm *count_size(void *context, AstTerm *size, Position position)
{
    SizeOccurrences *census = context;
    if (position & census->positions)
        PUSH(census->sizes, size);
    return size;
}

AstTerms ty_sizes(Ty *ty, Position positions)
{
    SizeOccurrences census = {positions};
    ty_map_sizes(ty, count_size, &census);
    return census.sizes;
}

AstTerms ty_size_leaves(Ty *ty, Position positions)
{
    AstTerms leaves = {0};
    EACH (size, ty_sizes(ty, positions))
        collect_leaves(size, &leaves);
    return leaves;
}

static bool names(const AstTerm *term, const Symbol *symbol)
{
    return term->kind == TERM_NAME && term->name.symbol == symbol;
}

bool ty_mentions(Ty *ty, const Symbol *symbol, Position positions)
{
    EACH (leaf, ty_size_leaves(ty, positions))
        if (names(leaf, symbol))
            return true;
    return false;
}

bool ty_witnesses(Ty *ty, const Symbol *symbol)
{
    EACH (size, ty_sizes(ty, AS_WITNESS))
        if (names(size_core(size), symbol))
            return true;
    return false;
}
