/* Inlining. Every call is replaced by its callee's body:
 *
 *     function f(x) { yield (x * x) }
 *     let y = call f(a)  =>  let y = a * a
 *
 * The exceptions are callees that are recursive, `#[noinline]`, or so large and so often called
 * that copies would swamp the program. The last must do only scalar work: parallelism and
 * allocation have to be visible to later passes.
 *
 * Calls are expanded from the entry points down, so the work is linear in the result. The message
 * of an assertion gains a line for each call that it is expanded through. */
#include "ir/copy.h"
#include "ir/query.h"
#include "passes/pass.h"

/* How many statements the copies of one function may add. A small function is always inlined. */
enum { GROWTH_BUDGET = 4000, SMALL_SIZE = 64 };

/* Calls that double at each level make a function that no later pass could get through. */
enum { MOST_SIZE = 1000000 };

/* How many of the innermost calls a message names. */
enum { MOST_SITES = 16 };

typedef struct {
    const Function *function;
    int calls;
    bool measured, recursive, kept;
    int64_t size;      /* in statements, with its own calls inlined */
    bool makes_arrays; /* likewise */
    bool needed;       /* by the result */
    const Function *copy;
} Callee;

typedef struct {
    Copier copier;
    StringMap callees;
    VEC(Callee *) needed;
    unsigned attributes; /* of the calls being expanded, */
    Message sites;       /* and where they are, outermost first */
} Inliner;

static Callee *callee_of(const Inliner *inliner, const Stm *stm)
{
    return stm->exp.kind == EXP_CALL ? string_map_get(&inliner->callees, stm->exp.call.function)
                                     : NULL;
}

static bool is_expanded(const Callee *callee, const Stm *call)
{
    if (callee->recursive || call->attributes & ATTRIBUTE_NOINLINE)
        return false;
    return !callee->kept || call->attributes & ATTRIBUTE_INLINE;
}

/* ---- Deciding ---- */

static bool count_call(const Stm *stm, void *inliner)
{
    Callee *callee = callee_of(inliner, stm);
    if (callee)
        callee->calls++;
    return false;
}

/* Callees come first but for recursion, so every cycle has a call to one not yet measured. */
static void measure(const Inliner *inliner, Callee *caller, const Body *body)
{
    EACH (stm, body->stms) {
        Callee *callee = callee_of(inliner, stm);
        if (callee && !callee->measured)
            callee->recursive = true;
        bool expanded = callee && is_expanded(callee, stm);
        caller->size += expanded ? callee->size : 1;
        caller->makes_arrays |= stm->exp.kind == EXP_OP || exp_has(&stm->exp, NATURE_FRESH) ||
                                (callee && callee->makes_arrays);
        EACH (inner, exp_bodies(&stm->exp))
            measure(inliner, caller, inner);
    }
}

static bool is_better_kept(const Callee *callee)
{
    unsigned attributes = callee->function->attributes;
    if (attributes & (ATTRIBUTE_INLINE | ATTRIBUTE_NOINLINE))
        return attributes & ATTRIBUTE_NOINLINE;
    return !callee->makes_arrays && callee->size > SMALL_SIZE &&
           callee->size * (callee->calls - 1) > GROWTH_BUDGET;
}

static void decide(Inliner *inliner, const Program *program)
{
    EACH (function, program->functions)
        string_map_put(&inliner->callees, function->name, NEW(Callee, function));
    body_contains(program->constants, count_call, inliner);
    EACH (function, program->functions)
        body_contains(function->body, count_call, inliner);
    EACH (function, program->functions) {
        Callee *callee = string_map_get(&inliner->callees, function->name);
        measure(inliner, callee, function->body);
        if (callee->size > MOST_SIZE)
            user_error(function->location,
                       "with its calls expanded, this function has more than %d operations; mark "
                       "one that it calls #[noinline]",
                       MOST_SIZE);
        callee->measured = true;
        callee->kept = is_better_kept(callee);
    }
}

/* ---- Expanding ---- */

static void need(Inliner *inliner, Callee *callee)
{
    if (!callee->needed)
        PUSH(inliner->needed, callee);
    callee->needed = true;
}

/* The call's certificates pass to every statement that comes of it, and to its results. */
static Operands certify(Builder *b, int first, Operands certificates, Operands results)
{
    if (certificates.count == 0)
        return results;
    EACH (stm, DROP(b->stms, first))
        ((Stm *)stm)->certificates = CONCAT(stm->certificates, certificates);
    Operands certified = {0};
    EACH (result, results)
        APPEND(certified, emit_certified(b, certificates, (Exp){EXP_USE, .use = {result}}));
    return certified;
}

static void expand(Inliner *inliner, const Stm *stm, const Function *function)
{
    Copier *c = &inliner->copier;
    Builder *b = c->builder;
    unsigned outer = inliner->attributes;
    int first = b->stms.count;
    Operands certificates = copy_operands(c, stm->certificates);
    inliner->attributes |= stm->attributes & ~ATTRIBUTE_INLINE;
    copier_map_all(c, function->params, copy_operands(c, stm->exp.call.arguments));
    int depth = inliner->sites.count;
    if (stm->location.source)
        PUSH(inliner->sites, {format("\n  at %s", location_text(stm->location))});
    Operands results = certify(b, first, certificates, copy_inline(c, function->body));
    inliner->attributes = outer;
    TRUNCATE(inliner->sites, depth);

    EACH_INDEX (i, stm->pattern) {
        const Var *var = stm->pattern.at[i];
        Operand result = emit_coerce(b, results.at[i], copy_operands(c, var->type.shape));
        operand_suggest_name(result, var->name);
        copier_map(c, var, result);
    }
}

static void inline_stm(Copier *c, const Stm *stm)
{
    Inliner *inliner = (Inliner *)c;
    Callee *callee = callee_of(inliner, stm);
    if (callee && is_expanded(callee, stm))
        return expand(inliner, stm, callee->function);
    if (callee)
        need(inliner, callee);

    Stm attributed = *stm;
    if (stm->exp.kind == EXP_ASSERT)
        for (int i = 1; i <= inliner->sites.count && i <= MOST_SITES; i++)
            PUSH(attributed.exp.assertion.message, inliner->sites.at[inliner->sites.count - i]);
    unsigned inherited = inliner->attributes;
    attributed.attributes |= inherited;
    enum { OF_ARITHMETIC = ATTRIBUTE_FAST_MATH | ATTRIBUTES_OF_NANS };
    inliner->attributes = inherited & (stm->exp.kind == EXP_OP ? OF_ARITHMETIC : ~ATTRIBUTE_UNROLL);
    copy_stm(c, &attributed);
    inliner->attributes = inherited;
}

static const Program *inline_program(const Program *program)
{
    Builder builder = {.lore = lore_without_derived(program->lore)};
    Inliner inliner = {0};
    copier_init(&inliner.copier, &builder);
    inliner.copier.statement = inline_stm;
    decide(&inliner, program);

    Program *result = NEW(Program, builder.lore, copy_body(&inliner.copier, program->constants));
    EACH (function, program->functions)
        if (function->entry)
            need(&inliner, string_map_get(&inliner.callees, function->name));
    for (int next = 0; next < inliner.needed.count; next++) {
        Callee *callee = inliner.needed.at[next];
        callee->copy = copy_function(&inliner.copier, callee->function);
    }
    EACH (function, program->functions) {
        const Callee *callee = string_map_get(&inliner.callees, function->name);
        if (callee->needed)
            PUSH(result->functions, callee->copy);
    }
    return result;
}

const Pass pass_inline = {"inline", "soacs", NULL, inline_program};
