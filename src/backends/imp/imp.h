/* Imp: the small imperative IR from which all generated code is printed. Terms are pure trees,
 * but for calls. Tokens are erased here: declaring, assigning, loading or storing a term of type
 * unit emits nothing.
 *
 * From the bottom up, the folder is intrinsic.h, this, check.h, call_out.h, census.h, outline.h,
 * lanes.h and lower.h. */
#pragma once

#include "backends/imp/intrinsic.h"
#include "ir/ir.h"
#include "ir/target.h"

/* ---- Terms ---- */

typedef enum {
    IMP_NUMBER,  /* of type `prim` */
    IMP_VECTOR,  /* one register of `lanes` such numbers; on the host only */
    IMP_ADDRESS, /* of bytes in `space` */
    IMP_BLOCK,   /* a KzBlock on the host; in a kernel, its address */
    IMP_WORD,    /* no value, but text for the C compiler: an enumerator, a string, a type */
} ImpKind;

typedef struct {
    ImpKind kind;
    Prim prim;
    Space space;
    bool is_index;    /* a loop's counter, which a kernel may keep in 32 bits */
    bool is_volatile; /* an address through which threads signal to each other */
    bool is_mask;     /* a vector of integers that are 0 or all ones */
    bool is_half;     /* a vector of f32s that stand for f16s */
    short lanes;
} ImpType;

typedef enum {
    TERM_VARIABLE,
    TERM_CONSTANT,
    TERM_SYMBOL,    /* `text`: a word, or on the host a field of one of the runtime's structs, in
                       which an argument may stand for `%` */
    TERM_APPLY,     /* `op` */
    TERM_CONVERT,   /* `how` */
    TERM_INFIX,     /* C's own operator `text`, on sizes and positions, or on vectors */
    TERM_INTRINSIC, /* `intrinsic`, at the type `generic`; in C it is `text` */
    TERM_CALL,      /* of `callee` */
    TERM_ELEMENT,   /* an address, and a position among elements of this type */
    TERM_REFERENCE, /* to a variable or element */
    TERM_LIST,      /* an array of the C type `text`; on the host only */
    TERM_ROUTINE,   /* the name of `callee`, a task */
    TERM_LINK,      /* `constant`, as a link */
    TERM_LINKS,     /* the address of the links for `callee`, a task */
} TermKind;

typedef const struct Term *Term;
typedef VEC(Term) Terms;

struct Term {
    TermKind kind;
    ImpType type;
    const char *text; /* of a variable, a hint for its name */
    Terms arguments;
    union {
        struct {
            int id;
            bool is_output; /* a parameter that points to the caller's variable */
            Term summand;   /* its value, if that is a `summand`; otherwise null */
        };
        Scalar constant;
        ScalarOp op;
        Conversion how;
        struct {
            Intrinsic intrinsic;
            ImpType generic;
        };
        const struct Routine *callee;
    };
};

ImpType imp_number(Prim prim);
ImpType imp_address(Space space);
extern const ImpType IMP_SIZE, IMP_TRUTH, IMP_STATUS, IMP_HANDLE;

/* Its name in runtime/vector.h. */
const char *vector_type_name(ImpType type);

/* The type in which arrays hold a number: an f16 is its bits, and a bool is a byte. */
Prim prim_stored(Prim prim);

/* The integer type that is as wide. */
Prim prim_of_bits(Prim prim);

Term term_variable(const char *hint, ImpType type);
Term term_output(const char *hint, ImpType type);
Term term_counter(const char *hint);
Term term_constant(Scalar constant);
Term term_size(int64_t value);
Term term_truth(bool value);
Term term_word(const char *text);
Term term_field(ImpType type, const char *text);
Term term_field_at(ImpType type, const char *text, Term index);
Term term_apply(ScalarOp op, Terms arguments);
Term term_convert(Conversion how, Prim to, Term value);
Term term_infix(ImpType type, Term a, const char *text, Term b);
Term term_element(Prim prim, Term address, Term position);
Term term_reference(Term place);
Term term_list(const char *c_type, Terms elements);

bool term_is(Term term, int64_t value);
bool term_is_erased(Term term);

/* Between a number and its stored form. */
Term term_to_stored(Term value);
Term term_from_stored(Prim prim, Term stored);

/* Between a number and an i64 whose low bits are those of its stored form. */
Term term_to_bits(Term value);
Term term_from_bits(Prim prim, Term bits);

/* Arithmetic on sizes and positions, which never overflow. Division takes no negative operand. In
 * a kernel it is done in the type kz_index: see runtime/device/common.h. */
Term term_add(Term a, Term b);
Term term_sub(Term a, Term b);
Term term_mul(Term a, Term b);
Term term_div(Term a, Term b);
Term term_mod(Term a, Term b);
Term term_div_up(Term a, Term b);
Term term_min(Term a, Term b);
Term term_max(Term a, Term b);
Term term_product(Terms factors);
Term term_less(Term a, Term b);

Term term_equal(Term a, Term b);
Term term_and(Term a, Term b);
Term term_not(Term condition);
Term term_select(Term condition, Term a, Term b);

/* ---- Intrinsics ---- */

/* What an intrinsic takes or gives. */
typedef enum {
    FORMAL_NONE,
    FORMAL_FIXED,   /* `type` */
    FORMAL_KIND,    /* anything of that type's kind */
    FORMAL_GENERIC, /* the type at which it is used */
    FORMAL_LANE,    /* one lane of that */
    FORMAL_SLOT,    /* a reference to what holds a block */
    FORMAL_PLACE,   /* an address in global or shared memory */
    FORMAL_ANY,
    FORMAL_MORE,       /* any number more like the one before */
    FORMAL_NOT_CALLED, /* it is a variable */
    /* These come first, and the builder makes their arguments: */
    FORMAL_CONTEXT,
    FORMAL_TYPE_NAME,
    FORMAL_SIGNED_NAME,
    FORMAL_BYTES,
    FORMAL_LANE_BYTES,
} FormalKind;

typedef struct {
    FormalKind kind;
    ImpType type;
} Formal;

typedef struct {
    const char *name;
    unsigned routines;        /* a bit for each RoutineKind in which it may be used */
    Capability needs;         /* or 0 */
    Formal result, params[9]; /* ended by FORMAL_NONE */
} IntrinsicInfo;

extern const IntrinsicInfo INTRINSIC_INFO[];

/* The arguments leave out the context, and those that only spell the generic type. */
Term term_intrinsic(Intrinsic intrinsic, ImpType generic, Terms arguments);
bool term_is_intrinsic(Term term, Intrinsic intrinsic);

/* Its name in runtime/elementary/, or null if the term is no call of such a function. */
const char *term_elementary_function(Term term);

#define INTRINSIC(NAME, ...) \
    term_intrinsic(INTRINSIC_##NAME, (ImpType){0}, LIST(Terms, __VA_ARGS__))
#define INTRINSIC_AT(NAME, generic, ...) \
    term_intrinsic(INTRINSIC_##NAME, generic, LIST(Terms, __VA_ARGS__))

/* ---- Statements ---- */

typedef enum {
    STM_DECLARE, /* `target`, with `value` */
    STM_ARRAY,   /* `target` addresses `limit` elements of `prim`; they are `values`, if any */
    STM_ASSIGN,
    STM_DO,
    STM_IF,  /* `value`: `body`, else `otherwise` */
    STM_FOR, /* `target` from `value` while below `limit`, by `stride` */
    STM_FOREVER,
    STM_BREAK,
    STM_GUARD, /* a body that can be left */
    STM_LEAVE, /* `guard` */
    STM_RETURN,
} ImpStmKind;

typedef enum {
    HINT_NONE,
    HINT_INDEPENDENT,     /* no iteration touches what another writes */
    HINT_UNROLLED,        /* the bounds are constants */
    HINT_UNROLLED_ON_GPU, /* likewise, but on a CPU it is long */
    HINT_SHORT_ON_GPU,    /* so not worth unrolling there */
} LoopHint;

typedef struct ImpStm ImpStm;
typedef VEC(ImpStm *) ImpStms;

struct ImpStm {
    ImpStmKind kind;
    Term target, value, limit, stride;
    ImpStms body, otherwise;
    Prim prim;
    int label; /* of a guard, while it is printed */
    Terms values;
    ImpStm *guard;
    bool left;      /* of a guard: something leaves it */
    LoopHint hint;  /* of a `for` */
    ImpStms *outer; /* while it is open: the list that it is in */
    Location location;
};

/* Appends to a list of statements. */
typedef struct {
    ImpStms *into;
} Imp;

ImpStm *imp_emit(Imp *imp, ImpStm stm);

/* A new variable with this value. */
Term imp_let(Imp *imp, const char *hint, Term value);

/* Likewise, but a variable or constant is given back as it is. */
Term imp_name(Imp *imp, const char *hint, Term value);

/* A new variable that holds zero. */
Term imp_zeroed(Imp *imp, const char *hint, ImpType type);

/* `count` is a constant expression. */
Term imp_array(Imp *imp, const char *hint, Prim prim, Term count, Terms values);
void imp_assign(Imp *imp, Term target, Term value);
void imp_do(Imp *imp, Term call);
void imp_break_if(Imp *imp, Term condition);
void imp_leave(Imp *imp, ImpStm *guard);

/* Emits a statement and enters its body. To close it also closes whatever is open inside it, and
 * gives null. The macros below pair the two. */
ImpStm *imp_open(Imp *imp, ImpStm stm);
ImpStm *imp_open_else(Imp *imp);
ImpStm *imp_close(Imp *imp, ImpStm *stm);

#define IMP_WITHIN(imp, stm, ...) \
    for (ImpStm *stm = imp_open(imp, (ImpStm){__VA_ARGS__}); (stm); (stm) = imp_close(imp, stm))
#define IMP_IF(imp, condition) IMP_WITHIN (imp, if_, STM_IF, .value = (condition))
#define IMP_ELSE(imp) for (ImpStm *else_ = imp_open_else(imp); else_; else_ = imp_close(imp, else_))
#define IMP_FOR(imp, counter, first, end, by) \
    IMP_WITHIN (imp, for_, STM_FOR, counter, first, end, by)
#define IMP_UNROLLED(imp, counter, count)                                                  \
    IMP_WITHIN (imp, for_, STM_FOR, counter, term_size(0), term_size(count), term_size(1), \
                .hint = HINT_UNROLLED)
#define IMP_ROLLED(imp, counter, first, end, by) \
    IMP_WITHIN (imp, for_, STM_FOR, counter, first, end, by, .hint = HINT_SHORT_ON_GPU)
#define IMP_FOREVER(imp) IMP_WITHIN (imp, forever_, STM_FOREVER)

/* ---- Routines ---- */

typedef enum {
    ROUTINE_FUNCTION, /* gives a status, and its results through outputs */
    ROUTINE_ENTRY,    /* a KzEntryFunction */
    ROUTINE_TASK,     /* a KzTask */
    ROUTINE_PIECE,    /* like a function, but cut out of another routine */
    ROUTINE_KERNEL,
    ROUTINE_DEVICE_FUNCTION, /* like a function, but threads call it */
} RoutineKind;

/* The runtime's own parameters, such as the context, come before `params`. */
typedef struct Routine {
    RoutineKind kind;
    const char *name;
    Terms params;
    ImpStms body;
    Term status;            /* the variable that it returns */
    bool has_launch_bounds; /* of a kernel that would take too many registers */
    bool exclusive; /* what is written through one block is reached through no other pointer */
    bool is_cold;   /* not worth optimising, nor are the runtime's inline functions in its unit */
    bool is_driver; /* too long to optimise under any flags, though it may run often */
    Ints links;     /* once it has been printed */
    InstructionSet instruction_set;
} Routine;

typedef VEC(Routine *) Routines;

bool routine_is_on_device(const Routine *routine);

/* Gives a status. There is an argument for each of `params`: for an output, a reference. */
Term term_call(const Routine *callee, Terms arguments);

/* A link is a number that the rest of the program decides: that of a failure, a tuning parameter, a
 * constant, a probe or a kernel. Host code reads it from a table, so that its text does not depend
 * on it. A function or entry point has a table of its own, and gives a part of that to each of its
 * tasks and pieces. */
Term term_link(int number);
bool routine_is_given_links(const Routine *routine);

/* What a fork needs of a task: its name, and the links that are its first capture. */
Term term_routine(const Routine *task);
Term term_links(const Routine *task);

/* Calls `action` on every term, subterms included, in order of appearance. */
void imp_each_term(ImpStms stms, void (*action)(Term term, bool declared, void *context),
                   void *context);

/* Replaces every term by what `rewrite` gives for it, subterms first. */
void imp_rewrite_terms(ImpStms stms, Term (*rewrite)(Term term, void *context), void *context);

/* The variables that are used and not declared, in order of appearance. */
Terms imp_free_variables(ImpStms stms);
