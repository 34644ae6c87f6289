/* Lowering: one staged evaluation of a checked program, which emits the `soacs` lore as it goes.
 * This header is what its files share; docs/lowering.md has the rules and their reasons. */
#pragma once

#include "frontend/expression.h"
#include "frontend/lower/staged.h"
#include "frontend/types/checked.h"
#include "ir/query.h"

/* The program so far. */
typedef struct {
    LowerOptions options;
    const Lore *lore;
    Stms constants;
    VarSet constant_vars;
    Functions functions;
    IdMap globals;       /* the constants that have been lowered, by symbol */
    StringMap instances; /* by definition and size-erased types */
    StringMap names;     /* of the functions */
    StringMap builtins;
    const Checked *checked;
    int terms;    /* how many have been lowered */
    int invented; /* counts down: the ids of symbols that the checker did not make */
    /* For an expression at a prompt; otherwise null: */
    LoweredExpression *expression;
    const IdMap *known;
} Output;

/* The call sites of the functions that are being unfolded, innermost first. */
typedef struct Trace {
    Location site;
    const struct Trace *outer;
} Trace;

/* What the enclosing attributes ask of safety checks. The later overrides the earlier. */
typedef enum { CHECKS_MADE, CHECKS_REPORTED, CHECKS_DROPPED } Checks;

/* The state while one IR function, or one constant, is being emitted. */
typedef struct {
    Output *output;
    Builder *b; /* its location is the innermost that lies outside the prelude */
    Checks checks;
    const Trace *trace;
    const Symbol *constant; /* the one that is being lowered, if any */
    Functions *finished;    /* where specialised functions go */
    const TermSite *site,
        *caller; /* at a prompt: of the innermost term, and of the call that it is in */
} AstLowering;

AstLowering lowering_new(Output *output, Location location);

/* ---- terms.c ---- */

const Staged *lower_term(AstLowering *l, Frame *frame, AstTerm *term);

/* Likewise, under the definition's #[fast_math] and #[debug_nans] if it has those. */
const Staged *lower_definition_body(AstLowering *l, Frame *frame, const Definition *definition);

/* For terms of primitive type. */
Operand lower_scalar(AstLowering *l, Frame *frame, AstTerm *term);

/* Likewise, widening an integer to i64. */
Operand lower_integer(AstLowering *l, Frame *frame, AstTerm *term);

/* Binds the names of a pattern that the value matches, and the sizes in its type. */
void bind_pattern(const AstLowering *l, Frame *frame, const Pattern *pattern, const Staged *value);

/* What of a value belongs to one of the pattern's parts. */
const Staged *pattern_part(const Frame *frame, const Pattern *pattern, const Staged *value, int i);

/* Where a field or a constructor stands in its type. */
int label_position(const Frame *frame, Ty *ty, const char *label);

/* The tag of a sum's constructor. */
Operand sum_tag(int position, int constructors);

/* A name as the IR allows it. */
const char *plain_name(const char *name);

/* The IR's attribute for the source's, or zero. */
unsigned attribute_bit(const char *text);

/* ---- sizes.c ---- */

/* Sees through abstract types, type parameters and existentials. */
Typed typed_resolve(Typed type);
Typed typed_part(Typed resolved, int position);
Primitive typed_primitive(Typed type);
bool typed_holds_function(Typed type);

/* A function's result, whose sizes may mention these arguments. */
Typed typed_result(Typed function, Stageds arguments);

Prim primitive_prim(Primitive primitive);
bool primitive_is_unsigned(Primitive primitive);

typedef VEC(Size) Sizes;

/* What a type says of one leaf. */
typedef struct {
    Primitive primitive; /* PRIMITIVE_COUNT for unit */
    Sizes shape;
    bool is_payload; /* of some sum, so that it may be blank */
} Slot;

typedef struct {
    const Staged *model; /* its leaves mean nothing, and its functions are holes */
    VEC(Slot) slots;
} Layout;

Layout typed_layout(const AstLowering *l, Typed type);

/* Lets each size that an abstract type hides stand for the first extent of the value that has it.
 */
void layout_reveal_sizes(Layout layout, const Staged *value);

/* Whether every name in the size has a value yet. */
bool size_is_known(Size size);

/* The size's value if it takes no code to find, and otherwise unit. */
Operand size_at_hand(Size size);
Operand lower_size(AstLowering *l, Size size);

/* Some value of the type, with zero for any size that is not known. */
const Staged *lower_blank(AstLowering *l, Typed type);

/* Gives the sizes in `ty` that have no value the extents that `value` has in their places. */
void bind_shapes(const AstLowering *l, Frame *frame, Ty *ty, const Staged *value);

/* Likewise, for a value that is known to have the type, which also gives each SYMBOL_EXTENT. */
void bind_extents(const AstLowering *l, Frame *frame, Ty *ty, const Staged *value);

/* Gives the parameters that have no meaning yet what `instance` has where they stand in `ty`. The
 * outermost arrows of both have been applied to the arguments. */
void bind_parameters(AstLowering *l, Frame *frame, AstParameters parameters, Ty *ty, Typed instance,
                     Stageds arguments);

/* Gives the sizes their values, now that something of type `ty` has been evaluated. */
void bind_unknowns(AstLowering *l, Frame *frame, Symbols unknowns, Ty *ty, const Staged *value);

/* ---- checks.c ---- */

/* Each `$` stands for the next value. */
Message message_of(const char *template, Operands values);

/* Asserts, and gives the certificate; or nothing, if the condition plainly holds. */
Operands guard_always(AstLowering *l, Operand condition, Message message);

/* Likewise, but nothing under #[unsafe]. */
Operands guard(AstLowering *l, Operand condition, Message message);

/* The message calls the owners of the two shapes `subject` and `standard`. */
Operands guard_shape(AstLowering *l, Operands found, Operands wanted, const char *subject,
                     const char *standard);

Operands guard_size(AstLowering *l, Operand size);
Operand emit_in_bounds(Builder *builder, Operand index, Operand size);

/* A value that cannot be had without the certificates. */
const Staged *certify(AstLowering *l, Operands certificates, const Staged *value);

/* Checks the value's shapes against the sizes of the layout that are known, and gives it those
 * sizes. Adds the certificate to `certificates`. */
const Staged *lower_coercion(AstLowering *l, Layout layout, const Staged *value,
                             const char *subject, Operands *certificates);

const Staged *lower_assertion(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_hole(AstLowering *l, Typed type, Location location);

/* ---- blanks.c ---- */

/* The same value, with zeros in the arrays of every payload that its tags do not choose. */
const Staged *clear_blanks(Builder *builder, const Staged *value);

/* ---- control.c ---- */

const Staged *lower_if(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_match(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_loop(AstLowering *l, Frame *frame, AstTerm *term);

/* `left || right` if `decisive` is true, and otherwise `left && right`. */
const Staged *lower_short_circuit(AstLowering *l, Frame *frame, AstTerm *left, AstTerm *right,
                                  bool decisive);

/* ---- arrays.c ---- */

const Staged *lower_array(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_string(AstLowering *l, Text bytes);
const Staged *lower_range(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_index(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_update(AstLowering *l, Frame *frame, AstTerm *term);

/* ---- functions.c ---- */

const Staged *lower_name(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *lower_application(AstLowering *l, Frame *frame, AstTerm *term);
const Staged *apply_function(AstLowering *l, const Staged *function, Stageds arguments);

/* Runs a definition's body in place, given all its arguments. */
const Staged *unfold_closure(AstLowering *l, const Closure *closure);

/* ---- instances.c ---- */

/* Calls the IR function for a closure that has all its arguments, which `frame` binds. */
const Staged *call_instance(AstLowering *l, const Closure *closure, const Frame *frame);

/* Unique in the program. */
const char *function_name(Output *output, const char *name);

/* Ends the function that `l` was emitting, with a signature that fits these results. */
void function_finish(AstLowering *l, Function *function, Operands results);

/* ---- ownership.c ---- */

/* Makes the chosen values fit to be consumed: copies those that may share storage with a constant
 * or with any other of the values. */
Operands own_chosen(AstLowering *l, Operands values, Bools chosen);
const Staged *own_whole(AstLowering *l, const Staged *value);

/* Likewise for a function's result, and for what a loop consumes in any iteration. */
const Staged *own_result(AstLowering *l, const Staged *result, const Ownership *fresh);
void own_loop_state(AstLowering *l, Loop *loop);

/* Marks the results that share storage with nothing that the caller can reach. */
void infer_uniqueness(const Function *function);

/* ---- expressions.c. These do nothing unless an expression is being lowered for a prompt. ---- */

/* Goes into a term, and back to the site that this gives. */
const TermSite *site_enter(AstLowering *l, const Frame *frame, const AstTerm *term);
void site_return(AstLowering *l, const TermSite *site);

void lower_breakpoint(AstLowering *l);

/* The value of a constant that is known, or null. */
const Staged *lower_known(AstLowering *l, const Symbol *constant);
void note_constant(Output *output, const Symbol *constant, const Staged *value);

/* ---- Operators and intrinsics ---- */

/* The application of one to all its arguments. */
typedef struct {
    const struct Builtin *builtin;
    Stageds arguments;
    Typed type; /* of the function */
} BuiltinCall;

/* Tables of these end with a zeroed row. */
typedef struct Builtin {
    const char *name;
    int arity;
    const Staged *(*lower)(AstLowering *l, BuiltinCall use);
    int variant, unsigned_variant; /* for `lower` to read */
} Builtin;

extern const Builtin SCALAR_BUILTINS[], ARRAY_BUILTINS[], PARALLEL_BUILTINS[],
    DERIVATIVE_BUILTINS[];

/* ---- soacs.c ---- */

/* The shape of what a body gives, in terms of what was bound before its `first` variable. A size
 * that the body computes comes from the type instead, and is kept in `hoisted`. */
Operands lower_outer_shape(AstLowering *l, const Var *first, Operand value, Slot slot,
                           IdMap *hoisted);

/* Whether `test` holds of the two arrays' rows at every position. */
Operand emit_all_pairs(AstLowering *l, const Staged *a, const Staged *b,
                       Operand (*test)(AstLowering *, const Staged *, const Staged *));
