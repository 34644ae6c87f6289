#include "backends/imp/imp.h"

#include "support/ambient.h"
#include "support/map.h"

#include <string.h>

const ImpType IMP_SIZE = {IMP_NUMBER, PRIM_I64}, IMP_TRUTH = {IMP_NUMBER, PRIM_BOOL},
              IMP_STATUS = {IMP_NUMBER, PRIM_I32}, IMP_HANDLE = {IMP_BLOCK, .space = SPACE_GLOBAL};

ImpType imp_number(Prim prim)
{
    return (ImpType){IMP_NUMBER, prim};
}

ImpType imp_address(Space space)
{
    return (ImpType){IMP_ADDRESS, .space = space};
}

const char *vector_type_name(ImpType type)
{
    return format("kz_v%d_%s", type.lanes * prim_bytes(type.prim), PRIM_NAMES[type.prim]);
}

Prim prim_stored(Prim prim)
{
    return prim == PRIM_BOOL ? PRIM_I8 : prim == PRIM_F16 ? PRIM_I16 : prim;
}

/* ---- Terms ---- */

static Term variable(const char *hint, ImpType type, bool is_output)
{
    return NEW(struct Term, TERM_VARIABLE, type, hint, .id = ambient->imp_variables++,
               .is_output = is_output);
}

Term term_variable(const char *hint, ImpType type)
{
    return variable(hint, type, false);
}

Term term_output(const char *hint, ImpType type)
{
    return variable(hint, type, true);
}

Term term_counter(const char *hint)
{
    return variable(hint, (ImpType){IMP_NUMBER, PRIM_I64, .is_index = true}, false);
}

Term term_constant(Scalar constant)
{
    return NEW(struct Term, TERM_CONSTANT, imp_number(constant.prim), .constant = constant);
}

Term term_size(int64_t value)
{
    return term_constant(scalar_of_integer(PRIM_I64, value));
}

Term term_truth(bool value)
{
    return term_constant(scalar_of_integer(PRIM_BOOL, value));
}

Term term_word(const char *text)
{
    return NEW(struct Term, TERM_SYMBOL, {IMP_WORD}, text);
}

Term term_field(ImpType type, const char *text)
{
    return NEW(struct Term, TERM_SYMBOL, type, text);
}

Term term_field_at(ImpType type, const char *text, Term index)
{
    return NEW(struct Term, TERM_SYMBOL, type, text, LIST(Terms, index));
}

Term term_apply(ScalarOp op, Terms arguments)
{
    ImpType type = scalar_op_has(op, TRAIT_TEST) ? IMP_TRUTH : LAST(arguments)->type;
    Term term = NEW(struct Term, TERM_APPLY, type, .arguments = arguments, .op = op);
    bool rounds = type.prim == PRIM_F16 && op != SCALAR_SELECT;
    return rounds ? INTRINSIC_AT(NARROW_F16, type, term) : term;
}

Term term_convert(Conversion how, Prim to, Term value)
{
    if (value->type.prim == to)
        return value;
    if (value->kind == TERM_CONSTANT)
        return term_constant(scalar_convert(how, to, value->constant));
    return NEW(struct Term, TERM_CONVERT, imp_number(to), .arguments = LIST(Terms, value),
               .how = how);
}

Term term_infix(ImpType type, Term a, const char *text, Term b)
{
    return NEW(struct Term, TERM_INFIX, type, text, LIST(Terms, a, b));
}

Term term_element(Prim prim, Term address, Term position)
{
    return NEW(struct Term, TERM_ELEMENT, imp_number(prim),
               .arguments = LIST(Terms, address, position));
}

Term term_reference(Term place)
{
    Space space = place->kind == TERM_ELEMENT ? place->arguments.at[0]->type.space : SPACE_PRIVATE;
    return NEW(struct Term, TERM_REFERENCE, imp_address(space), .arguments = LIST(Terms, place));
}

Term term_list(const char *c_type, Terms elements)
{
    if (elements.count == 0)
        return INTRINSIC(NOWHERE);
    return NEW(struct Term, TERM_LIST, imp_address(SPACE_HOST), c_type, elements);
}

bool term_is(Term term, int64_t value)
{
    return term->kind == TERM_CONSTANT && operand_is(operand_constant(term->constant), value);
}

bool term_is_erased(Term term)
{
    return term->type.kind == IMP_NUMBER && term->type.prim == PRIM_UNIT;
}

Term term_to_stored(Term value)
{
    return term_convert(CONVERT_BITS, prim_stored(value->type.prim), value);
}

Term term_from_stored(Prim prim, Term stored)
{
    return term_convert(CONVERT_BITS, prim, stored);
}

Prim prim_of_bits(Prim prim)
{
    return prim == PRIM_F64 ? PRIM_I64 : prim == PRIM_F32 ? PRIM_I32 : prim_stored(prim);
}

Term term_to_bits(Term value)
{
    return term_convert(CONVERT_UNSIGNED, PRIM_I64,
                        term_convert(CONVERT_BITS, prim_of_bits(value->type.prim), value));
}

Term term_from_bits(Prim prim, Term bits)
{
    return term_convert(CONVERT_BITS, prim,
                        term_convert(CONVERT_UNSIGNED, prim_of_bits(prim), bits));
}

static Term infix(ScalarOp op, const char *text, Term a, Term b)
{
    if (a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT)
        return term_constant(scalar_apply(op, (Scalar[]){a->constant, b->constant}));
    return term_infix(scalar_op_has(op, TRAIT_TEST) ? IMP_TRUTH : IMP_SIZE, a, text, b);
}

Term term_add(Term a, Term b)
{
    return term_is(a, 0) ? b : term_is(b, 0) ? a : infix(SCALAR_ADD, "+", a, b);
}

Term term_sub(Term a, Term b)
{
    return term_is(b, 0) ? a : infix(SCALAR_SUB, "-", a, b);
}

Term term_mul(Term a, Term b)
{
    if (term_is(a, 0) || term_is(b, 1))
        return a;
    return term_is(b, 0) || term_is(a, 1) ? b : infix(SCALAR_MUL, "*", a, b);
}

/* A division by the constant 0 is never reached, but compilers object to it. */
Term term_div(Term a, Term b)
{
    return term_is(b, 0) || term_is(b, 1) ? a : infix(SCALAR_QUOT, "/", a, b);
}

Term term_mod(Term a, Term b)
{
    return term_is(b, 0) || term_is(b, 1) ? term_size(0) : infix(SCALAR_REM, "%", a, b);
}

Term term_div_up(Term a, Term b)
{
    return term_div(term_add(a, term_sub(b, term_size(1))), b);
}

Term term_min(Term a, Term b)
{
    return INTRINSIC(MIN_INDEX, a, b);
}

Term term_max(Term a, Term b)
{
    return INTRINSIC(MAX_INDEX, a, b);
}

Term term_product(Terms factors)
{
    Term product = term_size(1);
    EACH (factor, factors)
        product = term_mul(product, factor);
    return product;
}

Term term_less(Term a, Term b)
{
    return infix(SCALAR_LT, "<", a, b);
}

Term term_equal(Term a, Term b)
{
    if (a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT && prim_is_integer(a->type.prim))
        return term_truth(term_is(a, b->constant.integer));
    return term_apply(SCALAR_EQ, LIST(Terms, a, b));
}

Term term_and(Term a, Term b)
{
    return term_is(a, true) ? b : term_is(b, true) ? a : term_apply(SCALAR_AND, LIST(Terms, a, b));
}

Term term_not(Term condition)
{
    return term_apply(SCALAR_NOT, LIST(Terms, condition));
}

Term term_select(Term condition, Term a, Term b)
{
    if (condition->kind == TERM_CONSTANT)
        return term_is(condition, 0) ? b : a;
    return term_apply(SCALAR_SELECT, LIST(Terms, condition, a, b));
}

/* ---- Calls ---- */

/* Null if the caller gives it. */
static Term implied_argument(FormalKind kind, ImpType generic)
{
    int width = prim_bytes(generic.prim), bytes = width * generic.lanes;
    switch (kind) {
    case FORMAL_CONTEXT:
        return INTRINSIC(CONTEXT);
    case FORMAL_TYPE_NAME:
        return term_word(vector_type_name(generic));
    case FORMAL_SIGNED_NAME:
        return term_word(prim_is_float(generic.prim) ? vector_type_name(generic)
                                                     : format("kz_v%d_s%d", bytes, 8 * width));
    case FORMAL_BYTES:
        return term_size(bytes);
    case FORMAL_LANE_BYTES:
        return term_size(width);
    default:
        return NULL;
    }
}

static const char *intrinsic_name(const char *template, ImpType generic, Terms arguments)
{
    const char *holes = strchr(template, '{');
    if (!holes)
        return template;
    const char *type = strstr(holes, "{type}") ? format("%s_", PRIM_NAMES[generic.prim]) : "";
    return format("%.*s%s%s", (int)(holes - template), template, type,
                  SPACE_NAMES[arguments.at[0]->type.space]);
}

Term term_intrinsic(Intrinsic intrinsic, ImpType generic, Terms arguments)
{
    const IntrinsicInfo *info = &INTRINSIC_INFO[intrinsic];
    Terms implied = {0};
    for (Term next; (next = implied_argument(info->params[implied.count].kind, generic));)
        PUSH(implied, next);
    ImpType type = info->result.kind == FORMAL_GENERIC ? generic
                   : info->result.kind == FORMAL_LANE  ? imp_number(generic.prim)
                                                       : info->result.type;
    return NEW(struct Term, TERM_INTRINSIC, type, intrinsic_name(info->name, generic, arguments),
               CONCAT(implied, arguments), .intrinsic = intrinsic, .generic = generic);
}

bool term_is_intrinsic(Term term, Intrinsic intrinsic)
{
    return term->kind == TERM_INTRINSIC && term->intrinsic == intrinsic;
}

const char *term_elementary_function(Term term)
{
    if (term->kind == TERM_APPLY && scalar_op_is_elementary(term->op, term->type.prim))
        return SCALAR_OP_NAMES[term->op];
    return term_is_intrinsic(term, INTRINSIC_SINCOS) ? "sincos" : NULL;
}

bool routine_is_on_device(const Routine *routine)
{
    return routine->kind == ROUTINE_KERNEL || routine->kind == ROUTINE_DEVICE_FUNCTION;
}

Term term_call(const Routine *callee, Terms arguments)
{
    Term first = routine_is_on_device(callee) ? INTRINSIC(FAILURE) : INTRINSIC(CONTEXT);
    return NEW(struct Term, TERM_CALL, IMP_STATUS,
               .arguments = CONCAT(LIST(Terms, first), arguments), .callee = callee);
}

Term term_link(int number)
{
    return NEW(struct Term, TERM_LINK, imp_number(PRIM_I32),
               .constant = scalar_of_integer(PRIM_I32, number));
}

bool routine_is_given_links(const Routine *routine)
{
    return routine->kind == ROUTINE_TASK || routine->kind == ROUTINE_PIECE;
}

Term term_routine(const Routine *task)
{
    return NEW(struct Term, TERM_ROUTINE, {IMP_WORD}, .callee = task);
}

Term term_links(const Routine *task)
{
    return NEW(struct Term, TERM_LINKS, imp_address(SPACE_HOST), .callee = task);
}

/* ---- Statements ---- */

ImpStm *imp_emit(Imp *imp, ImpStm stm)
{
    stm.location = activity.location;
    PUSH(*imp->into, duplicate(&stm, sizeof stm));
    return LAST(*imp->into);
}

static Term declare(Imp *imp, const char *hint, ImpType type, Term value)
{
    type.is_index = false;
    struct Term *variable = (struct Term *)term_variable(hint, type);
    if (value->kind == TERM_APPLY && value->op == SCALAR_SUMMAND)
        variable->summand = value;
    if (term_is_erased(variable))
        return term_constant((Scalar){0});
    imp_emit(imp, (ImpStm){STM_DECLARE, variable, value});
    return variable;
}

Term imp_let(Imp *imp, const char *hint, Term value)
{
    return declare(imp, hint, value->type, value);
}

Term imp_name(Imp *imp, const char *hint, Term value)
{
    bool plain = value->kind == TERM_VARIABLE || value->kind == TERM_CONSTANT;
    return plain ? value : imp_let(imp, hint, value);
}

Term imp_zeroed(Imp *imp, const char *hint, ImpType type)
{
    return declare(imp, hint, type, term_size(0));
}

Term imp_array(Imp *imp, const char *hint, Prim prim, Term count, Terms values)
{
    Term address = term_variable(hint, imp_address(SPACE_PRIVATE));
    imp_emit(imp, (ImpStm){STM_ARRAY, address, .limit = count, .prim = prim, .values = values});
    return address;
}

void imp_assign(Imp *imp, Term target, Term value)
{
    if (!term_is_erased(target) && target != value)
        imp_emit(imp, (ImpStm){STM_ASSIGN, target, value});
}

void imp_do(Imp *imp, Term call)
{
    imp_emit(imp, (ImpStm){STM_DO, .value = call});
}

void imp_break_if(Imp *imp, Term condition)
{
    IMP_IF (imp, condition)
        imp_emit(imp, (ImpStm){STM_BREAK});
}

void imp_leave(Imp *imp, ImpStm *guard)
{
    guard->left = true;
    imp_emit(imp, (ImpStm){STM_LEAVE, .guard = guard});
}

ImpStm *imp_open(Imp *imp, ImpStm stm)
{
    stm.outer = imp->into;
    ImpStm *opened = imp_emit(imp, stm);
    imp->into = &opened->body;
    return opened;
}

ImpStm *imp_open_else(Imp *imp)
{
    ImpStm *choice = LAST(*imp->into);
    imp->into = &choice->otherwise;
    return choice;
}

ImpStm *imp_close(Imp *imp, ImpStm *stm)
{
    imp->into = stm->outer;
    return NULL;
}

static void each_subterm(Term term, void (*action)(Term, bool, void *), void *context)
{
    if (!term)
        return;
    action(term, false, context);
    EACH (argument, term->arguments)
        each_subterm(argument, action, context);
}

void imp_each_term(ImpStms stms, void (*action)(Term, bool, void *), void *context)
{
    EACH (stm, stms) {
        if (stm->kind == STM_DECLARE || stm->kind == STM_ARRAY || stm->kind == STM_FOR)
            action(stm->target, true, context);
        else
            each_subterm(stm->target, action, context);
        each_subterm(stm->value, action, context);
        each_subterm(stm->limit, action, context);
        each_subterm(stm->stride, action, context);
        EACH (value, stm->values)
            each_subterm(value, action, context);
        imp_each_term(stm->body, action, context);
        imp_each_term(stm->otherwise, action, context);
    }
}

static Term rewritten(Term term, Term (*rewrite)(Term, void *), void *context)
{
    if (!term)
        return NULL;
    struct Term *copy = NULL;
    EACH_INDEX (i, term->arguments) {
        Term argument = rewritten(term->arguments.at[i], rewrite, context);
        if (argument == term->arguments.at[i])
            continue;
        if (!copy) {
            copy = duplicate(term, sizeof *term);
            copy->arguments = CLONE(term->arguments);
        }
        copy->arguments.at[i] = argument;
    }
    return rewrite(copy ?: term, context);
}

void imp_rewrite_terms(ImpStms stms, Term (*rewrite)(Term, void *), void *context)
{
    EACH (stm, stms) {
        Term *operands[] = {&stm->target, &stm->value, &stm->limit, &stm->stride};
        for (int i = 0; i < COUNT_OF(operands); i++)
            *operands[i] = rewritten(*operands[i], rewrite, context);
        stm->values = stm->values.count > 0 ? CLONE(stm->values) : stm->values;
        EACH_SLOT (value, stm->values)
            *value = rewritten(*value, rewrite, context);
        imp_rewrite_terms(stm->body, rewrite, context);
        imp_rewrite_terms(stm->otherwise, rewrite, context);
    }
}

typedef struct {
    IdMap seen;
    Terms free;
} FreeVariables;

static void note_variable(Term term, bool declared, void *context)
{
    FreeVariables *search = context;
    if (term->kind != TERM_VARIABLE || id_map_get(&search->seen, term->id))
        return;
    id_map_put(&search->seen, term->id, term);
    if (!declared)
        PUSH(search->free, term);
}

Terms imp_free_variables(ImpStms stms)
{
    FreeVariables search = {0};
    imp_each_term(stms, note_variable, &search);
    return search.free;
}
