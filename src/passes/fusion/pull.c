/* Producer-consumer fusion by inlining, as with pull arrays. A map whose arrays are only ever read
 * by element is replaced by its body at each read:
 *
 *     let ys = map i < n { f xs[i] }          =>  let zs = map j < n { g (f xs[n - 1 - j]) }
 *     let zs = map j < n { g ys[n - 1 - j] }
 *
 * Any indices will do, so fusion passes through transposes, reshapes, slices and gathers. It is
 * legal if what the map reads is not consumed before those reads. It is done if no element would be
 * computed twice, or if computing one costs about as much as fetching it. */
#include "ir/copy.h"
#include "ir/tables/wise.h"
#include "passes/fusion/fusion.h"
#include "passes/rules.h"

#include <limits.h>

DEFINE_RULE(RULE_PULL, "pull-map");

enum {
    MOST_SITES = 8,
    CHEAP_ARITHMETIC = COST_COSTLY - 1, /* may be repeated at every site */
    FREE_ARITHMETIC = 3,                /* may be repeated without limit */
    CHEAP_PREFIX = 3 * COST_COSTLY,     /* work for a row that may be repeated for its elements */
};

typedef struct Producer Producer;

/* A body, and the way to it from its function. */
typedef struct BodyPath {
    const struct BodyPath *parent;
    const Stm *stm; /* whose body it is */
    const Body *body;
    Producer *producer; /* if that statement is one */
} BodyPath;

/* The reads, in one body, of one element of each of a producer's arrays. */
typedef struct {
    const BodyPath *level;
    Operands shape, indices; /* of the view that is read */
    const Stm *first;
    int last_position;
    Operands values; /* while the program is rebuilt: the elements */
} ReadSite;

/* What it takes to compute one element, the producers that are pulled into it included. */
typedef struct {
    int cost, reads;
    int prefix; /* the part of the cost that a whole row shares */
    unsigned hazards;
    int deadline; /* the position at which the first of its inputs is consumed */
} ElementCost;

/* Perfectly nested maps. */
struct Producer {
    const Stm *stm;
    const BodyPath *level;
    const Body *innermost;
    VEC(ReadSite *) sites;
    bool escapes, pulled;
    ElementCost work;
};

/* One of a producer's arrays, or a reshaping of it; or an element that is read from either. */
typedef struct {
    Producer *producer;
    int result;
    ReadSite *site; /* of an element */
} Origin;

typedef struct {
    Copier copier; /* first surveys the program, as a reading visitor, and then rebuilds it */
    IdMap origins;
    IdMap consumed_at;
    VEC(Producer *) producers; /* each after those that it reads */
    const BodyPath *level;
    BodyPath next; /* for the bodies of the statement in hand */
    int position;
} Puller;

/* ---- Finding producers and their sites ---- */

static const Nest *plain_map(const Stm *stm)
{
    const Nest *nest = stm ? exp_as_op(&stm->exp, &op_screma) : NULL;
    return nest && nest_is_map(nest) && nest->accumulators.count == 0 ? nest : NULL;
}

/* The map in this one's body that gives all its rows, if they are arrays. */
static const Stm *row_map(const Nest *nest)
{
    Operand first = nest->body->results.at[0];
    return operand_is_array(first) ? first.var->definition : NULL;
}

static bool gives_rows(const Stm *inner, const Body *body)
{
    bool local = false;
    EACH (stm, body->stms)
        local = local || stm == inner;
    EACH (row, body->results)
        if (inner ? !row.var || row.var->definition != inner : operand_is_array(row))
            return false;
    return !inner || (local && plain_map(inner));
}

static Producer *producer_new(const Stm *stm, const BodyPath *level)
{
    ElementCost work = {.hazards = stm_hazards(stm), .deadline = INT_MAX};
    for (const Nest *nest = plain_map(stm); nest;) {
        const Stm *inner = row_map(nest);
        if (!gives_rows(inner, nest->body))
            return NULL;
        work.prefix = work.cost;
        EACH (part, nest->body->stms) {
            work.cost += part == inner || work.cost > COST_UNBOUNDED ? 0 : stm_cost(part);
            work.reads += part->exp.kind == EXP_INDEX;
        }
        if (!inner)
            return NEW(Producer, stm, level, nest->body, .work = work);
        nest = plain_map(inner);
    }
    return NULL;
}

static Origin *origin_of(const Puller *p, Operand operand)
{
    return operand.var ? id_map_get(&p->origins, operand.var->id) : NULL;
}

static ReadSite *site_for(Puller *p, Producer *producer, const Stm *read)
{
    ReadSite wanted = {p->level, operand_shape(read->exp.index.array), {0}, read};
    EACH (subscript, read->exp.index.slice)
        PUSH(wanted.indices, subscript.start);
    EACH (site, producer->sites)
        if (site->level == wanted.level && operands_equal(site->shape, wanted.shape) &&
            operands_equal(site->indices, wanted.indices))
            return site;
    PUSH(producer->sites, duplicate(&wanted, sizeof wanted));
    producer->escapes = producer->sites.count > MOST_SITES;
    return LAST(producer->sites);
}

/* Whether the statement reads or reshapes a producer's array in a way that can be followed. */
static bool survey_read(Puller *p, const Stm *stm)
{
    ExpKind kind = stm->exp.kind;
    const Var *var = stm->pattern.at[0];
    bool reads = kind == EXP_INDEX && var->type.shape.count == 0;
    const Origin *source = reads || kind == EXP_RESHAPE || kind == EXP_COERCE
                               ? origin_of(p, exp_source(&stm->exp))
                               : NULL;
    if (!source || source->producer->escapes)
        return false;
    Origin *origin = NEW(Origin, source->producer, source->result);
    if (reads) {
        origin->site = site_for(p, source->producer, stm);
        origin->site->last_position = p->position;
    }
    id_map_put(&p->origins, var->id, origin);
    return true;
}

static void survey_use(Visitor *v, Operand *operand)
{
    const Origin *origin = operand_is_array(*operand) ? origin_of((Puller *)v, *operand) : NULL;
    if (origin)
        origin->producer->escapes = true;
}

static void survey_stm(Puller *p, const Stm *stm)
{
    p->position++;
    EACH (var, stm_consumed(stm))
        if (!id_map_get(&p->consumed_at, var->id))
            id_map_put(&p->consumed_at, var->id, NEW(int, p->position));
    if (survey_read(p, stm))
        return;
    Producer *producer = producer_new(stm, p->level);
    p->next = (BodyPath){p->level, stm, NULL, producer};
    visit_exp(&p->copier.visitor, (Exp *)&stm->exp);
    if (!producer)
        return;
    PUSH(p->producers, producer);
    EACH_INDEX (i, stm->pattern)
        id_map_put(&p->origins, stm->pattern.at[i]->id, NEW(Origin, producer, i));
}

static void survey_body(Visitor *v, const Body **body)
{
    Puller *p = (Puller *)v;
    BodyPath next = p->next;
    p->level = NEW(BodyPath, next.parent, next.stm, *body, next.producer);
    EACH (stm, (*body)->stms)
        survey_stm(p, stm);
    visit_operands(v, (Operands *)&(*body)->results);
    p->level = next.parent;
    p->next = next;
}

/* ---- Deciding ---- */

/* Whether the index is the counter, shifted or mirrored. Older variables cannot depend on it. */
static bool follows(Operand index, const Var *counter, int oldest)
{
    const Exp *exp = operand_definition(index, EXP_APPLY);
    if (!exp || (exp->apply.op != SCALAR_ADD && exp->apply.op != SCALAR_SUB))
        return index.var == counter;
    const Operand *x = exp->apply.arguments.at;
    for (int i = 0; i < 2; i++)
        if (!x[!i].var || x[!i].var->id < oldest)
            return x[i].var && x[i].var->id >= oldest && follows(x[i], counter, oldest);
    return false;
}

/* The counter of the nest whose body, or `after`, this is. */
static const Var *level_counter(const BodyPath *level)
{
    const Nest *nest = exp_nest(&level->stm->exp);
    bool per_point = nest && (level->body == nest->body || level->body == nest->after.body);
    return per_point ? nest->space.at[0] : NULL;
}

/* How a site is reached from its producer's body. */
typedef struct {
    bool reachable; /* false from a constant to a function */
    int repetitions;
    bool at_most_once, exactly_once; /* for each element */
} Reach;

static Reach site_reach(const Producer *producer, const ReadSite *site)
{
    Reach reach = {true, 0, true, true};
    int oldest = INT_MAX;
    for (const BodyPath *level = site->level; level != producer->level; level = level->parent) {
        if (!level->stm)
            return (Reach){0};
        oldest = level_counter(level) ? level_counter(level)->id : oldest;
    }
    for (const BodyPath *level = site->level; level != producer->level; level = level->parent) {
        if (level->stm->exp.kind == EXP_BRANCH) {
            reach.exactly_once = false;
            continue;
        }
        const Var *counter = level_counter(level);
        bool followed = false, covered = false;
        EACH_INDEX (i, site->indices) {
            Operand index = site->indices.at[i];
            followed |= counter && follows(index, counter, oldest);
            covered |=
                counter && index.var == counter && operand_equal(counter->limit, site->shape.at[i]);
        }
        reach.repetitions++;
        reach.at_most_once &= followed && level->stm->attributes == producer->stm->attributes;
        reach.exactly_once &= covered;
    }
    reach.exactly_once &= reach.repetitions == site->indices.count;
    return reach;
}

/* Recomputing pays if it is little arithmetic, and no more traffic than storing and loading. */
static bool is_cheap_at(const Producer *producer, const ReadSite *site, Reach reach)
{
    ElementCost work = producer->work;
    int sites = producer->sites.count, arithmetic = work.cost - COST_READ * work.reads;
    if (work.hazards & (HAZARD_FAILS | HAZARD_DISTINCT))
        return false;
    if (work.reads == 0 && arithmetic <= FREE_ARITHMETIC)
        return true;
    return arithmetic <= CHEAP_ARITHMETIC && sites * work.reads <= work.reads + 1 + sites &&
           reach.repetitions <= site->indices.count;
}

/* An element that goes unread must not be one that would have failed. */
static bool is_moved_to(const Producer *producer, Reach reach)
{
    ElementCost work = producer->work;
    return producer->sites.count == 1 && reach.at_most_once && work.prefix <= CHEAP_PREFIX &&
           (reach.exactly_once || !(work.hazards & HAZARD_FAILS));
}

static const char *site_obstacle(const Producer *producer, const ReadSite *site)
{
    Reach reach = site_reach(producer, site);
    if (!reach.reachable)
        return "it is a top-level constant";
    if (site->last_position >= producer->work.deadline)
        return "an array that it reads is updated first";
    if (is_moved_to(producer, reach) || is_cheap_at(producer, site, reach))
        return NULL;
    bool fails = producer->work.hazards & HAZARD_FAILS;
    const char *risk = fails ? "contains a check" : "costs too much to repeat";
    if (producer->sites.count > 1)
        return format("it is read in %d places, and %s", producer->sites.count, risk);
    if (!reach.at_most_once)
        return format("an element may be read many times, and %s", risk);
    return fails && !reach.exactly_once ? "an element that goes unread might have failed a check"
                                        : "the work that a row shares would be repeated";
}

/* Null if it is to be pulled. */
static const char *producer_obstacle(const Puller *p, Producer *producer)
{
    if (producer->escapes)
        return producer->sites.count > MOST_SITES ? "it is read in too many places"
                                                  : "the array is also needed whole";
    EACH (input, stm_uses(producer->stm)) {
        EACH (var, operand_storage(operand_of(input))) {
            const int *position = id_map_get(&p->consumed_at, var->id);
            if (position && *position < producer->work.deadline)
                producer->work.deadline = *position;
        }
    }
    const char *obstacle = NULL;
    EACH (site, producer->sites)
        obstacle = obstacle ?: site_obstacle(producer, site);
    return obstacle;
}

static bool is_inside(const BodyPath *level, const Body *body)
{
    while (level && level->body != body)
        level = level->parent;
    return level;
}

/* The producers around a site take on the work that is pulled there. */
static void charge(const Producer *pulled, const ReadSite *site)
{
    ElementCost added = pulled->work;
    int cost = added.cost < COST_UNBOUNDED ? added.cost - COST_READ : COST_UNBOUNDED;
    for (const BodyPath *level = site->level; level != pulled->level; level = level->parent) {
        if (!level->producer)
            continue;
        ElementCost *work = &level->producer->work;
        work->cost += cost;
        work->prefix += is_inside(site->level, level->producer->innermost) ? 0 : cost;
        work->reads += added.reads - 1;
        work->hazards |= added.hazards;
        work->deadline = added.deadline < work->deadline ? added.deadline : work->deadline;
    }
}

/* ---- Rebuilding ---- */

/* The indices, in an array of shape `to`, of the element that these name in shape `from`. */
static Operands emit_reindex(Builder *b, Operands indices, Operands from, Operands to)
{
    Operand flat = operand_size(0);
    EACH_INDEX (i, indices)
        flat =
            emit_binary(b, SCALAR_ADD, emit_binary(b, SCALAR_MUL, flat, from.at[i]), indices.at[i]);
    Operands result = ZEROED(Operands, to.count);
    for (int i = to.count - 1; i > 0; i--) {
        Operand row = emit_binary(b, SCALAR_UDIV, flat, to.at[i]);
        result.at[i] = emit_binary(b, SCALAR_SUB, flat, emit_binary(b, SCALAR_MUL, row, to.at[i]));
        flat = row;
    }
    result.at[0] = flat;
    return result;
}

static Operand emit_guarded(Builder *b, Operands certificates, Operand value)
{
    return emit_certified(b, certificates, (Exp){EXP_USE, .use = {value}}).at[0];
}

/* The element of each of the map's arrays at these indices. */
static Operands emit_elements(Copier *c, const Stm *map, Operands indices, Operands certificates)
{
    const Nest *nest = plain_map(map);
    const Stm *inner = row_map(nest);
    certificates = CONCAT(certificates, copy_operands(c, map->certificates));
    copier_map(c, nest->space.at[0], emit_guarded(c->builder, certificates, indices.at[0]));
    EACH_SLOT (stm, nest->body->stms)
        if (*stm != inner)
            copy_stms(c, (Stms){stm, 1});
    Operands deeper =
        inner ? emit_elements(c, inner, DROP(indices, 1), certificates) : (Operands){0};
    Operands elements = {0};
    EACH (result, nest->body->results)
        PUSH(elements, inner ? deeper.at[var_position(result.var)]
                             : emit_guarded(c->builder, certificates, copy_operand(c, result)));
    return elements;
}

static void pull_element(Copier *c, const Stm *read, const Origin *origin)
{
    ReadSite *site = origin->site;
    const Stm *map = origin->producer->stm;
    Operands certificates = copy_operands(c, read->certificates);
    bool reshaped = false;
    for (const Stm *view = read; (view = exp_source(&view->exp).var->definition) != map;) {
        APPEND(certificates, copy_operands(c, view->certificates));
        reshaped |= view->exp.kind == EXP_RESHAPE;
    }
    if (read == site->first) {
        Operands indices = copy_operands(c, site->indices);
        if (reshaped)
            indices = emit_reindex(c->builder, indices, copy_operands(c, site->shape),
                                   copy_operands(c, map->pattern.at[origin->result]->type.shape));
        site->values = emit_elements(c, map, indices, certificates);
    }
    Operand element = emit_guarded(c->builder, certificates, site->values.at[origin->result]);
    copier_map_all(c, read->pattern, LIST(Operands, element));
}

static void pull_stm(Copier *c, const Stm *stm)
{
    const Origin *origin = origin_of((Puller *)c, operand_of(stm->pattern.at[0]));
    if (!origin || !origin->producer->pulled)
        copy_stm(c, stm);
    else if (origin->site)
        pull_element(c, stm, origin);
}

static void survey(Puller *p, const Program *program)
{
    p->copier.visitor = (Visitor){VISIT_READ, survey_use, NULL, survey_body};
    visit_body(&p->copier.visitor, (const Body **)&program->constants);
    EACH (function, program->functions)
        visit_body(&p->copier.visitor, (const Body **)&function->body);
}

IdMap program_pull_obstacles(const Program *program)
{
    Puller p = {0};
    IdMap obstacles = {0};
    survey(&p, program);
    EACH (producer, p.producers)
        id_map_put(&obstacles, producer->stm->pattern.at[0]->id, producer_obstacle(&p, producer));
    return obstacles;
}

/* The outermost statement around a site that is not around its producer too. */
static const Stm *site_consumer(const Producer *producer, const ReadSite *site)
{
    const Stm *consumer = site->first;
    for (const BodyPath *level = site->level; level != producer->level; level = level->parent)
        consumer = level->stm;
    return consumer;
}

const Program *program_pull(const Program *program)
{
    Puller p = {0};
    survey(&p, program);
    bool any = false;
    EACH (producer, p.producers) {
        if (!rule_permitted(RULE_PULL) || producer_obstacle(&p, producer))
            continue;
        any = producer->pulled = true;
        rule_applied(RULE_PULL, producer->stm, NULL);
        EACH (site, producer->sites) {
            charge(producer, site);
            remark_fusion(producer->stm, "computed inside", site_consumer(producer, site));
        }
    }
    if (!any)
        return program;
    Builder builder = {lore_without_derived(program->lore)};
    copier_init(&p.copier, &builder);
    p.copier.statement = pull_stm;
    return copy_program(&p.copier, program);
}
