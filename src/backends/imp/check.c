#include "backends/imp/check.h"

#include "support/map.h"

typedef struct {
    const Routine *routine;
    bool on_device;
    IdMap declarations; /* the variables in scope */
    Terms scope;        /* the same, innermost last */
    ImpStms enclosing;
} ImpChecker;

#define REQUIRE(c, condition, ...) \
    ((condition)                   \
         ? (void)0                 \
         : internal_error("in the routine %s, %s", (c)->routine->name, format(__VA_ARGS__)))

/* ---- Types ---- */

static const char *imp_type_text(ImpType type)
{
    switch (type.kind) {
    case IMP_NUMBER:
        return PRIM_NAMES[type.prim];
    case IMP_VECTOR:
        return vector_type_name(type);
    case IMP_ADDRESS:
        return format("a %s address", SPACE_NAMES[type.space]);
    default:
        return type.kind == IMP_BLOCK ? "a block" : "a word";
    }
}

static bool is_integer(Term term)
{
    return term->type.kind == IMP_NUMBER && prim_is_integer(term->type.prim);
}

static bool is_address(const ImpChecker *c, ImpType type)
{
    return type.kind == IMP_ADDRESS || (type.kind == IMP_BLOCK && c->on_device);
}

/* As in C, a constant size serves as any number, and zero as any address. Only a device has spaces.
 */
static bool fits(const ImpChecker *c, ImpType wanted, Term term)
{
    ImpType type = term->type;
    if (term->kind == TERM_CONSTANT && type.prim == PRIM_I64 && wanted.kind != IMP_VECTOR)
        return wanted.kind == IMP_NUMBER || term_is(term, 0);
    if (is_address(c, wanted))
        return is_address(c, type) && (type.space == wanted.space || !c->on_device);
    return type.kind == wanted.kind && type.prim == wanted.prim && type.lanes == wanted.lanes;
}

static void expect(const ImpChecker *c, const char *user, ImpType wanted, Term term)
{
    REQUIRE(c, fits(c, wanted, term), "%s needs %s, but has %s", user, imp_type_text(wanted),
            imp_type_text(term->type));
}

/* ---- Calls ---- */

static bool fits_formal(const ImpChecker *c, Formal formal, ImpType generic, Term argument)
{
    ImpType type = argument->type;
    switch (formal.kind) {
    case FORMAL_FIXED:
        return fits(c, formal.type, argument);
    case FORMAL_KIND:
        return type.kind == formal.type.kind;
    case FORMAL_GENERIC:
        return fits(c, generic, argument);
    case FORMAL_LANE:
        return fits(c, imp_number(generic.prim), argument);
    case FORMAL_SLOT:
        return argument->kind == TERM_REFERENCE &&
               argument->arguments.at[0]->type.kind == IMP_BLOCK;
    case FORMAL_PLACE:
        return is_address(c, type) && (type.space == SPACE_GLOBAL || type.space == SPACE_SHARED);
    default:
        return true;
    }
}

static bool is_past_params(const Formal *formal)
{
    return formal->kind == FORMAL_NONE || formal->kind == FORMAL_NOT_CALLED;
}

static void check_intrinsic(const ImpChecker *c, Term term)
{
    const IntrinsicInfo *info = &INTRINSIC_INFO[term->intrinsic];
    REQUIRE(c, info->routines & 1U << c->routine->kind, "%s is not available", term->text);
    REQUIRE(c, !info->needs || target_can(info->needs), "the target has no %s", term->text);
    const Formal *formal = info->params;
    EACH_INDEX (i, term->arguments) {
        Term argument = term->arguments.at[i];
        formal -= formal->kind == FORMAL_MORE;
        REQUIRE(c, !is_past_params(formal), "%s has too many arguments", term->text);
        REQUIRE(c, fits_formal(c, *formal, term->generic, argument),
                "argument %d of %s cannot be %s", i + 1, term->text, imp_type_text(argument->type));
        formal++;
    }
    REQUIRE(c, is_past_params(formal) || formal->kind == FORMAL_MORE, "%s has too few arguments",
            term->text);
}

/* The first argument is the context or the record of failure, so it tells if the call crosses
 * between host and device. */
static void check_call(const ImpChecker *c, Term call)
{
    const Routine *callee = call->callee;
    Terms arguments = DROP(call->arguments, 1);
    REQUIRE(c,
            callee->kind == ROUTINE_FUNCTION || callee->kind == ROUTINE_PIECE ||
                callee->kind == ROUTINE_DEVICE_FUNCTION,
            "%s is no function", callee->name);
    REQUIRE(c, arguments.count == callee->params.count, "%s takes %d arguments, but has %d",
            callee->name, callee->params.count, arguments.count);
    EACH_INDEX (i, arguments) {
        Term param = callee->params.at[i], argument = arguments.at[i];
        REQUIRE(c, !param->is_output || argument->kind == TERM_REFERENCE,
                "an output of %s needs a reference", callee->name);
        expect(c, callee->name, param->type,
               param->is_output ? argument->arguments.at[0] : argument);
    }
}

/* ---- Terms ---- */

static void check_apply(const ImpChecker *c, Term term)
{
    const char *name = SCALAR_OP_NAMES[term->op];
    Terms x = term->arguments;
    REQUIRE(c, x.count == scalar_op_arity(term->op), "%s has %d operands", name, x.count);
    if (term->op == SCALAR_SELECT) {
        expect(c, name, IMP_TRUTH, x.at[0]);
        x = DROP(x, 1);
    }
    ImpType type = (x.at[0]->kind == TERM_CONSTANT ? LAST(x) : x.at[0])->type;
    REQUIRE(c, scalar_op_accepts(term->op, type.prim) && type.prim != PRIM_UNIT,
            "%s does not apply to %s", name, imp_type_text(type));
    EACH (operand, x)
        expect(c, name, type, operand);
}

static void check_place(const ImpChecker *c, Term place)
{
    REQUIRE(c,
            place->kind == TERM_VARIABLE || place->kind == TERM_ELEMENT ||
                (place->kind == TERM_SYMBOL && place->type.kind != IMP_WORD),
            "a variable, element or field is needed");
}

static const char *variable_text(Term variable)
{
    return variable->text ?: "a temporary";
}

static void check_term(const ImpChecker *c, Term term)
{
    const Term *x = term->arguments.at;
    EACH (argument, term->arguments)
        check_term(c, argument);
    REQUIRE(c, !c->on_device || term->type.kind != IMP_VECTOR, "a device has no vectors");
    switch (term->kind) {
    case TERM_VARIABLE:
        return REQUIRE(c, id_map_get(&c->declarations, term->id), "%s is not in scope",
                       variable_text(term));
    case TERM_CONSTANT:
        return;
    case TERM_SYMBOL:
    case TERM_LIST:
        return REQUIRE(c, !c->on_device || term->type.kind == IMP_WORD, "only the host has %s",
                       term->text);
    case TERM_ROUTINE:
    case TERM_LINK:
    case TERM_LINKS:
        return REQUIRE(c, !c->on_device, "only the host has links");
    case TERM_APPLY:
        return check_apply(c, term);
    case TERM_CONVERT:
        return REQUIRE(c, x[0]->type.kind == IMP_NUMBER && !term_is_erased(x[0]),
                       "%s cannot be converted", imp_type_text(x[0]->type));
    case TERM_INFIX:
        EACH (operand, term->arguments)
            expect(c, term->text, term->type.kind == IMP_VECTOR ? term->type : IMP_SIZE, operand);
        return;
    case TERM_INTRINSIC:
        return check_intrinsic(c, term);
    case TERM_CALL:
        return check_call(c, term);
    case TERM_ELEMENT:
        REQUIRE(c, is_address(c, x[0]->type), "%s has no elements here", imp_type_text(x[0]->type));
        REQUIRE(c, term->type.prim == prim_stored(term->type.prim) && !term_is_erased(term),
                "memory does not hold %s", imp_type_text(term->type));
        return expect(c, "an element's position", IMP_SIZE, x[1]);
    case TERM_REFERENCE:
        return check_place(c, x[0]);
    }
}

/* ---- Statements ---- */

static void declare(ImpChecker *c, Term variable)
{
    REQUIRE(c, variable->kind == TERM_VARIABLE, "only a variable can be declared");
    REQUIRE(c, !id_map_get(&c->declarations, variable->id), "%s is declared twice",
            variable_text(variable));
    id_map_put(&c->declarations, variable->id, variable);
    PUSH(c->scope, variable);
    check_term(c, variable);
}

static void check_stm(ImpChecker *c, ImpStm *stm);

/* A loop's counter is in scope in its body alone. */
static void check_body(ImpChecker *c, ImpStm *owner, ImpStms body)
{
    int outer = c->scope.count;
    PUSH(c->enclosing, owner);
    if (owner->kind == STM_FOR)
        declare(c, owner->target);
    EACH (stm, body)
        check_stm(c, stm);
    while (c->scope.count > outer)
        id_map_put(&c->declarations, POP(c->scope)->id, NULL);
    TRUNCATE(c->enclosing, c->enclosing.count - 1);
}

/* Whether a `break` or `leave` stands within what it ends. */
static bool can_jump(const ImpChecker *c, const ImpStm *jump)
{
    EACH (outer, c->enclosing)
        if (jump->kind == STM_LEAVE ? outer == jump->guard
                                    : outer->kind == STM_FOR || outer->kind == STM_FOREVER)
            return true;
    return false;
}

static bool mentions_variable(Term term)
{
    EACH (argument, term->arguments)
        if (mentions_variable(argument))
            return true;
    return term->kind == TERM_VARIABLE;
}

static void check_array(ImpChecker *c, const ImpStm *stm)
{
    REQUIRE(c, is_integer(stm->limit) && !mentions_variable(stm->limit),
            "the size of %s is no constant", variable_text(stm->target));
    EACH (value, stm->values) {
        check_term(c, value);
        expect(c, variable_text(stm->target), imp_number(stm->prim), value);
    }
    declare(c, stm->target);
}

static void check_assignment(const ImpChecker *c, Term target, Term value)
{
    check_term(c, target);
    check_place(c, target);
    EACH (outer, c->enclosing)
        REQUIRE(c, outer->target != target, "the counter %s is assigned", variable_text(target));
    if (!fits(c, IMP_TRUTH, value) || !fits(c, IMP_STATUS, target))
        expect(c, "an assignment", target->type, value);
}

/* An i32 may be a status or a flag, so it can be tested, and be assigned a bool. */
static void check_stm(ImpChecker *c, ImpStm *stm)
{
    activity.location = stm->location;
    Terms operands = LIST(Terms, stm->value, stm->limit, stm->stride);
    EACH (operand, operands)
        if (operand)
            check_term(c, operand);
    switch (stm->kind) {
    case STM_DECLARE:
        expect(c, variable_text(stm->target), stm->target->type, stm->value);
        return declare(c, stm->target);
    case STM_ARRAY:
        return check_array(c, stm);
    case STM_ASSIGN:
        return check_assignment(c, stm->target, stm->value);
    case STM_DO:
        return REQUIRE(c, stm->value->kind == TERM_CALL || stm->value->kind == TERM_INTRINSIC,
                       "a statement has no effect");
    case STM_IF:
        if (!fits(c, IMP_STATUS, stm->value))
            expect(c, "a condition", IMP_TRUTH, stm->value);
        check_body(c, stm, stm->body);
        return check_body(c, stm, stm->otherwise);
    case STM_FOR:
        REQUIRE(c, is_integer(stm->target), "a counter must be an integer");
        EACH (operand, operands)
            expect(c, "a loop", stm->target->type, operand);
        return check_body(c, stm, stm->body);
    case STM_FOREVER:
    case STM_GUARD:
        return check_body(c, stm, stm->body);
    case STM_BREAK:
        return REQUIRE(c, can_jump(c, stm), "a break is outside any loop");
    case STM_LEAVE:
        return REQUIRE(c, can_jump(c, stm), "a guard is left from outside");
    case STM_RETURN:
        REQUIRE(c, c->routine->kind != ROUTINE_KERNEL, "a kernel returns");
        return expect(c, "a return", IMP_STATUS, stm->value);
    }
}

void routine_check(const Routine *routine)
{
    ImpChecker c = {routine, routine_is_on_device(routine)};
    Location location = activity.location;
    EACH (param, routine->params)
        declare(&c, param);
    EACH (stm, routine->body)
        check_stm(&c, stm);
    bool returns = routine->body.count > 0 && LAST(routine->body)->kind == STM_RETURN;
    REQUIRE(&c, returns || routine->kind == ROUTINE_KERNEL, "no status is returned");
    activity.location = location;
}
