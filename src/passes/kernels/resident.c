/* Keeps numbers on the device. To read a fold's total, or an element, is to wait for every kernel
 * so far. So it stays in an array of one element:
 *
 *     let s = segred (+) j < n { xs[j] }      let ss = segred (+) i < 1, j < n { xs[j] }
 *     let r = 1 / s                       =>  segmap j < n { xs[j] * (1 / ss[0]) }
 *     segmap j < n { xs[j] * r }
 *
 * This is done if only later kernels need the number: not a size, a branch or a result of the host.
 * Each of them repeats whatever arithmetic the host would have done on it.
 *
 * Such an array may also go round a loop in the number's place, so that no trip waits. And where a
 * `while` tests several numbers, the device works out the condition, and the host reads only that.
 */
#include "ir/query.h"
#include "ir/tables/access.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_KEEP_TOTAL, "keep-total");
DEFINE_RULE(RULE_KEEP_ELEMENT, "keep-element");
DEFINE_RULE(RULE_KEEP_IN_LOOP, "keep-in-loop");

/* ---- What the host needs ---- */

typedef struct {
    Visitor visitor;
    VarSet needed;
    VarSet in_kernels; /* used there, or by arithmetic */
    bool in_kernel;
    VarSet *refused; /* parameters and conditions of loops that have proved to be the host's */
    IdMap carried;   /* for each other parameter that is a number, and its result: the next value */
    Stms loops;      /* on the host, with kernels */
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

static bool is_kernel(const Stm *stm, void *unused)
{
    (void)unused;
    return stm_is_kernel(stm);
}

static bool is_loop_of_kernels(const Stm *stm)
{
    return stm->exp.kind == EXP_LOOP && stm_contains(stm, is_kernel, NULL);
}

static bool is_carried(const HostNeeds *s, const Var *var)
{
    return id_map_get(&s->carried, var->id);
}

/* Hides a use from the rest of the survey. */
static void leave_to_kernels(HostNeeds *s, Operand *use)
{
    if (use->var)
        var_set_add(&s->in_kernels, use->var);
    *use = (Operand){0};
}

/* Supposes that whatever has not been refused stays on the device. */
static void survey_loop(HostNeeds *s, const Stm *stm)
{
    Stm rest = *stm;
    Loop *loop = &rest.exp.loop;
    Body *body = NEW(Body, loop->body->stms, CLONE(loop->body->results));
    loop->initial = CLONE(loop->initial);
    EACH_INDEX (i, loop->params) {
        const Var *param = loop->params.at[i];
        if (param->type.kind != KIND_NUMBER || param->type.prim == PRIM_UNIT ||
            var_set_has(s->refused, param))
            continue;
        id_map_put(&s->carried, param->id, &loop->body->results.at[i]);
        id_map_put(&s->carried, stm->pattern.at[i]->id, &loop->body->results.at[i]);
        leave_to_kernels(s, &loop->initial.at[i]);
        leave_to_kernels(s, &body->results.at[i]);
    }
    loop->body = body;
    if (loop->condition && !var_set_has(s->refused, loop->condition->results.at[0].var))
        loop->condition = NEW(Body, loop->condition->stms);
    PUSH(s->loops, stm);
    visit_stm(&s->visitor, &rest);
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
        } else if (!s->in_kernel && is_loop_of_kernels(stm)) {
            survey_loop(s, stm);
        } else if (is_arithmetic(stm)) {
            var_set_add_all(var_set_has(&s->needed, stm->pattern.at[0]) ? &s->needed
                                                                        : &s->in_kernels,
                            stm_free_vars(stm));
        } else {
            visit_stm(visitor, stm);
        }
    }
}

/* A kernel's totals stay together, or not at all. */
static bool needs_a_number(const HostNeeds *s, const Stm *stm)
{
    EACH (var, stm->pattern)
        if (var->type.kind == KIND_NUMBER && var_set_has(&s->needed, var))
            return true;
    return false;
}

/* How many totals and elements the host would have to read for a value, but for those that it has
 * `seen`. A device may lack f64, so it is not asked to make one of another type. */
static int count_reads(const HostNeeds *s, Operand value, VarSet *seen)
{
    if (!value.var || var_set_has(&s->needed, value.var) || !var_set_add(seen, value.var))
        return 0;
    if (is_carried(s, value.var))
        return count_reads(s, *(const Operand *)id_map_get(&s->carried, value.var->id), seen);
    const Stm *stm = value.var->definition;
    if (stm && (stm_is_kernel(stm) || stm_is_load(stm)))
        return !needs_a_number(s, stm);
    if (!stm || !is_arithmetic(stm) ||
        (stm->exp.kind == EXP_CONVERT && value.var->type.prim == PRIM_F64))
        return 0;
    int reads = 0;
    EACH (used, stm_free_vars(stm))
        reads += count_reads(s, operand_of(used), seen);
    return reads;
}

/* Refuses a variable unless to keep it saves so many reads in each trip of the loop. */
static void require_reads(const HostNeeds *s, Vars outside, Var *var, int least)
{
    VarSet seen = {0};
    var_set_add_all(&seen, outside);
    if (var && count_reads(s, operand_of(var), &seen) < least)
        var_set_add(s->refused, var);
}

static void judge_loop(const HostNeeds *s, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    Vars outside = stm_free_vars(stm);
    EACH (param, loop->params)
        if (is_carried(s, param))
            require_reads(s, outside, param, 1);
    if (loop->condition)
        require_reads(s, outside, loop->condition->results.at[0].var, 2);
}

/* Each refusal makes the host need more, which may lead to others. */
static HostNeeds survey_program(const Program *program)
{
    VarSet *refused = NEW(VarSet);
    for (;;) {
        HostNeeds s = {{VISIT_READ, need, need_sizes, survey_body}, .refused = refused};
        var_set_add_all(&s.needed, program_used_constants(program));
        EACH (function, program->functions)
            visit_function(&s.visitor, (Function *)function);
        survey_body(&s.visitor, (const Body **)&program->constants);
        int before = refused->vars.count;
        EACH (loop, s.loops)
            judge_loop(&s, loop);
        if (refused->vars.count == before)
            return s;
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

static void keep_or_read(DeviceKeeper *k, const Var *var, Operand array)
{
    if (may_stay(k, var))
        id_map_put(&k->residents, var->id, NEW(Resident, array));
    else
        copier_map(&k->copier, var,
                   emit_index(k->copier.builder, array, LIST(Operands, operand_size(0))));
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
        if (var->type.kind == KIND_ACCUMULATOR)
            copier_map(c, var, results.at[i]);
        else
            keep_or_read(k, var, results.at[i]);
    }
}

static void keep_kernel(DeviceKeeper *k, const Stm *stm)
{
    k->kernel = exp_nest(&stm->exp);
    k->in_kernel = true;
    Exp exp = copy_exp(&k->copier, &stm->exp);
    k->kernel = NULL;
    k->in_kernel = false;
    bool any = false;
    EACH (var, stm->pattern)
        any = any || (may_stay(k, var) && var_set_has(&k->survey->in_kernels, var));
    if (!any || needs_a_number(k->survey, stm) || !rule_try(RULE_KEEP_TOTAL, stm))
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

/* An array whose one element is the number. */
static Operand emit_boxed(DeviceKeeper *k, Operand number)
{
    Builder *b = k->copier.builder;
    const Resident *r = number.var ? resident(k, number.var) : NULL;
    if (r && !r->stm)
        return r->array;
    Nest map = {LIST(Vars, var_counter("i", operand_size(1)))};
    Stms outer = body_open(b);
    fetch(k, &(VarSet){0}, r ? LIST(Vars, number.var) : (Vars){0});
    map.body = body_close(b, outer, LIST(Operands, copy_operand(&k->copier, number)));
    return emit_value(b, exp_kernel(map));
}

/* Any value, for the host. */
static Operand emit_read(DeviceKeeper *k, Operand value)
{
    if (!value.var || !resident(k, value.var))
        return copy_operand(&k->copier, value);
    return emit_index(k->copier.builder, emit_boxed(k, value), LIST(Operands, operand_size(0)));
}

/* The values that a loop's parameters take, boxed where those are. */
static Operands emit_passed(DeviceKeeper *k, const VarSet *boxed, Vars params, Operands values)
{
    Operands passed = {0};
    EACH_INDEX (i, values)
        PUSH(passed, (var_set_has(boxed, params.at[i]) ? emit_boxed : emit_read)(k, values.at[i]));
    return passed;
}

static void keep_loop(DeviceKeeper *k, const Stm *stm)
{
    Copier *c = &k->copier;
    Builder *b = c->builder;
    const Loop *old = &stm->exp.loop;
    VarSet boxed = {0};
    EACH (param, old->params)
        if (is_carried(k->survey, param) && rule_try(RULE_KEEP_IN_LOOP, stm))
            var_set_add(&boxed, param);

    Loop loop = {.initial = emit_passed(k, &boxed, old->params, old->initial)};
    EACH_INDEX (i, old->params) {
        const Var *param = old->params.at[i];
        bool is_boxed = var_set_has(&boxed, param);
        PUSH(loop.params, is_boxed ? var_new(param->name, loop.initial.at[i].var->type)
                                   : copy_binder(c, param, POINT_FUNCTION_PARAM));
        if (is_boxed)
            id_map_put(&k->residents, param->id, NEW(Resident, operand_of(LAST(loop.params))));
    }
    Stms outer = body_open(b);
    if (old->condition) {
        copy_stms(c, old->condition->stms);
        Operand goes_on = emit_read(k, old->condition->results.at[0]);
        loop.condition = body_close(b, outer, LIST(Operands, goes_on));
        outer = body_open(b);
    } else {
        loop.counter = copy_binder(c, old->counter, POINT_LAMBDA_PARAM);
    }
    copy_stms(c, old->body->stms);
    loop.body = body_close(b, outer, emit_passed(k, &boxed, old->params, old->body->results));

    Exp exp = {EXP_LOOP, .loop = loop};
    if (boxed.vars.count == 0)
        return copy_stm_as(c, stm, exp);
    remark(stm->location, "kernel", "numbers go round this loop without leaving the device");
    Operands results = emit_certified(b, copy_operands(c, stm->certificates), exp);
    EACH_INDEX (i, results) {
        if (var_set_has(&boxed, old->params.at[i]))
            keep_or_read(k, stm->pattern.at[i], results.at[i]);
        else
            copier_map(c, stm->pattern.at[i], results.at[i]);
    }
}

static void keep_stm(Copier *c, const Stm *stm)
{
    DeviceKeeper *k = (DeviceKeeper *)c;
    if (k->in_kernel)
        return copy_stm(c, stm);
    if (exp_nest(&stm->exp))
        keep_kernel(k, stm);
    else if (is_loop_of_kernels(stm))
        keep_loop(k, stm);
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
    HostNeeds survey = survey_program(program);
    DeviceKeeper k = {.survey = &survey};
    copier_init(&k.copier, &(Builder){.lore = &lore_kernels});
    k.copier.statement = keep_stm;
    k.copier.body = keep_in_body;
    return copy_program(&k.copier, program);
}

const Pass pass_keep_on_device = {"keep-on-device", "kernels", NULL, keep_on_device};
