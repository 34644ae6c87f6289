/* Types, and what names stand for.
 *
 * Note [No modules]. The checker evaluates the module language, and checks a functor's body anew
 * at each application, so a checked program has no modules, functors, imports or paths. Each name
 * points at its Symbol and each abstract type at its TypeName. What a module type hides is still
 * there, behind `implementation`: see symbol_concrete and ty_concrete.
 *
 * Note [Sizes]. A size is a checked AstTerm of type i64 without binding forms, and is evaluated
 * like any other, in the scope of the term whose type holds it. Pass it, and each of its parts,
 * through size_resolve first. Besides ordinary names it may mention:
 *  - the `unknowns` of a term. They get their values right after that term is evaluated, from
 *    matching its type against its value. A function value is matched through its own type.
 *    The checker refuses programs that would need one sooner (see term_evaluation_order);
 *  - the `as_size` of a term, which stands for that term's value. A size that has an `as_size` is
 *    that very term of the program: if it was evaluated already, its value must be reused, since
 *    what it read may have been consumed since. For the same reason, a SYMBOL_EXTENT is read off
 *    the first value that is known to have the size: that of a pattern, or of a term that has the
 *    symbol among its `unknowns`;
 *  - the binder of an enclosing TY_FUNCTION or TY_EXISTS. Such a size has no value until the
 *    function is applied, or the value exists.
 *
 * Note [Instances]. The type of a TERM_NAME is its symbol's type as instantiated at that use.
 * Matching the `ty` of the definition behind it against that, with abstract types made concrete on
 * both sides, gives the definition's type and size parameters. Where the definition's type has
 * `[n*m]`, the instance has the same tree. A size parameter that meets a size without a value is
 * read off the argument when it arrives. A type parameter that meets nothing is `()`. */
#pragma once

#include "frontend/syntax/ast.h"

/* ---- Symbols ---- */

/* X(NAME, spelling, operand types, gives a bool). `==` and `!=` take any type without functions. */
#define OPERATORS(X)                           \
    X(ADD, "+", NUMERIC_TYPES, false)          \
    X(SUBTRACT, "-", NUMERIC_TYPES, false)     \
    X(MULTIPLY, "*", NUMERIC_TYPES, false)     \
    X(DIVIDE, "/", NUMERIC_TYPES, false)       \
    X(MODULO, "%", NUMERIC_TYPES, false)       \
    X(POWER, "**", NUMERIC_TYPES, false)       \
    X(QUOTIENT, "//", INTEGER_TYPES, false)    \
    X(REMAINDER, "%%", INTEGER_TYPES, false)   \
    X(SHIFT_LEFT, "<<", INTEGER_TYPES, false)  \
    X(SHIFT_RIGHT, ">>", INTEGER_TYPES, false) \
    X(BIT_AND, "&", INTEGER_TYPES, false)      \
    X(BIT_OR, "|", INTEGER_TYPES, false)       \
    X(BIT_XOR, "^", INTEGER_TYPES, false)      \
    X(AND, "&&", ONLY(PRIMITIVE_BOOL), true)   \
    X(OR, "||", ONLY(PRIMITIVE_BOOL), true)    \
    X(EQUAL, "==", 0, true)                    \
    X(UNEQUAL, "!=", 0, true)                  \
    X(LESS, "<", PRIMITIVE_TYPES, true)        \
    X(LESS_EQUAL, "<=", PRIMITIVE_TYPES, true) \
    X(GREATER, ">", PRIMITIVE_TYPES, true)     \
    X(GREATER_EQUAL, ">=", PRIMITIVE_TYPES, true)

typedef enum {
#define X(NAME, ...) OPERATOR_##NAME,
    OPERATORS(X)
#undef X
        OPERATOR_COUNT,
} Operator;

typedef enum {
    SYMBOL_LOCAL,     /* bound by a pattern */
    SYMBOL_SIZE,      /* a size parameter, an unknown size, an `as_size`, or a binder in a type */
    SYMBOL_EXTENT,    /* the `as_size` of a size that reads arrays or calls functions */
    SYMBOL_FUNCTION,  /* bound by TERM_LET_FUNCTION, to `definition` */
    SYMBOL_GLOBAL,    /* a function or constant of some module: `definition`, closed over globals */
    SYMBOL_HIDDEN,    /* an unknown size in the `scheme` of the global constant `owner` */
    SYMBOL_SPECIFIED, /* a value seen through a module type: `implementation` */
    SYMBOL_OPERATOR,  /* `builtin`, a curried function. An infix && or || short-circuits */
    SYMBOL_INTRINSIC, /* a `val` of prelude/intrinsics.fut, known by its `text` */
} SymbolKind;

/* The type of a polymorphic value. */
struct Scheme {
    AstParameters parameters;
    Ty *ty;
};

struct Symbol {
    SymbolKind kind;
    int id; /* unique among symbols and type names */
    const char *text;
    Location location;
    bool declared; /* a size that the program names, as a parameter */
    Scheme scheme; /* only functions and globals have parameters */
    union {
        Definition *definition;
        Symbol *implementation;
        Symbol *owner;
        Operator builtin;
    };
    /* The checker's own: */
    struct Deferred *deferred; /* how to find `scheme`, if nothing has asked for it yet */
    const struct Seal *seal;
    const char *origin; /* only an unknown size has one: what it is the size of */
    int level;          /* see Note [Levels] */
    bool used;
};

/* The symbol behind any module types: never a SYMBOL_SPECIFIED. */
Symbol *symbol_concrete(Symbol *symbol);

/* ---- Types ---- */

/* A type parameter, an abstract type or an abbreviation. */
struct TypeName {
    int id;
    const char *text;
    Location location;
    Lift lift;
    AstParameters parameters;
    Ty *implementation; /* over `parameters`; null for a type parameter or an intrinsic type */
    bool intrinsic;     /* an abstract type of prelude/intrinsics.fut, known by its `text` */
    /* The checker's own: */
    const struct Seal *seal; /* what hides the implementation, if anything does */
    Lift least_lift;         /* that an abbreviation could have been declared with */
    int level;
};

/* Each is followed by its parts, and then by the other members that it uses. */
typedef enum {
    TY_PRIMITIVE, /* primitive */
    TY_ARRAY,     /* element; size */
    TY_RECORD,    /* fields...; labels: a tuple's in numeric order, others in strcmp's */
    TY_SUM,       /* for each constructor, a tuple of its payload...; labels, in strcmp's order */
    TY_FUNCTION,  /* parameter, result; arrow */
    TY_EXISTS,    /* body; binders. A function's result, or what a lifted type stands for */
    TY_NAMED,     /* arguments...; name */
    TY_SIZE,      /* size, as the argument of a TY_NAMED */
    TY_VARIABLE,  /* variable. Once checking is over, ty_resolve never returns one */
} TyKind;

/* Where the asterisks of a type are. Null has none. */
typedef VEC(const Ownership *) Ownerships;
struct Ownership {
    bool whole;
    Ownerships parts; /* if not `whole`: one for each part of the record or sum */
};

/* That of a field, a constructor or a member of a payload, by its position in the type. */
const Ownership *ownership_part(const Ownership *ownership, int position);

typedef struct {
    Symbol *binder; /* what the result's sizes call the argument; may be null */
    const Ownership *consumed, *fresh;
} Arrow;

/* What entry points call a type that was written as a name, with no type as an argument. */
typedef struct {
    const char *text;
    const TypeName *name;
} Title;

struct Ty {
    TyKind kind;
    Tys parts;
    union {
        Primitive primitive;
        AstTerm *size;
        Strings labels;
        Arrow arrow;
        Symbols binders;
        TypeName *name;
        struct Variable *variable;
    };
    const char *alias; /* the abbreviation without parameters that it was written as, or null */
    const Title *title;
};

/* Types share their parts, so a few lines can make one too large ever to walk. Every walk resolves
 * what it meets, and too much of that is a user error at the location that was last given here. */
void ty_work_begin(Location location);

/* The type as the program sees it: its outermost node is neither a solved variable nor an
 * abbreviation. Its parts need resolving in their turn. */
Ty *ty_resolve(Ty *ty);

/* Likewise, and sees through abstract types: a TY_NAMED is a type parameter, or intrinsic. */
Ty *ty_concrete(Ty *ty);

/* Follows solved variables. Once checking is over, it never returns a TERM_VARIABLE. */
AstTerm *size_resolve(AstTerm *size);

/* Likewise, and without what does not change its value: attributes, assertions and ascriptions. */
AstTerm *size_core(AstTerm *size);

/* The asterisks of a checked parameter: the parts of the argument that the function consumes. */
const Ownership *pattern_ownership(const Pattern *pattern);

/* As a program would write it. */
const char *ty_text(Ty *ty);
