#include "passes/schedule/stencil.h"

#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/tables/prove.h"

enum { MOST_RADIUS = 64, MOST_VISITS = 128 };

typedef struct {
    FieldRef ref;
    int stage, radius; /* along the first axis */
} RowRead;

typedef struct {
    Visitor visitor;
    Stencil *stencil;
    VarSet outside;
    Context context;
    int visits; /* to definitions, for the question at hand */
    int stage;
    int radius[MOST_AXES];
    VEC(RowRead) reads;
    const char *refusal;
} StencilFinder;

const FieldRef *stencil_ref(const Stencil *s, Operand operand)
{
    return operand.var ? id_map_get(&s->refs, operand.var->id) : NULL;
}

static void refuse_stencil(StencilFinder *f, const char *why)
{
    f->refusal = f->refusal ?: why;
}

/* ---- Stages and fields ---- */

static void add_stage(StencilFinder *f, Stage stage, Vars arrays)
{
    Stencil *s = f->stencil;
    stage.first_field = s->fields.count;
    EACH_INDEX (i, arrays) {
        Type element = operand_type(stage.nest->body->results.at[i]);
        EACH (size, element.shape)
            if (size.var && !var_set_has(&f->outside, size.var))
                refuse_stencil(f, "its arrays change in size");
        if (element.prim == PRIM_UNIT)
            refuse_stencil(f, "one of its arrays holds nothing");
        id_map_put(&s->refs, arrays.at[i]->id,
                   NEW(FieldRef, s->fields.count,
                       .fixed = stage.counters.count - stage.nest->space.count));
        PUSH(s->fields, (Field){element, s->stages.count, .window = 1});
    }
    PUSH(s->stages, stage);
}

/* Fusion may have put several stages in one outer map, so the maps form a tree. */
static void find_stages(StencilFinder *f, const Stm *stm, Stage stage)
{
    Stencil *s = f->stencil;
    const Nest *nest = exp_nest(&stm->exp);
    int axis = stage.counters.count;
    if (!nest || !nest_is_map(nest) || nest->accumulators.count > 0 ||
        nest->space.count > s->extents.count - axis ||
        !operands_equal(space_shape(nest->space),
                        SLICE(s->extents, axis, axis + nest->space.count)))
        return refuse_stencil(f, "a step does more than map over the whole grid");
    if (stm->attributes & ATTRIBUTES_OF_ORDER)
        return refuse_stencil(f, "an attribute says how its maps run");
    stage.counters = CONCAT(stage.counters, nest->space);
    stage.certificates = CONCAT(stage.certificates, stm->certificates);
    axis = stage.counters.count - 1;
    if (stage.counters.count == s->extents.count) {
        stage.stms[axis] = nest->body->stms;
        stage.nest = nest;
        stage.location = stm->location;
        return add_stage(f, stage, stm->pattern);
    }
    EACH (inner, nest->body->stms) {
        if (stm_is_plain(inner))
            PUSH(stage.stms[axis], inner);
        else
            find_stages(f, inner, stage);
    }
    EACH_INDEX (i, stm->pattern) {
        const FieldRef *row = stencil_ref(s, nest->body->results.at[i]);
        if (!row || row->fixed != stage.counters.count)
            return refuse_stencil(f, "a step does more than map over the whole grid");
        id_map_put(&s->refs, stm->pattern.at[i]->id,
                   NEW(FieldRef, row->field, .fixed = row->fixed - nest->space.count));
    }
}

/* A parameter is one step older than what the body gives for it. */
static void find_age(StencilFinder *f, int position)
{
    Stencil *s = f->stencil;
    Vars params = s->loop->params;
    for (int age = 1, next = position; next >= 0 && age <= params.count; age++) {
        Operand result = s->loop->body->results.at[next];
        next = vars_find(params, result.var);
        const FieldRef *made = next < 0 ? stencil_ref(s, result) : NULL;
        if (!made)
            continue;
        EACH (other, TAKE(operands_of(params), position)) {
            const FieldRef *ref = stencil_ref(s, other);
            if (ref && ref->field == made->field && ref->age == age)
                return refuse_stencil(f, "it passes one array on twice");
        }
        Field *field = &s->fields.at[made->field];
        field->oldest = field->oldest > age ? field->oldest : age;
        return id_map_put(&s->refs, params.at[position]->id, NEW(FieldRef, made->field, age));
    }
    refuse_stencil(f, "it passes on an array that no map makes");
}

/* ---- Distances ---- */

static bool is_at_most(const StencilFinder *f, Operand a, int slack, Operand b)
{
    return prove_order(&(Proof){&f->context, GROUND_BRANCH}, a, slack, b);
}

/* Gives what context_retract takes to forget it. */
static int assume_branch(StencilFinder *f, Operand condition, bool value)
{
    int known = f->context.trail.count;
    context_assume(&f->context, condition, value, (Reason){GROUND_BRANCH});
    return known;
}

static bool is_near(StencilFinder *f, Operand index, Operand counter, int radius)
{
    if (is_at_most(f, index, -radius, counter) && is_at_most(f, counter, -radius, index))
        return true;
    const Exp *choice = operand_definition(index, EXP_APPLY);
    bool near = choice && choice->apply.op == SCALAR_SELECT && f->visits++ < MOST_VISITS;
    for (int arm = 1; near && arm <= 2; arm++) {
        int known = assume_branch(f, choice->apply.arguments.at[0], arm == 1);
        near = is_near(f, choice->apply.arguments.at[arm], counter, radius);
        context_retract(&f->context, known);
    }
    return near;
}

static bool is_within(StencilFinder *f, Operand index, Var *counter, int radius)
{
    f->visits = 0;
    return is_near(f, index, operand_of(counter), radius);
}

static bool find_residue(StencilFinder *f, Operand value, Var *counter, Sum *residue);

/* Takes the counter away. If the value lacks it, the counter must be known to be 0 or -1 here. */
static bool find_offset(StencilFinder *f, Operand value, Var *counter, Sum *offset)
{
    Operand position = operand_of(counter);
    if (!find_residue(f, value, counter, offset))
        return false;
    EACH (term, offset->terms)
        if (term.var == counter)
            return sum_combine(*offset, 1, sum_atom(position), -1, offset);
    if (is_at_most(f, position, 0, operand_size(0)))
        return true;
    *offset = sum_plus(*offset, 1);
    return is_at_most(f, counter->limit, -1, position);
}

static bool sums_equal(Sum a, Sum b)
{
    return sum_combine(a, 1, b, -1, &a) && a.terms.count == 0 && a.constant == 0;
}

/* Of `select(condition, a, b)`, where the condition may pin the counter to an end of the axis. */
static bool find_chosen_residue(StencilFinder *f, const Operand *x, Var *counter, Sum *residue)
{
    Sum offsets[2];
    bool found = true;
    for (int arm = 0; found && arm < 2; arm++) {
        int known = assume_branch(f, x[0], arm == 0);
        found = find_offset(f, x[1 + arm], counter, &offsets[arm]);
        context_retract(&f->context, known);
    }
    return found && sums_equal(offsets[0], offsets[1]) &&
           sum_combine(offsets[0], 1, sum_atom(operand_of(counter)), 1, residue);
}

static bool find_applied_residue(StencilFinder *f, const Apply *apply, Var *counter, Sum *residue)
{
    Operand extent = counter->limit, last = LAST(apply->arguments);
    if (apply->arguments.count < 2 ||
        !find_residue(f, apply->arguments.at[apply->arguments.count - 2], counter, residue))
        return false;
    if (apply->op == SCALAR_MOD || apply->op == SCALAR_UMOD)
        return is_at_most(f, last, 0, extent) && is_at_most(f, extent, 0, last) &&
               (apply->op == SCALAR_MOD ||
                is_at_most(f, operand_size(0), 0, apply->arguments.at[0]));
    if (apply->op == SCALAR_AND)
        return !extent.var && operand_is(last, extent.constant.integer - 1) &&
               (extent.constant.integer & last.constant.integer) == 0;
    Sum other;
    if (!find_residue(f, last, counter, &other))
        return false;
    if (apply->op == SCALAR_ADD || apply->op == SCALAR_SUB)
        return sum_combine(*residue, 1, other, apply->op == SCALAR_ADD ? 1 : -1, residue);
    return (apply->op == SCALAR_UMIN || apply->op == SCALAR_SELECT) && sums_equal(*residue, other);
}

/* A sum that equals the value modulo the counter's limit. Nothing here can overflow, as it adds a
 * bounded number of values under STENCIL_EXTENT_LIMIT. */
static bool find_residue(StencilFinder *f, Operand value, Var *counter, Sum *residue)
{
    Operand extent = counter->limit;
    Interval values = operand_interval(value);
    const Exp *exp = f->visits++ < MOST_VISITS ? operand_definition(value, EXP_APPLY) : NULL;
    if (exp && (find_applied_residue(f, &exp->apply, counter, residue) ||
                (exp->apply.op == SCALAR_SELECT &&
                 find_chosen_residue(f, exp->apply.arguments.at, counter, residue))))
        return true;
    *residue = sum_atom(value);
    if (value.var == counter || (-MOST_RADIUS <= values.min && values.max <= MOST_RADIUS))
        return true;
    for (int sign = -1; !value.var && !extent.var && sign <= 1; sign += 2) {
        *residue = sum_constant(values.min + sign * (Exact)extent.constant.integer);
        if (-MOST_RADIUS <= residue->constant && residue->constant <= MOST_RADIUS)
            return true;
    }
    *residue = sum_constant(0);
    return is_at_most(f, value, 0, extent) && is_at_most(f, extent, 0, value);
}

/* How far from the counter an index may be: directly if that is bounded, or else round the axis. */
static int find_radius(StencilFinder *f, Operand index, int axis, const Sum **known)
{
    Var *counter = f->stencil->stages.at[f->stage].counters.at[axis];
    Sum offset;
    Interval values = {INT32_MIN, INT32_MAX};
    f->visits = 0;
    if (find_offset(f, index, counter, &offset))
        values = sum_interval(offset);
    Exact radius = -values.min > values.max ? -values.min : values.max;
    *known = radius <= MOST_RADIUS ? duplicate(&offset, sizeof offset) : NULL;
    if (*known) {
        f->stencil->wraps[axis] |= !is_within(f, index, counter, (int)radius);
        return (int)radius;
    }
    if (!is_within(f, index, counter, MOST_RADIUS)) {
        refuse_stencil(f, "it reads at a distance that has no small bound");
        return 0;
    }
    int least = 0;
    while (least < MOST_RADIUS && !is_within(f, index, counter, least))
        least++;
    return least;
}

/* ---- Reads ---- */

static void find_read(StencilFinder *f, const Stm *stm, FieldRef ref)
{
    Stencil *s = f->stencil;
    Offsets *offsets = NEW(Offsets, {0});
    for (int axis = 0; axis < ref.fixed; axis++)
        offsets->along[axis] = NEW(Sum, {0});
    PUSH(f->reads, (RowRead){ref, f->stage});
    for (int axis = ref.fixed; axis < s->extents.count; axis++) {
        Subscript subscript = stm->exp.index.slice.at[axis - ref.fixed];
        if (subscript.ranged)
            return refuse_stencil(f, "it reads whole rows or slices of its arrays");
        int radius = find_radius(f, subscript.start, axis, &offsets->along[axis]);
        offsets->radius[axis] = radius;
        f->radius[axis] = f->radius[axis] > radius ? f->radius[axis] : radius;
        if (axis == 0)
            LAST(f->reads).radius = radius;
    }
    id_map_put(&s->offsets, stm->pattern.at[0]->id, offsets);
}

static void find_other_use(Visitor *visitor, Operand *operand)
{
    StencilFinder *f = (StencilFinder *)visitor;
    if (stencil_ref(f->stencil, *operand))
        refuse_stencil(f, "it does more with its arrays than read elements near a point");
}

/* A fold that is too short for lanes has only one order. */
static bool may_be_reordered(const Nest *nest)
{
    enum { FEWEST_LANES = 4 };
    return nest && operands_have_float(CONCAT(nest_neutral(nest), nest->accumulators)) &&
           operand_interval(nest->space.at[0]->limit).max >= FEWEST_LANES;
}

static void find_reads(Visitor *visitor, const Body **body)
{
    StencilFinder *f = (StencilFinder *)visitor;
    EACH (stm, (*body)->stms) {
        const Exp *exp = &stm->exp;
        const FieldRef *ref = exp->kind == EXP_INDEX && f->stage >= 0
                                  ? stencil_ref(f->stencil, exp->index.array)
                                  : NULL;
        if (ref) {
            find_read(f, stm, *ref);
        } else if (exp->kind == EXP_TRACE) {
            refuse_stencil(f, "it traces");
        } else if (may_be_reordered(exp_nest(exp))) {
            refuse_stencil(f, "each point folds floats, in an order that tiles could change");
        } else if (exp->kind == EXP_BRANCH && exp->branch.arms.count == 2 &&
                   operand_prim(exp->branch.selector) == PRIM_BOOL &&
                   !(stm->attributes & ATTRIBUTE_SHORTCUT)) {
            EACH_INDEX (i, exp->branch.arms) {
                int known = assume_branch(f, exp->branch.selector,
                                          exp->branch.arms.at[0].value.integer != i);
                find_reads(visitor, &exp->branch.arms.at[i].body);
                context_retract(&f->context, known);
            }
        } else {
            visit_exp(visitor, (Exp *)exp);
        }
    }
    visit_operands(visitor, (Operands *)&(*body)->results);
}

/* Only the innermost body of a stage may read fields. */
static void find_reach(StencilFinder *f, int index)
{
    Stencil *s = f->stencil;
    Stage *stage = &s->stages.at[index];
    EACH_INDEX (axis, s->extents) {
        bool is_last = axis == s->extents.count - 1;
        const Body *body =
            NEW(Body, stage->stms[axis], is_last ? stage->nest->body->results : (Operands){0});
        f->stage = is_last ? index : -1;
        f->radius[axis] = 0;
        find_reads(&f->visitor, &body);
    }
    EACH_INDEX (axis, s->extents)
        stage->reach[axis] = f->radius[axis] + (index > 0 ? stage[-1].reach[axis] : 0);
}

/* A row stays until its last reader has passed. That may be whoever takes the loop's results. */
static void find_windows(StencilFinder *f)
{
    Stencil *s = f->stencil;
    EACH (param, operands_of(s->loop->params))
        if (stencil_ref(s, param))
            PUSH(f->reads, (RowRead){*stencil_ref(s, param), -1});
    EACH (read, f->reads) {
        Field *field = &s->fields.at[read.ref.field];
        int lag = read.ref.age * LAST(s->stages).reach[0] - s->stages.at[field->stage].reach[0] +
                  (read.stage < 0 ? 0 : s->stages.at[read.stage].reach[0]);
        int rows = lag + read.radius + 1;
        field->window = field->window > rows ? field->window : rows;
    }
}

const char *stencil_find(const Stm *stm, int axes, Stencil *s)
{
    const Loop *loop = &stm->exp.loop;
    StencilFinder f = {{VISIT_READ, find_other_use, NULL, find_reads}, s, .stage = -1};
    *s = (Stencil){loop};
    if (axes > MOST_AXES)
        return "its arrays have too many dimensions";
    var_set_add_all(&f.outside, stm_free_vars(stm));
    EACH (param, loop->params)
        if (param->type.shape.count >= axes)
            s->extents = TAKE(param->type.shape, axes);
    if (s->extents.count == 0)
        return "its arrays have too few dimensions";
    EACH (extent, s->extents) {
        if (extent.var && !var_set_has(&f.outside, extent.var))
            return "its arrays change in size";
        context_assume_order(&f.context, operand_size(0), 1, extent, (Reason){GROUND_BRANCH});
        context_assume_order(&f.context, extent, 1, operand_size(STENCIL_EXTENT_LIMIT),
                             (Reason){GROUND_BRANCH});
    }
    EACH (step, loop->body->stms) {
        if (stm_is_plain(step))
            PUSH(s->uniform, step);
        else
            find_stages(&f, step, (Stage){0});
    }
    EACH_INDEX (i, loop->params)
        if (loop->params.at[i]->type.shape.count > 0)
            find_age(&f, i);
    const Body *uniform = NEW(Body, s->uniform);
    find_reads(&f.visitor, &uniform);
    for (int i = 0; !f.refusal && i < s->stages.count; i++)
        find_reach(&f, i);
    if (!f.refusal)
        find_windows(&f);
    return f.refusal;
}

/* ---- Before the proofs ---- */

static bool is_shifted_read(const Stm *load, const Loop *loop)
{
    const Var *array = load->exp.index.array.var;
    bool is_carried =
        vars_find(loop->params, array) >= 0 ||
        (array->id > loop->counter->id && array->definition && exp_nest(&array->definition->exp));
    EACH (subscript, is_carried ? load->exp.index.slice : (Slice){0})
        if (operand_definition(subscript.start, EXP_APPLY))
            return true;
    return false;
}

bool looks_like_stencil(const Stm *stm, void *unused)
{
    const Loop *loop = &stm->exp.loop;
    (void)unused;
    EACH (step, stm->exp.kind == EXP_LOOP && !loop->condition ? loop->body->stms : (Stms){0}) {
        const Nest *nest = exp_nest(&step->exp);
        EACH (load, nest && nest_is_map(nest) ? body_loads(nest->body) : (Stms){0})
            if (is_shifted_read(load, loop))
                return true;
    }
    return false;
}

int loop_rank(const Loop *loop)
{
    int rank = 1;
    EACH (param, loop->params)
        rank = param->type.shape.count > rank ? param->type.shape.count : rank;
    return rank;
}
