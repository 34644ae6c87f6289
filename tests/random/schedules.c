#include "schedules.h"

#include "ir/tables/aliases.h"
#include "passes/schedule/schedule.h"
#include "support/remarks.h"

#include <stdlib.h>
#include <string.h>

#define MARK "-- schedule:"

enum { MOST_STEPS = 8, MOST_TRIES = 6, MOST_STMS = 600 };

/* The comment's first number. Any other value stands for the outermost nests. */
enum { INNER_NESTS = 7, TARGET_COUNT };

/* ---- The comment ---- */

const char *schedule_comment(Choices *choices, bool is_empty)
{
    if (is_empty)
        return MARK;
    Text text = {0};
    text_format(&text, MARK " %d", choose(choices, TARGET_COUNT));
    for (int steps = 1 + choose(choices, MOST_STEPS); steps > 0; steps--)
        text_format(&text, " %d", choose(choices, 1000000));
    return text_string(&text);
}

static bool is_written(const char *steps)
{
    return strchr(steps, '(') != NULL;
}

/* The words of the last comment above a place. A step that is written out is one word. */
static Strings words_at(Location location)
{
    const char *found = NULL, *line = location.source ? location.source->text : NULL;
    for (int i = 1; line && i < location.line; i++, line = strchr(line, '\n')) {
        line += *line == '\n';
        line += strspn(line, " ");
        found = strncmp(line, MARK, strlen(MARK)) == 0 ? line + strlen(MARK) : found;
    }
    const char *comment = found ? string_copy(found, strcspn(found, "\n")) : "";
    return string_split(comment, is_written(comment) ? ")" : " ");
}

static int number_in(const char *word)
{
    return (int)strtol(word, NULL, 10);
}

/* As a remark shows it. A second list for `stage` is the order in which it is made. */
static Step step_written(const char *text)
{
    Strings words = string_split(text, " (,[]"), lists = string_split(text, "[");
    if (words.count < 2)
        fatal_error("`%s` is no step", text);
    const char *kind = words.at[0], *axis = words.at[1], *other = words.at[2 % words.count];
    if (string_equal(kind, "split") && words.count == 5)
        return step_split_padded(axis, other, number_in(words.at[3]));
    if (string_equal(kind, "split"))
        return step_split(axis, other, operand_size(number_in(LAST(words))));
    if (string_equal(kind, "stage") && lists.count > 1)
        return step_stage(axis, string_split(lists.at[1], " ,]"), string_split(LAST(lists), " ,]"));
    Step steps[] = {step_serialise(axis),
                    step_pass_destinations(axis),
                    step_coalesce(axis, other),
                    step_distribute(axis, other),
                    step_interchange(axis, other),
                    step_jam(axis, number_in(other)),
                    step_widen(axis, number_in(other))};
    for (int i = 0; i < COUNT_OF(steps); i++)
        if (string_equal(kind, steps[i].rule))
            return steps[i];
    fatal_error("`%s` is no step", text);
}

/* ---- Axes ---- */

/* The names of an axis and those around it, outermost first, for every axis. */
typedef VEC(Strings) Paths;

typedef struct {
    Strings around;
    Paths *paths;
    Schedule *schedule; /* in which to name them; null if they have names */
} AxisFinder;

static void find_axes(AxisFinder finder, const Body *body)
{
    EACH (stm, body->stms) {
        AxisFinder inside = finder;
        const Nest *nest = exp_nest(&stm->exp);
        Axis axis;
        if (finder.schedule && nest)
            schedule_names(finder.schedule, nest->space, "i");
        else if (finder.schedule && stm_is_axis(stm, &axis))
            schedule_name(finder.schedule, axis.counter, "k");
        else if (stm_is_axis(stm, &axis) && axis.counter->name)
            PUSH(*finder.paths,
                 inside.around = CONCAT(finder.around, LIST(Strings, axis.counter->name)));
        EACH (inner, exp_bodies(&stm->exp))
            find_axes(inside, inner);
    }
}

/* ---- Steps ---- */

/* Where a step is to be tried: at the end of a path. */
typedef struct {
    Choices *choices;
    Schedule *schedule;
    Strings path;
    const char *outer, *axis, *fresh;
} Place;

static int small_size(Place p)
{
    static const int SIZES[] = {2, 1, 2, 3, 3, 4, 5};
    return CHOOSE_FROM(p.choices, SIZES);
}

static Strings shuffled(Choices *choices, Strings names)
{
    names = CLONE(names);
    for (int i = 1; i < names.count; i++) {
        int other = choose(choices, i + 1);
        const char *name = names.at[i];
        names.at[i] = names.at[other];
        names.at[other] = name;
    }
    return names;
}

static Step any_serialise(Place p)
{
    return step_serialise(p.axis);
}

static Step any_destinations(Place p)
{
    return step_pass_destinations(p.axis);
}

static Step any_split(Place p)
{
    Operand size = operand_size(small_size(p));
    if (choose(p.choices, 2)) {
        Builder *b = &p.schedule->sizes;
        Operand limit = exp_nest(&p.schedule->nest->exp)->space.at[0]->limit;
        size = emit_binary(b, SCALAR_ADD, size, emit_binary(b, SCALAR_AND, limit, operand_size(1)));
    }
    return step_split(p.axis, p.fresh, size);
}

static Step any_padded(Place p)
{
    return step_split_padded(p.axis, p.fresh, small_size(p));
}

static Step any_factor(Place p)
{
    return step_factor(p.outer, p.axis, p.fresh, operand_size(small_size(p)));
}

static Step any_coalesce(Place p)
{
    return step_coalesce(p.outer, p.axis);
}

static Step any_distribute(Place p)
{
    return step_distribute(p.outer, p.axis);
}

static Step any_interchange(Place p)
{
    return step_interchange(p.outer, p.axis);
}

static Step any_stage(Place p)
{
    Strings path = DROP(p.path, choose(p.choices, 2) * choose(p.choices, p.path.count));
    Strings dimensions = LIST(Strings, p.axis);
    EACH (name, path)
        if (choose(p.choices, 2) && !strings_include(dimensions, name))
            PUSH(dimensions, name);
    dimensions = shuffled(p.choices, dimensions);
    return step_stage(path.at[0], dimensions, shuffled(p.choices, dimensions));
}

static Step any_jam(Place p)
{
    return step_jam(p.axis, 1 + small_size(p) % 3);
}

static Step any_widen(Place p)
{
    return step_widen(p.axis, 2 << choose(p.choices, 4));
}

/* Those that often refuse weigh more, and those after which little else applies weigh less. */
static struct {
    const char *name;
    Step (*make)(Place place);
    int weight, axes, applied;
} kinds[] = {
    {"serialise", any_serialise, 3, 1},   {"pass-destinations", any_destinations, 1, 1},
    {"split", any_split, 2, 1},           {"padded", any_padded, 2, 1},
    {"factor", any_factor, 6, 2},         {"coalesce", any_coalesce, 3, 2},
    {"distribute", any_distribute, 3, 2}, {"interchange", any_interchange, 6, 2},
    {"stage", any_stage, 6, 1},           {"jam", any_jam, 2, 1},
    {"widen", any_widen, 2, 1},
};

static int nests_by_steps[MOST_STEPS + 1];

static int choose_kind(Choices *choices)
{
    Ints lots = {0};
    for (int kind = 0; kind < COUNT_OF(kinds); kind++)
        for (int i = 0; i < kinds[kind].weight; i++)
            PUSH(lots, kind);
    return lots.at[choose(choices, lots.count)];
}

static bool try_applying(Schedule *s, Step step, const Body **body)
{
    if (!rule_permitted(step.rule) || step_apply(s->sizes.lore, &step, body))
        return false;
    schedule_add(s, step);
    return true;
}

static bool try_step(int kind, Place place, const Body **body)
{
    Schedule *s = place.schedule;
    place.outer = place.path.at[place.path.count - kinds[kind].axes];
    place.axis = LAST(place.path);
    place.fresh = format("T%d", s->steps.count);
    bool applies = try_applying(s, kinds[kind].make(place), body);
    kinds[kind].applied += applies;
    return applies;
}

/* A fold must be a loop, and have a map to itself, before it can change places with that. */
static void clear_the_way(Place place, const Body **body)
{
    for (int kind = 0; kind < COUNT_OF(kinds); kind++)
        if ((kinds[kind].make == any_serialise || kinds[kind].make == any_distribute) &&
            choose(place.choices, 3) > 0)
            try_step(kind, place, body);
}

/* Tries a kind of step at a few places, and then another kind. */
static void take_step(Schedule *s, const Body **body, Choices *choices)
{
    Paths paths = {0};
    find_axes((AxisFinder){.paths = &paths}, *body);
    for (int try = 0, kind = 0; try < 2 * MOST_TRIES && paths.count > 0; try++) {
        kind = try % MOST_TRIES == 0 ? choose_kind(choices) : kind;
        Place place = {choices, s, paths.at[choose(choices, paths.count)]};
        if (place.path.count < kinds[kind].axes)
            continue;
        if (try % MOST_TRIES == MOST_TRIES / 2 && kinds[kind].axes == 2)
            clear_the_way(place, body);
        if (try_step(kind, place, body))
            return;
    }
}

/* ---- The pass ---- */

static const Body *scheduled(const Lore *lore, const Stm *stm, Strings words)
{
    Schedule *s = schedule_new(lore, stm);
    find_axes((AxisFinder){.schedule = s}, &(Body){LIST(Stms, stm)});
    const Body *body = schedule_open(s);
    EACH (word, words) {
        if (is_written(word))
            try_applying(s, step_written(word), &body);
        else if (number_in(word) != 0 && body_size(body) <= MOST_STMS)
            take_step(s, &body, &(Choices){.state = (uint64_t)number_in(word)});
    }
    nests_by_steps[s->steps.count < MOST_STEPS ? s->steps.count : MOST_STEPS]++;
    Strings texts = {0};
    EACH (step, s->steps)
        PUSH(texts, step.text);
    if (texts.count == 0)
        return NULL;
    remark(stm->location, "schedule", "%s", string_join(texts, " "));
    return schedule_close(s, body);
}

typedef struct {
    Copier copier;
    int depth; /* of nests */
} Scheduler;

static void schedule_stm(Copier *c, const Stm *stm)
{
    Scheduler *scheduler = (Scheduler *)c;
    const Nest *nest = exp_nest(&stm->exp);
    Strings words = nest && !nest->step ? words_at(stm->location) : (Strings){0};
    bool is_chosen = words.count > 0 && scheduler->depth >= (number_in(words.at[0]) == INNER_NESTS);
    const Body *body =
        is_chosen ? scheduled(c->builder->lore, stm, DROP(words, is_written(words.at[0]) ? 0 : 1))
                  : NULL;
    if (body)
        return copy_scheduled(c, stm, body);
    scheduler->depth += nest != NULL;
    copy_stm(c, stm);
    scheduler->depth -= nest != NULL;
}

static const Program *schedule_randomly(const Program *program)
{
    const Lore *lore = lore_with(&lore_kernels, &table_aliases);
    Scheduler scheduler = {*copier_new(NEW(Builder, lore))};
    scheduler.copier.statement = schedule_stm;
    return copy_program(&scheduler.copier, program_in_lore(program, lore));
}

Pipeline pipeline_scheduling_randomly(Pipeline pipeline)
{
    static const Pass PASS = {"schedule-randomly", "kernels", NULL, schedule_randomly};
    Pipeline longer = {0};
    EACH (pass, pipeline)
        APPEND(longer,
               pass == &pass_schedule_cpu ? LIST(Pipeline, &PASS, pass) : LIST(Pipeline, pass));
    return longer;
}

const char *schedules_tally(void)
{
    Text text = {0};
    text_put(&text, "steps:");
    for (int i = 0; i < COUNT_OF(kinds); i++)
        text_format(&text, "%s %s %d", i ? "," : "", kinds[i].name, kinds[i].applied);
    text_format(&text, "\nnests with 0, 1, ... %d or more steps:", MOST_STEPS);
    for (int i = 0; i <= MOST_STEPS; i++)
        text_format(&text, " %d", nests_by_steps[i]);
    return text_string(&text);
}
