/* Imp: the small imperative IR from which all generated code is printed. Terms are pure trees,
 * but for calls. Tokens are erased here: declaring, assigning, loading or storing a term of type
 * unit emits nothing. */
#pragma once

#include "ir/ir.h"

/* ---- Terms ---- */

typedef enum {
    IMP_NUMBER,  /* of type `prim` */
    IMP_VECTOR,  /* one register of `lanes` such numbers; on the host only */
    IMP_ADDRESS, /* of bytes in `space` */
    IMP_BLOCK,   /* a KzBlock on the host; in a kernel, its address */
} ImpKind;

typedef struct {
    ImpKind kind;
    Prim prim;
    Space space;
    bool is_index;    /* a loop's counter, which a kernel may keep in 32 bits */
    bool is_volatile; /* an address through which threads signal to each other */
    bool is_mask;     /* a vector of integers that are 0 or all ones */
    short lanes;
} ImpType;

typedef enum {
    TERM_VARIABLE,
    TERM_CONSTANT,
    TERM_SYMBOL,    /* `text`, which the runtime gives a meaning */
    TERM_APPLY,     /* `op` */
    TERM_CONVERT,   /* `how` */
    TERM_INFIX,     /* C's own operator `text`, on sizes and positions, or on vectors */
    TERM_CALL,      /* of `text` */
    TERM_ELEMENT,   /* an address, and a position among elements of this type */
    TERM_REFERENCE, /* to a variable or element */
    TERM_LIST,      /* an array of the C type `text`; on the host only */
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
    };
};

ImpType imp_number(Prim prim);
ImpType imp_address(Space space);
extern const ImpType IMP_SIZE, IMP_TRUTH, IMP_STATUS, IMP_HANDLE;

/* Its name in runtime/vector.h. */
const char *vector_type_name(ImpType type);

/* The type in which arrays hold a number: an f16 is its bits, and a bool is a byte. */
Prim prim_stored(Prim prim);

Term term_variable(const char *hint, ImpType type);
Term term_output(const char *hint, ImpType type);
Term term_counter(const char *hint);
Term term_constant(Scalar constant);
Term term_size(int64_t value);
Term term_truth(bool value);
Term term_symbol(ImpType type, const char *text);
Term term_apply(ScalarOp op, Terms arguments);
Term term_convert(Conversion how, Prim to, Term value);
Term term_call(ImpType type, const char *function, Terms arguments);
Term term_infix(ImpType type, Term a, const char *text, Term b);
Term term_element(Prim prim, Term address, Term position);
Term term_reference(Term place);
Term term_list(const char *c_type, Terms elements);

#define TERM_CALL_OF(type, function, ...) term_call(type, function, LIST(Terms, __VA_ARGS__))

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
#define IMP_FOREVER(imp) IMP_WITHIN (imp, forever_, STM_FOREVER)

/* ---- Routines ---- */

typedef enum {
    ROUTINE_FUNCTION, /* gives a status, and its results through outputs */
    ROUTINE_ENTRY,    /* a KzEntryFunction */
    ROUTINE_TASK,     /* a KzTask */
    ROUTINE_KERNEL,
} RoutineKind;

/* The runtime's own parameters, such as the context, come before `params`. */
typedef struct {
    RoutineKind kind;
    const char *name;
    Terms params;
    ImpStms body;
    bool has_launch_bounds; /* of a kernel that would take too many registers */
    bool exclusive; /* what is written through one block is reached through no other pointer */
} Routine;

typedef VEC(const Routine *) Routines;

/* Calls `action` on every term, subterms included, in order of appearance. */
void imp_each_term(ImpStms stms, void (*action)(Term term, bool declared, void *context),
                   void *context);

/* The variables that are used and not declared, in order of appearance. */
Terms imp_free_variables(ImpStms stms);
