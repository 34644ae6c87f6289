/* Where a loop reads and writes the arrays that it changes in place. */
#include "ir/tables/aliases.h"
#include "passes/ad/loops.h"

Ints loop_changed_arrays(const Loop *loop)
{
    Ints positions = {0};
    Bools consumes = loop_consumes(loop);
    EACH_INDEX (i, loop->params) {
        Type type = loop->params.at[i]->type;
        if (consumes.at[i] && type.kind == KIND_ARRAY && type.prim != PRIM_UNIT)
            PUSH(positions, i);
    }
    return positions;
}

/* ---- Normalising ---- */

typedef struct {
    Copier copier;
    VarSet versions, consumed;
} Normaliser;

/* A condition can record nothing, so the body of a `while` loop works it out. The last parameter
 * then counts the iterations. */
static void rotate_loop(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    int first = b->stms.count;
    Loop loop = copy_exp(c, &stm->exp).loop;
    Lambda test = {loop.params, loop.condition};
    Operand continues = loop_add_param(&loop, emit_apply(b, test, loop.initial).at[0]);
    Operand done = loop_add_param(&loop, operand_size(0));
    loop.condition = body_close(b, body_open(b), LIST(Operands, continues));
    Stms outer = body_open(b);
    b->stms = loop.body->stms;
    Operands next = CONCAT(loop.body->results, emit_apply(b, test, loop.body->results));
    PUSH(next, emit_plus(b, done, operand_size(1)));
    loop.body = body_close(b, outer, next);
    Operands results = emit(b, (Exp){EXP_LOOP, .loop = loop});
    copier_map_all(c, stm->pattern, TAKE(results, stm->pattern.count));
    certify_from(b, first, copy_operands(c, stm->certificates));
}

/* For each element of a histogram, one that stands for all those with the same bin; or -1. */
static Operand emit_representatives(Builder *b, LoneFold lone)
{
    Operands bins = TAKE(lone.inputs, lone.fold.rank);
    Operands shape = TAKE(operand_shape(lone.fold.destinations.at[0]), bins.count);
    Operands claims = LIST(Operands, emit_sink(b, type_array(type_scalar(PRIM_I64), shape)));
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operand next =
        emit_write(b, claims.at[0], emit_index_each(b, bins, each.indices), each.indices.at[0]);
    claims = emit_each(b, EXP_CLOSE, tabulation_close(b, each, claims, LIST(Operands, next)));

    each = tabulation_open(b, LIST(Operands, lone.width));
    Operands bin = emit_index_each(b, bins, each.indices);
    Operand within = emit_within(b, bin, shape);
    Stms outer = body_open(b);
    Operands claimant = emit_index_each(b, claims, bin);
    claimant = emit_guarded(b, outer, within, claimant, LIST(Operands, operand_size(-1)));
    return tabulation_map(b, each, claimant).at[0];
}

/* A histogram as plain reads and writes: it gathers the bins that it has elements for, folds into
 * those, and scatters them back. */
static Operands emit_local_histogram(Builder *b, LoneFold lone)
{
    Operands bins = TAKE(lone.inputs, lone.fold.rank), whole = lone.fold.destinations;
    Operand representatives = emit_representatives(b, lone);
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands rows = emit_rows_or_zeros(b, whole, emit_index_each(b, bins, each.indices));
    lone.fold.destinations = tabulation_map(b, each, rows);
    lone.fold.rank = 1;
    lone.inputs = CONCAT(LIST(Operands, representatives), DROP(lone.inputs, bins.count));
    Operands folded = emit_lone_fold(b, lone);

    Accumulate write = {emit_each(b, EXP_OPEN, whole)};
    each = tabulation_open(b, LIST(Operands, lone.width));
    Operand own = emit_index(b, representatives, each.indices);
    own = emit_binary(b, SCALAR_EQ, own, each.indices.at[0]);
    write.indices = emit_index_each(b, bins, each.indices);
    write.indices.at[0] = emit_select(b, own, write.indices.at[0], operand_size(-1));
    write.values = emit_index_each(b, folded, each.indices);
    Operands next = emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
    return emit_each(b, EXP_CLOSE, tabulation_close(b, each, write.accumulators, next));
}

static void part_nest(Copier *c, const Stm *stm, FoldEmitter *emit_fold)
{
    int first = c->builder->stms.count;
    Exp exp = copy_exp(c, &stm->exp);
    copier_map_all(c, stm->pattern, emit_fission(c->builder, exp_nest(&exp), emit_fold));
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
}

/* A scan's body has no accumulators, so its reads move to a map. */
static bool scans_a_version(const Normaliser *n, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    return nest && nest->after.body && var_set_has_any(&n->versions, stm_free_vars(stm));
}

/* The way back through a histogram of sums reads nothing of its bins. */
static bool reads_its_bins(Normaliser *n, const Stm *stm)
{
    const Nest *nest = exp_as_op(&stm->exp, &op_hist);
    EACH (fold, nest ? nest->folds : (Folds){0})
        EACH (destination, fold.destinations)
            if (var_set_has(&n->versions, destination.var) &&
                !lambda_is_sum(n->copier.builder, fold.op))
                return true;
    return false;
}

static bool reads_reshaped(const Normaliser *n, const Stm *stm)
{
    Operand array = stm->exp.kind == EXP_INDEX ? stm->exp.index.array : (Operand){0};
    return var_set_has(&n->versions, array.var) && operand_definition(array, EXP_RESHAPE) &&
           !var_set_has(&n->consumed, array.var) && stm->pattern.at[0]->type.kind == KIND_NUMBER;
}

/* A reshaped array that is only read would start an adjoint of its own, so the element is read from
 * the original. */
static void read_original(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    Index read = copy_exp(c, &stm->exp).index;
    const Stm *reshape = stm->exp.index.array.var->definition;
    Operand array = copy_operand(c, reshape->exp.reshape.array), position = operand_size(0);
    EACH_INDEX (d, read.slice) {
        position = emit_binary(b, SCALAR_MUL, position, operand_shape(read.array).at[d]);
        position = emit_plus(b, position, read.slice.at[d].start);
    }
    Slice element =
        slice_at(operand_shape(array), emit_unflatten(b, position, operand_shape(array)));
    Operands certificates = copy_operands(c, CONCAT(stm->certificates, reshape->certificates));
    copier_map_all(c, stm->pattern,
                   emit_certified(b, certificates, (Exp){EXP_INDEX, .index = {array, element}}));
}

static void normalise_stm(Copier *c, const Stm *stm)
{
    if (stm->exp.kind == EXP_LOOP && stm->exp.loop.condition)
        rotate_loop(c, stm);
    else if (reads_its_bins((Normaliser *)c, stm))
        part_nest(c, stm, emit_local_histogram);
    else if (scans_a_version((Normaliser *)c, stm))
        part_nest(c, stm, emit_lone_fold);
    else if (reads_reshaped((Normaliser *)c, stm))
        read_original(c, stm);
    else
        copy_stm(c, stm);
}

static bool note_consumed(const Stm *stm, void *consumed)
{
    var_set_add_all(consumed, stm_consumed(stm));
    return false;
}

const Stm *loop_normalised(Builder *b, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    Normaliser n = {0};
    copier_init(&n.copier, b);
    n.copier.statement = normalise_stm;
    body_contains(loop->body, note_consumed, &n.consumed);
    EACH (i, loop_changed_arrays(loop))
        var_set_add_all(&n.versions, array_versions(loop->params.at[i], loop->body->stms).vars);
    return stm_detached(b, copy_exp(&n.copier, &stm->exp));
}

/* ---- Finding accesses ---- */

typedef struct {
    ArrayUses uses;
    VarSet recalled; /* the reads that have a tape already */
} ArrayUseSurvey;

static bool note_recalled(const Stm *stm, void *recalled)
{
    const Derivative *recall = exp_as_op(&stm->exp, &op_recall);
    if (recall && recall->point.at[0].var)
        var_set_add(recalled, recall->point.at[0].var);
    return false;
}

static void note_write(ArrayUses *t, const Stm *stm, Slice slice, Vars counters)
{
    Operands shape = CONCAT(slice_shape(slice), LIST(Operands, operand_size(slice.count)));
    PUSH(t->writes,
         NEW(ElementUse, stm, slice, counters, type_array(type_scalar(PRIM_I64), shape)));
}

static void survey_body(ArrayUseSurvey *s, const Body *body, Vars counters);

static void survey_stm(ArrayUseSurvey *s, const Stm *stm, Vars counters)
{
    ArrayUses *t = &s->uses;
    const Exp *exp = &stm->exp;
    const Nest *nest = exp_nest(exp);
    bool hands_on = var_set_has_any(&t->versions, stm->pattern);
    if (exp->kind == EXP_INDEX) {
        Var *value = stm->pattern.at[0];
        if (!var_set_has(&s->recalled, value))
            PUSH(t->reads, NEW(ElementUse, stm, exp->index.slice, counters, value->type));
    } else if (exp->kind == EXP_UPDATE && var_set_has(&t->versions, exp->update.array.var)) {
        note_write(t, stm, exp->update.slice, counters);
    } else if (exp->kind == EXP_ACCUMULATE && hands_on) {
        EACH (var, stm->pattern)
            if (var_set_has(&t->versions, var))
                note_write(t, stm, slice_at(var->type.shape, exp->accumulate.indices), counters);
    } else if (exp->kind == EXP_BRANCH) {
        EACH (arm, exp->branch.arms)
            survey_body(s, arm.body, counters);
    } else if (exp->kind == EXP_LOOP) {
        Var *counter = exp->loop.condition ? LAST(exp->loop.params) : exp->loop.counter;
        survey_body(s, exp->loop.body, CONCAT(counters, LIST(Vars, counter)));
    } else if (nest && !nest->after.body) {
        t->written_otherwise |= hands_on && nest_is_histogram(nest);
        survey_body(s, nest->body, CONCAT(counters, nest->space));
    } else if (!hands_on || exp->kind == EXP_OP || exp->kind == EXP_UPDATE) {
        t->read_otherwise = true;
        t->written_otherwise |= hands_on;
    }
}

static void survey_body(ArrayUseSurvey *s, const Body *body, Vars counters)
{
    EACH (stm, body->stms)
        if (var_set_has_any(&s->uses.versions, stm_free_vars(stm)))
            survey_stm(s, stm, counters);
}

ArrayUses loop_array_uses(const Loop *loop, int position)
{
    ArrayUseSurvey s = {{array_versions(loop->params.at[position], loop->body->stms)}};
    body_contains(loop->body, note_recalled, &s.recalled);
    survey_body(&s, loop->body, LIST(Vars, loop->counter));
    return s.uses;
}

/* ---- How much they touch ---- */

enum {
    LONG = 1 << 30,
    FEW = 256, /* entries, that are worth their room beside any size that is not known */
};

Operands access_extents(const ElementUse *access)
{
    return CONCAT(space_shape(access->counters), access->entry.shape);
}

/* The product of some extents, in which the array's own sizes count as very long. Any other that is
 * not a constant counts as 1, and leaves the product `unsure`. */
static double guess_product(Operands extents, const Var *array, bool *unsure)
{
    double product = 1;
    EACH (extent, extents) {
        bool is_long = false;
        EACH (size, array->type.shape)
            is_long = is_long || size_is_about(extent, size);
        if (!extent.var && operand_prim(extent) != PRIM_UNIT)
            product *= scalar_real(extent.constant);
        else if (is_long)
            product *= LONG;
        else
            *unsure = true;
    }
    return product;
}

TapeSize accesses_tape_size(ElementUses accesses, const Var *array)
{
    bool unsure = false;
    double elements = guess_product(array->type.shape, array, &unsure), entries = 0;
    EACH (access, accesses)
        entries += guess_product(DROP(access_extents(access), 1), array, &unsure);
    if (entries >= elements)
        return TAPE_LARGER;
    return unsure || (elements >= LONG && entries > elements / LONG * FEW) ? TAPE_UNKNOWN
                                                                           : TAPE_SMALLER;
}
