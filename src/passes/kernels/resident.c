/* Keeps numbers on the device. To read a fold's total, or an element, is to wait for every kernel
 * so far. So it stays in an array of one element:
 *
 *     let s = segred (+) j < n { xs[j] }      let ss = segred (+) i < 1, j < n { xs[j] }
 *     let r = 1 / s                       =>  segmap j < n { xs[j] * (1 / ss[0]) }
 *     segmap j < n { xs[j] * r }
 *
 * This is done if only later kernels need the number: not a size, a branch or a result of the host.
 * Each of them repeats whatever arithmetic the host would have done on it. */
#include "ir/query.h"
#include "ir/tables/access.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_KEEP_TOTAL, "keep-total");
DEFINE_RULE(RULE_KEEP_ELEMENT, "keep-element");

/* ---- What the host needs ---- */

typedef struct {
    Visitor visitor;
    VarSet needed;
    VarSet in_kernels; /* used there, or by arithmetic */
    bool in_kernel;
} HostNeeds;

static void need(Visitor *visitor, Operand *operand)
{
    HostNeeds *s = (HostNeeds *)visitor;
    if (operand->var)
        var_set_add(s->in_kernel ? &s->in_kernels : &s->needed, operand->var);
}

/* Sizes are the host's business, even inside a kernel. */
static void need_sizes(Visitor *visitor, Var **var, Point point)
{
    (void)point;
    var_set_add_all(&((HostNeeds *)visitor)->needed, var_mentions(*var));
}

static bool is_arithmetic(const Stm *stm)
{
    ExpKind kind = stm->exp.kind;
    return (kind == EXP_APPLY || kind == EXP_CONVERT || kind == EXP_USE) &&
           stm->pattern.at[0]->type.kind == KIND_NUMBER;
}

static void survey_kernel(HostNeeds *s, const Stm *stm)
{
    Nest frame = *exp_nest(&stm->exp);
    Lambda parts[] = {{.body = frame.body}, frame.after};
    EACH (fold, frame.folds)
        var_set_add_all(&s->needed, lambda_free_vars(fold.op));
    Operands neutral = nest_neutral(&frame);
    visit_operands(&s->visitor, &neutral);
    s->in_kernel = true;
    visit_binders(&s->visitor, &frame.space, POINT_LAMBDA_PARAM);
    for (int i = 0; i < COUNT_OF(parts) && parts[i].body; i++)
        visit_lambda(&s->visitor, &parts[i]);
    s->in_kernel = false;
}

/* Backwards, so that arithmetic which the host needs makes it need the operands. */
static void survey_body(Visitor *visitor, const Body **body)
{
    HostNeeds *s = (HostNeeds *)visitor;
    visit_operands(visitor, (Operands *)&(*body)->results);
    for (int i = (*body)->stms.count - 1; i >= 0; i--) {
        const Stm *stm = (*body)->stms.at[i];
        if (!s->in_kernel && exp_nest(&stm->exp)) {
            visit_binders(visitor, (Vars *)&stm->pattern, POINT_LET);
            survey_kernel(s, stm);
        } else if (is_arithmetic(stm)) {
            var_set_add_all(var_set_has(&s->needed, stm->pattern.at[0]) ? &s->needed
                                                                        : &s->in_kernels,
                            stm_free_vars(stm));
        } else {
            visit_stm(visitor, stm);
        }
    }
}

/* ---- Rewriting ---- */

/* A number lies in `array`, or else comes of repeating `stm`. */
typedef struct {
    Operand array;
    const Stm *stm;
    int cost;
} Resident;

typedef struct {
    Copier copier;
    const HostNeeds *survey;
    IdMap residents;
    const Nest *kernel; /* whose own bodies are still to be given their numbers */
    bool in_kernel;
} DeviceKeeper;

static const Resident *resident(const DeviceKeeper *k, const Var *var)
{
    return id_map_get(&k->residents, var->id);
}

static void fetch(DeviceKeeper *k, VarSet *present, Vars vars)
{
    EACH (var, vars) {
        const Resident *r = resident(k, var);
        if (!r || !var_set_add(present, var))
            continue;
        if (r->stm) {
            fetch(k, present, stm_free_vars(r->stm));
            copy_stm(&k->copier, r->stm);
        } else {
            copier_map(&k->copier, var,
                       emit_index(k->copier.builder, r->array, LIST(Operands, operand_size(0))));
        }
    }
}

static const Body *keep_in_body(Copier *c, const Body *body)
{
    DeviceKeeper *k = (DeviceKeeper *)c;
    Stms outer = body_open(c->builder);
    if (k->kernel && k->residents.count > 0 &&
        (body == k->kernel->body || body == k->kernel->after.body))
        fetch(k, &(VarSet){0}, body_free_vars(body));
    Operands results = copy_inline(c, body);
    return body_close(c->builder, outer, results);
}

static bool may_stay(const DeviceKeeper *k, const Var *var)
{
    return var->type.kind == KIND_NUMBER && !var_set_has(&k->survey->needed, var);
}

/* With one more counter, of one point, a nest gives its totals as arrays. */
static void keep_totals(DeviceKeeper *k, const Stm *stm, Nest nest)
{
    Copier *c = &k->copier;
    nest.space = CONCAT(LIST(Vars, var_counter("i", operand_size(1))), nest.space);
    Operands results =
        emit_certified(c->builder, copy_operands(c, stm->certificates), exp_kernel(nest));
    EACH_INDEX (i, results) {
        const Var *var = stm->pattern.at[i];
        if (may_stay(k, var))
            id_map_put(&k->residents, var->id, NEW(Resident, results.at[i]));
        else if (var->type.kind == KIND_ACCUMULATOR)
            copier_map(c, var, results.at[i]);
        else
            copier_map(c, var,
                       emit_index(c->builder, results.at[i], LIST(Operands, operand_size(0))));
    }
}

static void keep_kernel(DeviceKeeper *k, const Stm *stm)
{
    k->kernel = exp_nest(&stm->exp);
    k->in_kernel = true;
    Exp exp = copy_exp(&k->copier, &stm->exp);
    k->kernel = NULL;
    k->in_kernel = false;
    bool any = false, all = true;
    EACH (var, stm->pattern) {
        any = any || (may_stay(k, var) && var_set_has(&k->survey->in_kernels, var));
        all = all && (var->type.kind != KIND_NUMBER || may_stay(k, var));
    }
    if (!any || !all || !rule_try(RULE_KEEP_TOTAL, stm))
        return copy_stm_as(&k->copier, stm, exp);
    remark(stm->location, "kernel",
           "the host does not wait for the result, which stays on the device");
    keep_totals(k, stm, *exp_nest(&exp));
}

/* The array may be written to before a kernel wants the element. */
static void keep_element(DeviceKeeper *k, const Stm *stm)
{
    Copier *c = &k->copier;
    Exp exp = copy_exp(c, &stm->exp);
    LAST(exp.index.slice) =
        subscript_range(LAST(exp.index.slice).start, operand_size(1), operand_size(1));
    Operand view = emit_certified(c->builder, copy_operands(c, stm->certificates), exp).at[0];
    Operand copy =
        emit_value(c->builder, (Exp){EXP_OPAQUE, .opaque = {emit_copy(c->builder, view)}});
    id_map_put(&k->residents, stm->pattern.at[0]->id, NEW(Resident, copy));
}

/* Past some length the host does the arithmetic after all. */
static void keep_arithmetic(DeviceKeeper *k, const Stm *stm)
{
    enum { MAX_COST = 24 };
    int cost = 0;
    EACH (used, stm_free_vars(stm))
        cost += resident(k, used) ? resident(k, used)->cost + 1 : 0;
    if (cost > 0 && cost <= MAX_COST)
        return id_map_put(&k->residents, stm->pattern.at[0]->id,
                          NEW(Resident, .stm = stm, .cost = cost));
    fetch(k, &(VarSet){0}, stm_free_vars(stm));
    copy_stm(&k->copier, stm);
}

static void keep_stm(Copier *c, const Stm *stm)
{
    DeviceKeeper *k = (DeviceKeeper *)c;
    if (k->in_kernel)
        return copy_stm(c, stm);
    if (exp_nest(&stm->exp))
        keep_kernel(k, stm);
    else if (is_arithmetic(stm) && k->residents.count > 0)
        keep_arithmetic(k, stm);
    else if (stm_is_load(stm) && may_stay(k, stm->pattern.at[0]) &&
             rule_try(RULE_KEEP_ELEMENT, stm))
        keep_element(k, stm);
    else
        copy_stm(c, stm);
}

static const Program *keep_on_device(const Program *program)
{
    HostNeeds survey = {{VISIT_READ, need, need_sizes, survey_body}};
    var_set_add_all(&survey.needed, program_used_constants(program));
    EACH (function, program->functions)
        visit_function(&survey.visitor, (Function *)function);
    survey_body(&survey.visitor, (const Body **)&program->constants);

    DeviceKeeper k = {.survey = &survey};
    copier_init(&k.copier, &(Builder){.lore = &lore_kernels});
    k.copier.statement = keep_stm;
    k.copier.body = keep_in_body;
    return copy_program(&k.copier, program);
}

const Pass pass_keep_on_device = {"keep-on-device", "kernels", NULL, keep_on_device};
