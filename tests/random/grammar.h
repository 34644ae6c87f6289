/* The programs that can be generated, as a table. To cover something new, add a row
 * beside those like it.
 *
 * A row gives a type, and Futhark text that has it. Capital letters stand for the same throughout
 * a row; what the wanted type leaves open is taken from a variable in scope, or at random.
 *
 *     T U    a type               S    a primitive type     I J  an integer type
 *     E D    an exact float type  F    a reordered one      A    an I or an F
 *     B      any numeric type     C    a constant size
 *     N M K  a size               P R  a size that is known not to be 0
 *     G H V W X Y Z   a new name  L O Q   a new name for the top level
 *
 *     {T}          an expression           {?T}     a variable        {+T}   a parameter of `main`
 *     {X=T}        binds X to one          {X:T}    a pattern that binds X
 *     {X:T in N}   likewise, N times over  {X<N}    a counter that runs up to N
 *     {V<=N*M}     binds a size            {^T}     a top-level constant
 *     ;            ends the scope of all that the row has bound
 *     `...`        a declaration for the top level, which sees only what it binds itself
 *     $a,b,c$      one of these
 *     <% %>        Futhark's own braces
 *
 * Besides Futhark's own types there are:
 *
 *     index N    an i64 from 0 up to N     places N   N distinct i64s
 *     monoid T   an associative operator with its neutral element;   comm T   a commutative one
 *     digest T   a function from T to i64, by which any variable can bear on any result
 *     unary B    a function of one B;   binary B   of two
 *     counted T  an operator on (i64,T) that fails if both counts are 0, with its neutral element
 *     part (M,[N]S)   a function from [N]S to a fresh [M]S, where M <= N
 *     own T      a T that may be consumed, and that tends not to be known for a copy of another
 *     cut N      an i64 from 0 to N inclusive
 *     zero       an i64 that is 0, though no compiler can tell
 *     endless    an i64 that would take weeks to compute
 *     vital T    a T that uses the value of an assertion, which must therefore be kept
 *
 * No program has more than one right result, or can fail but by taking a risk. So floats are of two
 * kinds, which the grammar keeps apart as types:
 *
 *   - f16, f32 and f64 are exact. They take any value and any operation, and must agree bit for
 * bit. They are folded only where the order cannot matter, and a NaN's bits are never read.
 *   - r32 and r64, which are printed as f32 and f64, may come from folds that round, and need only
 *     be close. They are never negative, compared or converted, so that rounding stays a small
 *     relative error.
 */
#pragma once

#include "support/vec.h"

typedef struct {
    int weight;
    const char *type, *text;
} Production;

typedef VEC(const Production) Productions;

/* An atom's expressions have smaller types than it has, so atoms alone come to an end. For each
 * type, the simplest comes first, and one always applies. */
extern const Productions ATOMS, COMPOUNDS;

/* Compounds for which another implementation is no judge: exact floats, shifts of any length, and
 * the newest parts of the language. */
extern const Productions SPECIALITIES;

/* Like compounds, but they may fail. */
extern const Productions RISKS;

/* More work on floats, for programs that are differentiated. Derivatives are among it. */
extern const Productions CURVES;

/* For programs that are scheduled: compounds on which steps apply, and atoms that read by counters.
 */
extern const Productions NESTS, LOADS;

/* Compounds that a policy would tile. */
extern const Productions TILED;

/* In the message of a vital assertion, and of no other. */
#define VITAL "vital"

/* Declarations that the rows rely on, and that the check of a derivative does. */
extern const char PREAMBLE[], SMOOTH_PREAMBLE[];
