/* The syntax tree. The parser's trees are never changed: resolving a definition's names copies its
 * tree, and the later steps fill in the copy. Fields marked "resolved" exist only in such copies.
 * Parentheses leave no trace, and tuples are records with the labels "0", "1" and so on. */
#pragma once

#include "support/diagnostic.h"
#include "support/vec.h"

#include <stdint.h>

typedef struct AstTerm AstTerm;
typedef struct Pattern Pattern;
typedef struct TypeTerm TypeTerm;
typedef struct Definition Definition;
typedef struct Signature Signature;
typedef struct ModuleTerm ModuleTerm;

/* From types/ty.h. */
typedef struct Ty Ty;
typedef struct Symbol Symbol;
typedef struct TypeName TypeName;
typedef struct Scheme Scheme;
typedef struct Ownership Ownership;

typedef VEC(AstTerm *) AstTerms;
typedef VEC(Pattern *) Patterns;
typedef VEC(Definition *) Definitions;
typedef VEC(const TypeTerm *) TypeTerms;
typedef VEC(Ty *) Tys;
typedef VEC(Symbol *) Symbols;

/* A name, with the very place where it is written, if it is. */
typedef struct {
    const char *text;
    Location location;
} WrittenName;

/* ---- Primitive types and their literals ---- */

typedef enum {
    PRIMITIVE_BOOL,
    PRIMITIVE_I8,
    PRIMITIVE_I16,
    PRIMITIVE_I32,
    PRIMITIVE_I64,
    PRIMITIVE_U8,
    PRIMITIVE_U16,
    PRIMITIVE_U32,
    PRIMITIVE_U64,
    PRIMITIVE_F16,
    PRIMITIVE_F32,
    PRIMITIVE_F64,
    PRIMITIVE_COUNT,
} Primitive;

extern const char *const PRIMITIVE_NAMES[PRIMITIVE_COUNT];

/* Sets of primitive types, a bit for each. */
#define ONLY(primitive) (1U << (primitive))
enum {
    SIGNED_TYPES = 0xfU << PRIMITIVE_I8,
    UNSIGNED_TYPES = 0xfU << PRIMITIVE_U8,
    FLOAT_TYPES = 0x7U << PRIMITIVE_F16,
    INTEGER_TYPES = SIGNED_TYPES | UNSIGNED_TYPES,
    NUMERIC_TYPES = INTEGER_TYPES | FLOAT_TYPES,
    PRIMITIVE_TYPES = NUMERIC_TYPES | ONLY(PRIMITIVE_BOOL),
};

/* A number, a character or a truth value. */
typedef struct {
    unsigned types; /* that it may have */
    bool negative;
    bool fractional;    /* then it has no `magnitude` */
    bool huge;          /* `magnitude` holds only its low bits */
    uint64_t magnitude; /* without the sign, */
    double real;        /* as is this */
} AstNumeral;

/* Wraps to 64 bits. */
int64_t numeral_integer(AstNumeral numeral);

/* ---- Types as they are written ---- */

/* What a type may hide: nothing, sizes (`~`), or functions too (`^`). */
typedef enum { LIFT_NONE, LIFT_SIZES, LIFT_FUNCTIONS } Lift;

/* A size parameter `[n]` or a type parameter `'t`. */
typedef struct {
    const char *text;
    Location location;
    bool is_size;
    Lift lift;
    Symbol *size;   /* resolved: this, */
    TypeName *type; /* or this */
    AstTerm *value; /* resolved: for the size of a `let [n]`, the size that it names */
} AstParameter;

typedef VEC(AstParameter) AstParameters;

typedef enum {
    TYPE_TERM_NAME,     /* `path`, applied to the parts */
    TYPE_TERM_SIZE,     /* [size], as an argument */
    TYPE_TERM_ARRAY,    /* [size]element */
    TYPE_TERM_RECORD,   /* one part for each label */
    TYPE_TERM_SUM,      /* one payload for each label */
    TYPE_TERM_PAYLOAD,  /* what a constructor carries */
    TYPE_TERM_FUNCTION, /* parameter -> result; a binder names the parameter */
    TYPE_TERM_UNIQUE,   /* *type */
    TYPE_TERM_EXISTS,   /* ?[binders].type */
} TypeTermKind;

struct TypeTerm {
    TypeTermKind kind;
    Location location;
    TypeTerms parts;
    Strings path, labels;
    const AstTerm *size; /* null if anonymous */
    AstParameters binders;
};

typedef struct {
    const TypeTerm *syntax;
    /* Resolved: */
    Ty *ty; /* the checker's own: the term or pattern that it annotates has the final type */
    const Ownership *unique; /* where its asterisks are */
    AstTerms sizes;          /* the expressions in it, which each step checks */
} Annotation;

/* ---- Patterns ---- */

typedef enum {
    PATTERN_WILDCARD,
    PATTERN_NAME,
    PATTERN_LITERAL,
    PATTERN_RECORD,    /* one part for each label */
    PATTERN_CONSTRUCT, /* the constructor `text`, and its payload */
    PATTERN_ASCRIBE,   /* part : annotation */
} PatternKind;

struct Pattern {
    PatternKind kind;
    Location location;
    Patterns parts;
    const char *text;
    union {
        Symbol *symbol; /* resolved */
        AstTerm *literal;
        Strings labels;
        Annotation *annotation;
    };
    Ty *ty;
};

/* The resolved names that a pattern binds. */
Symbols pattern_symbols(const Pattern *pattern);

/* The name that it gives the whole value, or null. */
Symbol *pattern_name(const Pattern *pattern);

/* ---- Expressions ---- */

/* Each is followed by its parts, and then by the member of the union that it uses. */
typedef enum {
    TERM_OMITTED,      /* an optional part that is absent; also the root of an update's path */
    TERM_LITERAL,      /* numeral */
    TERM_STRING,       /* bytes */
    TERM_NAME,         /* name */
    TERM_HOLE,         /* ??? */
    TERM_RECORD,       /* fields...; labels, as they were written */
    TERM_ARRAY,        /* rows... */
    TERM_CONSTRUCT,    /* payload...; text */
    TERM_PROJECT,      /* record; text */
    TERM_INDEX,        /* array, subscripts... */
    TERM_SLICE,        /* start, end, stride: a subscript, without a type */
    TERM_UPDATE,       /* target, path of projections and indexing, value */
    TERM_RANGE,        /* first, second, end; range */
    TERM_NEGATE,       /* operand */
    TERM_NOT,          /* operand */
    TERM_APPLY,        /* function, arguments...; infix, or left_section for (x +) */
    TERM_SECTION,      /* operator, right operand: (+ x) */
    TERM_ASCRIBE,      /* value; annotation */
    TERM_COERCE,       /* value; annotation. The term's type has the sizes to check for */
    TERM_ASSERT,       /* condition, value; text, which quotes the condition */
    TERM_ATTRIBUTE,    /* value; text */
    TERM_OPEN,         /* module, value. Resolving removes it */
    TERM_IF,           /* condition, consequent, alternative */
    TERM_MATCH,        /* value, arms...; cases */
    TERM_LET,          /* value, body; let */
    TERM_LET_FUNCTION, /* body; function */
    TERM_LAMBDA,       /* function */
    TERM_LOOP,         /* initial value, bound or array or condition, body; loop */
    TERM_VARIABLE,     /* variable: a size that is still to be inferred, found only in types */
} AstTermKind;

typedef enum { RANGE_THROUGH, RANGE_UP_TO, RANGE_DOWN_TO } RangeKind;
typedef enum { LOOP_COUNT, LOOP_EACH, LOOP_WHILE } LoopKind;

typedef struct {
    const char *text;
    Strings qualifiers;
    /* Resolved: */
    Symbol *symbol;
    Tys arguments; /* the checker's own: for the symbol's type parameters, without sizes */
} Reference;

struct AstTerm {
    AstTermKind kind;
    Location location;
    AstTerms parts;
    union {
        AstNumeral numeral;
        Text bytes;
        Reference name;
        const char *text;
        Strings labels;
        RangeKind range;
        struct {
            bool infix, left_section;
        };
        Annotation *annotation;
        Patterns cases;
        Definition *function;
        struct {
            AstParameters sizes;
            Pattern *pattern;
        } let;
        struct {
            LoopKind kind;
            Pattern *state, *element; /* a `while` has no element */
            Symbols sizes; /* resolved: those in the state's type that vary between iterations */
        } loop;
        struct {
            AstTerm *link;
            int level;
            bool of_parameter;
        } variable;
    };
    /* Resolved: */
    Ty *ty;
    Symbols unknowns;              /* the sizes that become known once it has been evaluated */
    Symbol *as_size;               /* if types mention its value, what that is remembered under */
    const struct Lexical *lexical; /* the names that are in scope at it */
};

AstTerm *term_new(AstTermKind kind, Location location, AstTerms parts);

/* The parts in the order in which they are evaluated: a function after its arguments, which go
 * from right to left unless it is an infix operator; the target of an in-place update last. */
AstTerms term_evaluation_order(const AstTerm *term);
int term_evaluation_position(const AstTerm *term, int step);

/* Whether it is a form that binds names, and whether it is or holds one. */
bool term_is_binder(const AstTerm *term);
bool term_binds_names(const AstTerm *term);

/* Whether the update's path has an index, so that it consumes part of its target. */
bool update_is_in_place(const AstTerm *update);

/* The projections and indexings of an update's path, from its root on. */
AstTerms path_steps(AstTerm *path);
AstTerm *path_root(AstTerm *path);

/* A function, a constant or a lambda. */
struct Definition {
    const char *name; /* null for a lambda */
    Location location;
    AstParameters parameters; /* once resolved, with the inferred ones too */
    Patterns patterns;
    Annotation *result; /* may be null */
    AstTerm *body;
    Strings attributes;
    const char *doc; /* its doc comment, or null */
    bool entry;
    /* Resolved: */
    Symbol *symbol;
    Ty *ty;                 /* an arrow for each pattern, and then `result_ty` */
    Ty *result_ty;          /* a TY_EXISTS if some of its sizes come from the body */
    const Ownership *fresh; /* the parts of the result that alias nothing, declared or inferred */
    bool recursive;
    Location own_name; /* where it first uses itself */
};

/* ---- Modules ---- */

typedef enum {
    DECLARE_VALUE,     /* `definition`; in a module type, `parameters` and `type` */
    DECLARE_TYPE,      /* `lift`, `parameters`, and `type` unless it is abstract */
    DECLARE_MODULE,    /* `module`; in a module type, `signature` */
    DECLARE_SIGNATURE, /* `signature` */
    DECLARE_OPEN,      /* `module`; in a module type, includes `signature` */
} DeclarationKind;

/* A member of a module or of a module type. */
typedef struct {
    DeclarationKind kind;
    Location location;
    const char *name;
    bool local;
    Strings attributes;
    const char *doc; /* its doc comment, or null */
    Lift lift;
    AstParameters parameters;
    const TypeTerm *type;
    const Definition *definition;
    const ModuleTerm *module;
    const Signature *signature;
    Location extent; /* all of it, where `location` is its name */
    bool broken;     /* by a syntax error. It has its kind and name, and perhaps a heading */
} Declaration;

typedef VEC(const Declaration *) Declarations;

typedef enum {
    SIGNATURE_NAME,    /* path */
    SIGNATURE_MEMBERS, /* { members } */
    SIGNATURE_REFINE,  /* base with path = refinement */
    SIGNATURE_FUNCTOR, /* (parameter: base) -> result */
} SignatureKind;

struct Signature {
    SignatureKind kind;
    Location location;
    Strings path;
    Declarations members;
    const Declaration *refinement;
    WrittenName parameter; /* its text may be null */
    const Signature *base, *result;
};

typedef enum {
    MODULE_NAME,    /* path */
    MODULE_IMPORT,  /* import "text" */
    MODULE_MEMBERS, /* { members } */
    MODULE_APPLY,   /* body argument */
    MODULE_FUNCTOR, /* \(parameter: signature) -> body */
    MODULE_ASCRIBE, /* body : signature */
} ModuleTermKind;

struct ModuleTerm {
    ModuleTermKind kind;
    Location location;
    Strings path;
    const char *text;
    WrittenName parameter;
    Declarations members;
    const Signature *signature;
    const ModuleTerm *body, *argument;
};

/* ---- Helpers ---- */

Strings tuple_labels(int count);

/* As strings_find, and at once for the label of a tuple. */
int labels_find(Strings labels, const char *label);

bool location_in_prelude(Location location);

/* Where the value of a term is written, after any `let`s. */
Location value_location(const AstTerm *term);

/* What messages call a function that is being applied, and one that is being defined. */
const char *callee_text(const AstTerm *head);
const char *definition_text(const Definition *definition);

/* The first time that the text stands in this span. */
WrittenName name_within(Location span, const char *text);

/* The label of a TERM_PROJECT. */
WrittenName projected_name(const AstTerm *term);

/* That of the declaration or specification, at any depth, whose name is here; or null. */
const char *doc_comment_at(Declarations declarations, Location name);

/* The parsed file. Syntax errors are a user error. */
Declarations parse_file(const Source *source);

/* As much of it as can be made out. Adds the syntax errors to `errors`. */
Declarations parse_recovering(const Source *source, Diagnostics *errors);

/* A source that is one expression, as a constant of this name. */
const Declaration *parse_expression(const Source *source, const char *name);
