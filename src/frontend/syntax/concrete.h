/* The concrete syntax tree, for tools that show or rewrite a program's text. It has every token,
 * parentheses included, and the comments. The parser builds it on request, beside the abstract
 * tree, by marking each phrase as it finishes it. */
#pragma once

#include "frontend/syntax/comments.h"

/* Each is followed by its parts. A `binder` is a token or a NAME. */
typedef enum {
    SYNTAX_TOKEN,

    /* In several places */
    SYNTAX_NAME,       /* tokens: a path, `(+)`, or a name in backticks */
    SYNTAX_ATOM,       /* a name, a literal or the like, as a term or a pattern */
    SYNTAX_ATTRIBUTE,  /* "#[" tokens "]" */
    SYNTAX_PARAMETER,  /* "[" token "]" | "'" ["^" | "~"] token */
    SYNTAX_PARAMETERS, /* PARAMETER+ */
    SYNTAX_PATTERNS,   /* pattern+, the parameters of a function */
    SYNTAX_ANNOTATION, /* ":" (type | signature) */
    SYNTAX_TUPLE,      /* "(" (term | type),* ")" */
    SYNTAX_RECORD,     /* "{" (FIELD | FIELD_TYPE | FIELD_PATTERN),* "}" */

    /* Types */
    SYNTAX_TYPE_NAME,        /* NAME (SIZE | type)* */
    SYNTAX_TYPE_PARENTHESES, /* "(" type ")" */
    SYNTAX_SIZE,             /* "[" [term] "]" */
    SYNTAX_PREFIXED_TYPE,    /* ("*" | SIZE) type */
    SYNTAX_EXISTENTIAL,      /* "?" PARAMETERS "." type */
    SYNTAX_FIELD_TYPE,       /* token ":" type */
    SYNTAX_SUM,              /* VARIANT ("|" VARIANT)* */
    SYNTAX_VARIANT,          /* token type* */
    SYNTAX_ARROW,            /* (NAMED_DOMAIN | type) "->" type */
    SYNTAX_NAMED_DOMAIN,     /* "(" token ":" (type | signature) ")" */

    /* Patterns */
    SYNTAX_PATTERN_PARENTHESES, /* "(" pattern ")" */
    SYNTAX_TUPLE_PATTERN,       /* "(" pattern,* ")" */
    SYNTAX_FIELD_PATTERN,       /* token ["=" pattern] | ASCRIBED_PATTERN */
    SYNTAX_CONSTRUCTOR_PATTERN, /* ATOM pattern* */
    SYNTAX_ASCRIBED_PATTERN,    /* pattern ANNOTATION */
    SYNTAX_ATTRIBUTED_PATTERN,  /* ATTRIBUTE+ pattern */

    /* Terms */
    SYNTAX_PARENTHESES,      /* "(" (term | signature) ")" */
    SYNTAX_ARRAY,            /* "[" term,* "]" */
    SYNTAX_FIELD,            /* token ["=" term] */
    SYNTAX_SUFFIXED,         /* base (SUBSCRIPTS | "." token | "." PARENTHESES)+ */
    SYNTAX_SUBSCRIPTS,       /* "[" (term | SLICE),+ "]" */
    SYNTAX_SLICE,            /* [term] ":" [term] [":" [term]] */
    SYNTAX_SECTION,          /* "(" [term] binder [term] ")" | "(" "." path ")" */
    SYNTAX_APPLICATION,      /* term term+ */
    SYNTAX_NEGATION,         /* ("-" | "!") term */
    SYNTAX_INFIX,            /* term binder term */
    SYNTAX_RANGE,            /* term [".." term] token term */
    SYNTAX_ASCRIPTION,       /* term (":" | ":>") type */
    SYNTAX_UPDATE,           /* term WITH+ */
    SYNTAX_WITH,             /* "with" path "=" term | "with" NAME [PARAMETERS] "=" type */
    SYNTAX_ATTRIBUTED,       /* ATTRIBUTE term */
    SYNTAX_ASSERT,           /* "assert" term term */
    SYNTAX_IF,               /* "if" term "then" term "else" term */
    SYNTAX_MATCH,            /* "match" term CASE+ */
    SYNTAX_CASE,             /* "case" pattern "->" term */
    SYNTAX_LAMBDA,           /* "\" PATTERNS [ANNOTATION] "->" term */
    SYNTAX_LET,              /* "let" binding ["in"] term */
    SYNTAX_BINDING,          /* [PARAMETERS] pattern "=" term */
    SYNTAX_UPDATE_BINDING,   /* SUFFIXED "=" term */
    SYNTAX_FUNCTION_BINDING, /* binder [PARAMETERS] [PATTERNS] [ANNOTATION] "=" term */
    SYNTAX_LOOP,             /* "loop" (BINDING | pattern) LOOP_FORM "do" term */
    SYNTAX_LOOP_FORM,        /* "for" pattern ("<" | "in") term | "while" term */

    /* Modules and signatures */
    SYNTAX_MEMBERS,            /* "{" MEMBER* "}" */
    SYNTAX_REFINEMENT,         /* signature WITH+ */
    SYNTAX_SIGNATURE_ARROW,    /* (NAMED_DOMAIN | signature) "->" signature */
    SYNTAX_IMPORT,             /* "import" token */
    SYNTAX_MODULE_PARENTHESES, /* "(" module ")" */
    SYNTAX_MODULE_APPLICATION, /* module module */
    SYNTAX_MODULE_ASCRIPTION,  /* module ":" signature */
    SYNTAX_MODULE_LAMBDA,      /* "\" NAMED_DOMAIN* [ANNOTATION] "->" module */

    /* Declarations */
    SYNTAX_FILE,             /* MEMBER*, and the TOKEN_END */
    SYNTAX_MEMBER,           /* (ATTRIBUTE | "local")* declaration */
    SYNTAX_DEFINITION,       /* keyword, and the parts of a FUNCTION_BINDING */
    SYNTAX_INFIX_DEFINITION, /* likewise, with a pattern after the keyword */
    SYNTAX_VALUE_SPEC,       /* "val" binder [PARAMETERS] ":" type */
    SYNTAX_TYPE_DECLARATION, /* "type" ["^" | "~"] token [PARAMETERS] ["=" type] */
    SYNTAX_MODULE,           /* "module" token NAMED_DOMAIN* [ANNOTATION] "=" module */
    SYNTAX_MODULE_SPEC,      /* "module" token ":" signature */
    SYNTAX_MODULE_TYPE,      /* "module" "type" token "=" signature */
    SYNTAX_OPEN,             /* "open" module | "include" signature | IMPORT */

    SYNTAX_KIND_COUNT,
} SyntaxKind;

typedef struct SyntaxNode SyntaxNode;
typedef VEC(SyntaxNode *) SyntaxNodes;

struct SyntaxNode {
    SyntaxKind kind;
    const Token *first, *last;
    SyntaxNodes parts;
};

/* Whether it is that one token. */
bool syntax_is(const SyntaxNode *syntax, const char *text);

/* The position of the first part of this kind, or -1. */
int syntax_find(const SyntaxNode *syntax, SyntaxKind kind);

typedef struct {
    SyntaxNode *root;
    LineComments comments;
} SyntaxTree;

/* A syntax error is a user error. */
SyntaxTree parse_concrete(const Source *source);
