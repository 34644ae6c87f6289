#include "ir/query.h"

#include "ir/visit.h"

#include <string.h>

bool var_set_add(VarSet *set, Var *var)
{
    if (var_set_has(set, var))
        return false;
    id_map_put(&set->members, var->id, var);
    PUSH(set->vars, var);
    return true;
}

void var_set_add_all(VarSet *set, Vars vars)
{
    EACH (var, vars)
        var_set_add(set, var);
}

bool var_set_has(const VarSet *set, const Var *var)
{
    return var && id_map_get(&set->members, var->id);
}

bool var_set_has_any(const VarSet *set, Vars vars)
{
    EACH (var, vars)
        if (var_set_has(set, var))
            return true;
    return false;
}

/* ---- Free variables ---- */

typedef struct {
    Visitor visitor;
    IdMap seen;
    Vars free;
} Collector;

static void collect_use(Visitor *visitor, Operand *operand)
{
    Collector *collector = (Collector *)visitor;
    if (operand->var && !id_map_get(&collector->seen, operand->var->id)) {
        id_map_put(&collector->seen, operand->var->id, operand->var);
        PUSH(collector->free, operand->var);
    }
}

static void collect_binder(Visitor *visitor, Var **var, Point point)
{
    id_map_put(&((Collector *)visitor)->seen, (*var)->id, *var);
    visit_declaration(visitor, *var);
    visit_notes(visitor, &(*var)->notes, point);
}

static void collect_body(Visitor *visitor, const Body **body)
{
    visit_body_contents(visitor, *body);
}

static Collector collector_new(void)
{
    return (Collector){.visitor = {VISIT_READ, collect_use, collect_binder, collect_body, NULL}};
}

Vars stm_free_vars(const Stm *stm)
{
    Collector collector = collector_new();
    visit_stm(&collector.visitor, stm);
    return collector.free;
}

Vars lambda_free_vars(Lambda lambda)
{
    Collector collector = collector_new();
    visit_lambda(&collector.visitor, &lambda);
    return collector.free;
}

Vars body_free_vars(const Body *body)
{
    return lambda_free_vars((Lambda){.body = body});
}

Vars var_mentions(const Var *var)
{
    Collector collector = collector_new();
    collect_binder(&collector.visitor, (Var **)&var,
                   var->definition ? POINT_LET : POINT_LAMBDA_PARAM);
    return collector.free;
}

Vars program_used_constants(const Program *program)
{
    Collector collector = collector_new();
    EACH (function, program->functions)
        visit_function(&collector.visitor, (Function *)function);
    return collector.free;
}

/* ---- Nested statements ---- */

typedef struct {
    Visitor visitor;
    Bodies bodies;
} BodyLister;

static void list_body(Visitor *visitor, const Body **body)
{
    PUSH(((BodyLister *)visitor)->bodies, *body);
}

Bodies exp_bodies(const Exp *exp)
{
    BodyLister lister = {.visitor = {VISIT_READ, .body = list_body}};
    visit_exp(&lister.visitor, (Exp *)exp);
    return lister.bodies;
}

bool stm_contains(const Stm *stm, bool (*test)(const Stm *, void *), void *context)
{
    if (test(stm, context))
        return true;
    EACH (body, exp_bodies(&stm->exp))
        if (body_contains(body, test, context))
            return true;
    return false;
}

bool body_contains(const Body *body, bool (*test)(const Stm *, void *), void *context)
{
    EACH (stm, body->stms)
        if (stm_contains(stm, test, context))
            return true;
    return false;
}

bool program_contains(const Program *program, bool (*test)(const Stm *, void *), void *context)
{
    EACH (function, program->functions)
        if (body_contains(function->body, test, context))
            return true;
    return body_contains(program->constants, test, context);
}

bool stm_gives_token(const Stm *stm, void *unused)
{
    (void)unused;
    EACH (var, stm->pattern)
        if (var->type.prim == PRIM_UNIT)
            return true;
    return false;
}

bool stm_is_trace(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_TRACE;
}

bool exp_may_make_nan(const Exp *exp)
{
    if (exp->kind == EXP_CONVERT) {
        Prim from = operand_prim(exp->convert.value), to = exp->convert.to;
        return exp->convert.how != CONVERT_BITS && prim_is_float(to) &&
               (from > to || (to == PRIM_F16 && prim_is_integer(from) && from > PRIM_I8));
    }
    return exp->kind == EXP_APPLY && prim_is_float(operand_prim(LAST(exp->apply.arguments))) &&
           !scalar_op_has(exp->apply.op, TRAIT_TEST) && !scalar_op_has(exp->apply.op, TRAIT_TAME);
}

bool stm_is_watched(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->attributes & ATTRIBUTES_OF_NANS &&
           (stm->exp.kind == EXP_ASSERT || exp_may_make_nan(&stm->exp));
}

bool stm_is_fast_math(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->attributes & ATTRIBUTE_FAST_MATH;
}

int body_size(const Body *body)
{
    int size = body->stms.count;
    EACH (stm, body->stms)
        EACH (inner, exp_bodies(&stm->exp))
            size += body_size(inner);
    return size;
}

/* ---- Equality ---- */

/* Spells an expression as numbers, with bound variables numbered in order of appearance. */
typedef struct {
    Visitor visitor;
    VEC(int64_t) code;
    IdMap bound; /* to the position in `code` of the binder */
} Encoder;

static void encode(Visitor *visitor, int64_t number)
{
    PUSH(((Encoder *)visitor)->code, number);
}

static void encode_word(Visitor *visitor, const char *text)
{
    (void)visitor;
    (void)text;
}

static bool encode_option(Visitor *visitor, const char *text, bool present)
{
    (void)text;
    encode(visitor, present);
    return present;
}

static void encode_choice(Visitor *visitor, unsigned *choice, const char *const *names)
{
    (void)names;
    encode(visitor, *choice);
}

static void encode_number(Visitor *visitor, int *number)
{
    encode(visitor, *number);
}

static void encode_string(Visitor *visitor, const char **string)
{
    size_t length = strlen(*string);
    encode(visitor, (int64_t)length);
    for (size_t done = 0; done < length; done += sizeof(int64_t)) {
        int64_t word = 0;
        memcpy(&word, *string + done, length - done < sizeof word ? length - done : sizeof word);
        encode(visitor, word);
    }
}

static void encode_constant(Visitor *visitor, Scalar *constant)
{
    encode(visitor, constant->prim);
    encode(visitor, constant->integer);
}

static void encode_operand(Visitor *visitor, Operand *operand)
{
    if (!operand->var) {
        encode_constant(visitor, &operand->constant);
        return;
    }
    const int *position = id_map_get(&((Encoder *)visitor)->bound, operand->var->id);
    encode(visitor, position ? -1 : -2);
    encode(visitor, position ? *position : operand->var->id);
}

static void encode_binder(Visitor *visitor, Var **var, Point point)
{
    (void)point;
    Encoder *encoder = (Encoder *)visitor;
    id_map_put(&encoder->bound, (*var)->id, NEW(int, encoder->code.count));
    visit_declaration(visitor, *var);
}

static void encode_keyword(Visitor *visitor, const Exp *exp)
{
    const char *keyword = exp_keyword(exp);
    encode_string(visitor, &keyword);
}

static void encode_body(Visitor *visitor, const Body **body)
{
    encode(visitor, (*body)->stms.count);
    EACH (stm, (*body)->stms) {
        encode_keyword(visitor, &stm->exp);
        visit_stm(visitor, stm);
    }
    visit_operands(visitor, (Operands *)&(*body)->results);
}

static Encoder encoded(const Exp *exp)
{
    static const Spelling SPELLING = {encode_word,   encode_option, encode_choice,
                                      encode_number, encode_string, encode_constant};
    Encoder encoder = {
        .visitor = {VISIT_READ, encode_operand, encode_binder, encode_body, &SPELLING}};
    encode_keyword(&encoder.visitor, exp);
    visit_exp(&encoder.visitor, (Exp *)exp);
    return encoder;
}

bool exp_equal(const Exp *a, const Exp *b)
{
    Encoder first = encoded(a), second = encoded(b);
    return first.code.count == second.code.count &&
           memcmp(first.code.at, second.code.at, sizeof(int64_t) * (size_t)first.code.count) == 0;
}

uint64_t exp_hash(const Exp *exp)
{
    uint64_t hash = 0;
    EACH (number, encoded(exp).code)
        hash = hash_mix(hash + 1, (uint64_t)number);
    return hash;
}

/* ---- Bounds ---- */

static int64_t bound_within(Operand size, int depth)
{
    if (!size.var)
        return size.constant.integer > 0 ? size.constant.integer : 0;
    const Exp *exp = depth > 0 ? operand_definition(size, EXP_APPLY) : NULL;
    if (!exp || (exp->apply.op != SCALAR_MIN && exp->apply.op != SCALAR_MAX &&
                 exp->apply.op != SCALAR_SELECT))
        return -1;
    Operands sides = TAKE_LAST(exp->apply.arguments, 2);
    uint64_t a = bound_within(sides.at[0], depth - 1), b = bound_within(sides.at[1], depth - 1);
    return (int64_t)((a < b) == (exp->apply.op == SCALAR_MIN) ? a : b);
}

int64_t operand_bound(Operand size)
{
    enum { DEEPEST = 6 };
    return bound_within(size, DEEPEST);
}

bool operand_fits(Operand integer, Prim narrow, Conversion how)
{
    if (!integer.var) {
        Scalar low = scalar_convert(how, narrow, integer.constant);
        return scalar_equal(scalar_convert(how, integer.constant.prim, low), integer.constant);
    }
    const Exp *exp = operand_definition(integer, EXP_CONVERT);
    Prim from = exp ? operand_prim(exp->convert.value) : PRIM_UNIT;
    if (!prim_is_integer(from) || from > narrow)
        return false;
    return exp->convert.how == how || (exp->convert.how == CONVERT_UNSIGNED && from < narrow);
}
