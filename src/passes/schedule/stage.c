/* Staging: what several points would each read or work out is put in an array first. On a CPU that
 * is packing a panel, and on a GPU filling shared memory.
 *
 *     map i { map j { loop k { a[i, k] * f32(b[j, k]) } } }          stage(i, [k, j])
 *
 *     panel = map k_staged { map j_staged { f32(b[j, k]) } }
 *     map i { map j { loop k { a[i, k] * panel[k, j] } } }
 *
 * A value can be staged if it depends on nothing inside but those counters, and every point needs
 * it. If there are no other counters there is no reuse, and the gain is in the layout alone: then
 * only those loads are staged whose elements are neighbours in the order in which it is made. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_STAGE, "stage");

typedef struct {
    Copier copier;
    const Step *step;
    Axes path;       /* from the site to the innermost dimension */
    Vars dimensions; /* their counters */
    Stms stms;       /* that depend on no loop's state */
    Vars values;
    Operands panels;
} Staging;

/* Goes in until it has met `missing` dimensions, through axes whose limits are known outside. */
static bool find_path(Staging *s, Axis axis, int missing)
{
    PUSH(s->path, axis);
    Vars before = CLONE(s->dimensions);
    EACH_INDEX (i, s->step->names) {
        if (!before.at[i] && axis_is_named(axis, s->step->names.at[i])) {
            s->dimensions.at[i] = axis.counter;
            missing--;
        }
    }
    if (missing == 0)
        return true;
    Axis inner;
    EACH (stm, axis.body->stms)
        if (stm_is_axis(stm, &inner) && axis_is_regular_in(s->path.at[0], inner) &&
            find_path(s, inner, missing))
            return true;
    s->path.count--;
    s->dimensions = before;
    return false;
}

/* ---- Choosing values ---- */

static bool reads(const Stm *stm, void *unused)
{
    (void)unused;
    return stm_is_load(stm);
}

static bool all_in(const VarSet *set, Vars vars)
{
    EACH (var, vars)
        if (!var_set_has(set, var))
            return false;
    return true;
}

/* The message of an assertion has no say in whether it fails. */
static Vars stm_inputs(const Stm *stm)
{
    Stm silent = *stm;
    if (stm->exp.kind == EXP_ASSERT)
        silent.exp.assertion.message = (Message){0};
    return stm_free_vars(&silent);
}

/* Finds the statements that can be run ahead, with the other counters at 0, and the values that are
 * `known` whatever those are. Gives the ones among them that are read, or worked out from such. */
static VarSet find_loaded(Staging *s, VarSet *known)
{
    VarSet loaded = {0}, computable = {0};
    var_set_add_all(known, CONCAT(stm_free_vars(s->path.at[0].stm), s->dimensions));
    var_set_add_all(&computable, known->vars);
    EACH (axis, s->path) {
        var_set_add(&computable, axis.counter);
        EACH (stm, axis.body->stms) {
            if (!stm_is_plain(stm) || (stm->attributes & ATTRIBUTE_TENSOR) ||
                !all_in(&computable, stm_free_vars(stm)))
                continue;
            PUSH(s->stms, stm);
            var_set_add_all(&computable, stm->pattern);
            if (!all_in(known, stm_inputs(stm)))
                continue;
            var_set_add_all(known, stm->pattern);
            if (stm_contains(stm, reads, NULL) || var_set_has_any(&loaded, stm_free_vars(stm)))
                var_set_add_all(&loaded, stm->pattern);
        }
    }
    return loaded;
}

static bool is_worth_staging(const Staging *s, const Accesses *accesses, Var *value)
{
    int varying = 0;
    EACH (counter, s->dimensions)
        varying += operand_varies_with(accesses, operand_of(value), counter);
    if (value->type.kind != KIND_NUMBER || (varying < 2 && varying < s->dimensions.count))
        return false;
    const Var *along = s->dimensions.at[LAST(s->step->order)];
    return s->path.count > s->dimensions.count ||
           (stm_is_load(value->definition) &&
            load_stride(accesses, value->definition, along) == STRIDE_UNIT);
}

/* With reuse, the last values before the other counters come in. */
static void choose_values(Staging *s)
{
    VarSet known = {0}, loaded = find_loaded(s, &known), needed = {0};
    const Body *innermost = LAST(s->path).body;
    var_set_add_all(&needed, s->path.count > s->dimensions.count
                                 ? body_free_vars(body_without(innermost, known.vars))
                                 : loaded.vars);
    const Accesses *accesses = body_accesses(&(Body){LIST(Stms, s->path.at[0].stm)}, (Vars){0});
    EACH (stm, innermost->stms)
        EACH (var, stm->pattern)
            if (var_set_has(&loaded, var) && var_set_has(&needed, var) &&
                is_worth_staging(s, accesses, var))
                PUSH(s->values, var);
}

/* ---- Rewriting ---- */

static bool is_positive(Operand limit)
{
    const Exp *exp = operand_definition(limit, EXP_APPLY);
    return exp && exp->apply.op == SCALAR_MAX && operand_is(LAST(exp->apply.arguments), 1);
}

/* If another axis has no points then nothing is read, and so nothing may be. */
static Operands emit_shape(Builder *b, const Staging *s)
{
    Operands shape = space_shape(s->dimensions);
    EACH (axis, s->path) {
        if (vars_find(s->dimensions, axis.counter) >= 0 || is_positive(axis.counter->limit))
            continue;
        Operand has_points = emit_binary(b, SCALAR_LT, operand_size(0), axis.counter->limit);
        shape.at[0] = emit_select(b, has_points, shape.at[0], operand_size(0));
    }
    return shape;
}

static Operands emit_maps(Copier *c, const Staging *s, Operands shape, Ints order)
{
    if (order.count == 0)
        return copy_inline(c, &(Body){s->stms, operands_of(s->values)});
    const Var *counter = s->dimensions.at[order.at[0]];
    OpenAxis map = map_open(c->builder, format("%s_staged", counter->name), shape.at[order.at[0]],
                            (Operands){0});
    copier_map(c, counter, map.index);
    return axis_close(c->builder, map, emit_maps(c, s, shape, DROP(order, 1)));
}

static Operands emit_panels(Builder *b, const Staging *s)
{
    Operands shape = emit_shape(b, s), certificates = {0};
    Ints order = s->step->order, inverse = ZEROED(Ints, order.count);
    bool in_order = true;
    EACH_INDEX (i, order) {
        inverse.at[order.at[i]] = i;
        in_order = in_order && order.at[i] == i;
    }
    Copier *c = copier_new(b);
    EACH (axis, s->path) {
        APPEND(certificates, axis.stm->certificates);
        copier_map(c, axis.counter, operand_size(0));
    }
    int first = b->stms.count;
    Operands panels = emit_maps(c, s, shape, order);
    certify_from(b, first, certificates);
    EACH_SLOT (panel, in_order ? (Operands){0} : panels)
        *panel = emit_copy(b, emit_value(b, (Exp){EXP_PERMUTE, .permute = {*panel, inverse}}));
    return panels;
}

static void read_panels(Copier *c, const Stm *stm)
{
    const Staging *s = (Staging *)c;
    copy_stm(c, stm);
    EACH (var, stm->pattern) {
        int position = vars_find(s->values, var);
        if (position >= 0)
            copier_map(c, var,
                       emit_index(c->builder, s->panels.at[position],
                                  copy_operands(c, operands_of(s->dimensions))));
    }
}

static const char *stage(Site *site)
{
    const Step *step = site->step;
    Staging s = {*copier_new(site->builder), step, .dimensions = ZEROED(Vars, step->names.count)};
    if (!find_path(&s, site->axis, step->names.count))
        return "the dimensions are not inside it, or differ from point to point";
    choose_values(&s);
    if (s.values.count == 0)
        return "nothing that it reads depends on those counters alone";
    s.panels = emit_panels(site->builder, &s);
    s.copier.statement = read_panels;
    site->results = copy_inline(
        &s.copier, &(Body){LIST(Stms, site->axis.stm), operands_of(site->axis.stm->pattern)});
    return NULL;
}

Step step_stage(const char *axis, Strings dimensions, Strings made)
{
    Step step = {RULE_STAGE, format("stage(%s, [%s])", axis, string_join(dimensions, ", ")), stage,
                 axis, dimensions};
    EACH (name, made)
        EACH_INDEX (i, dimensions)
            if (string_equal(name, dimensions.at[i]))
                PUSH(step.order, i);
    return step;
}
