/* What fusion did and did not do, as remarks and as a graph. The reasons are those that pulling and
 * merging give, so they cannot drift from the decisions. */
#include "ir/tables/wise.h"
#include "passes/fusion/fusion.h"
#include "passes/report.h"
#include "support/ambient.h"

#include <string.h>

void remark_fusion(const Stm *nest, const char *how, const Stm *other)
{
    if (ambient->remarks_wanted && other->location.source &&
        !string_equal(location_text(nest->location), location_text(other->location)))
        remark(nest->location, "fused", "this %s is %s the %s at %s", remark_noun(nest), how,
               remark_noun(other), remark_place(nest->location, other->location));
}

/* ---- Dependencies ---- */

typedef struct {
    const Stm *maker, *user;
    const Var *result;  /* of the maker */
    bool viewed;        /* the user sees it through a slice, a transpose or the like */
    const Stm *awaited; /* the last nest that must end before the user can start, or null */
} Dependency;

typedef VEC(Dependency) Dependencies;

static bool is_view(const Stm *stm)
{
    return stm && (exp_has(&stm->exp, NATURE_VIEW) || stm->exp.kind == EXP_CLOSE) &&
           stm->pattern.at[0]->type.kind == KIND_ARRAY;
}

/* Whether the nest gives this result row by row. */
static bool is_mapped(const Var *result)
{
    const Nest *nest = exp_nest(&result->definition->exp);
    return nest && var_position(result) >= nest_layout(nest).mapped;
}

/* `awaited` holds the same for earlier statements, by their first variable. */
static const Stm *last_awaited(Dependencies needs, const IdMap *awaited)
{
    const Stm *last = NULL;
    EACH (d, needs) {
        bool in_step = is_mapped(d.result) && exp_nest(&d.user->exp) && !d.viewed;
        const Stm *nest = exp_nest(&d.maker->exp) && !in_step
                              ? d.maker
                              : id_map_get(awaited, d.maker->pattern.at[0]->id);
        if (nest && (!last || nest->pattern.at[0]->id > last->pattern.at[0]->id))
            last = nest;
    }
    return last;
}

/* Those that start at a nest of this body, or at something that depends on one. Views are looked
 * through. */
static Dependencies body_dependencies(const Body *body)
{
    Dependencies all = {0};
    VarSet downstream = {0};
    IdMap awaited = {0};
    EACH (stm, body->stms) {
        VarSet seen = {0};
        Dependencies needs = {0};
        EACH (used, is_view(stm) ? (Vars){0} : stm_uses(stm)) {
            Var *result = used;
            while (is_view(result->definition))
                result = exp_source(&result->definition->exp).var;
            if (var_set_has(&downstream, result) && var_set_add(&seen, result))
                PUSH(needs, (Dependency){result->definition, stm, result, result != used});
        }
        if (needs.count == 0 && !exp_nest(&stm->exp))
            continue;
        var_set_add_all(&downstream, stm->pattern);
        const Stm *last = last_awaited(needs, &awaited);
        id_map_put(&awaited, stm->pattern.at[0]->id, last);
        EACH_SLOT (need, needs)
            need->awaited = last;
        APPEND(all, needs);
    }
    return all;
}

/* Whether a nest stores an array for something that goes through it. */
static bool is_intermediate(Dependency d)
{
    return exp_nest(&d.maker->exp) && d.result->type.shape.count > 0 &&
           (stm_has_bodies(d.user) || exp_has(&d.user->exp, NATURE_FRESH) ||
            d.user->exp.kind == EXP_CALL);
}

static const char *merging_obstacle(Dependency d)
{
    if (!exp_nest(&d.user->exp))
        return format("a %s merges with nothing", remark_noun(d.user));
    if (d.viewed && is_mapped(d.result))
        return "it is read through a slice, transpose or reshape";
    const char *obstacle = merge_obstacle(d.maker, d.user, d.result);
    if (obstacle || !d.awaited)
        return obstacle ?: "something else must run between them";
    return format("that needs the finished result of the %s at %s", remark_noun(d.awaited),
                  remark_place(d.maker->location, d.awaited->location));
}

static Strings obstacles(Dependency d, const IdMap *pull_obstacles)
{
    if (!stm_has_bodies(d.user))
        return LIST(Strings, format("a %s takes whole arrays", remark_noun(d.user)));
    Strings reasons = LIST(Strings, merging_obstacle(d));
    const char *in_place = id_map_get(pull_obstacles, d.maker->pattern.at[0]->id);
    if (in_place)
        PUSH(reasons, format("nor is it computed where it is read, since %s", in_place));
    return reasons;
}

/* ---- Remarks ---- */

static void remark_body(const Body *body, const IdMap *pull_obstacles)
{
    EACH (d, body_dependencies(body)) {
        if (!is_intermediate(d))
            continue;
        const char *array = d.result->name ? format("`%s`", d.result->name) : "an array";
        remark(d.maker->location, "not-fused", "this %s stores %s for the %s at %s: %s",
               remark_noun(d.maker), array, remark_noun(d.user),
               remark_place(d.maker->location, d.user->location),
               string_join(obstacles(d, pull_obstacles), "; "));
    }
    EACH (stm, body->stms)
        EACH (inner, exp_bodies(&stm->exp))
            remark_body(inner, pull_obstacles);
}

void remark_unfused(const Program *program)
{
    IdMap pull_obstacles = program_pull_obstacles(program);
    remark_body(program->constants, &pull_obstacles);
    EACH (function, program->functions)
        remark_body(function->body, &pull_obstacles);
}

/* ---- The graph ---- */

typedef struct {
    Text text;
    const IdMap *pull_obstacles; /* null before fusion */
    IdMap numbers;               /* of nodes, by the first variable that they bind */
} Drawing;

/* Graphviz takes UTF-8 as it is, and has no escapes for other bytes. */
static void draw_label(Drawing *d, const char *label)
{
    text_put(&d->text, "label=\"");
    for (; *label; label++)
        text_format(&d->text,
                    *label == '\n'           ? "\\n"
                    : strchr("\"\\", *label) ? "\\%c"
                                             : "%c",
                    *label);
    text_put(&d->text, "\"");
}

static const char *stm_label(const Stm *stm)
{
    const char *noun = remark_noun(stm);
    Location at = stm->location;
    return at.source ? format("%s at %d:%d", noun, at.line, at.column) : noun;
}

static int draw_node(Drawing *d, const Stm *stm)
{
    const int *known = id_map_get(&d->numbers, stm->pattern.at[0]->id);
    if (known)
        return *known;
    int number = d->numbers.count;
    id_map_put(&d->numbers, stm->pattern.at[0]->id, NEW(int, number));
    text_newline(&d->text);
    text_format(&d->text, "n%d [%s, ", number,
                exp_nest(&stm->exp) ? "shape=box, style=filled" : "shape=plaintext");
    draw_label(d, stm_label(stm));
    text_put(&d->text, "];");
    return number;
}

static void draw_edge(Drawing *d, Dependency dependency)
{
    int from = draw_node(d, dependency.maker), to = draw_node(d, dependency.user);
    bool stored = d->pull_obstacles && is_intermediate(dependency);
    Strings lines = dependency.result->name ? LIST(Strings, dependency.result->name) : (Strings){0};
    if (stored)
        APPEND(lines, obstacles(dependency, d->pull_obstacles));
    text_newline(&d->text);
    text_format(&d->text, "n%d -> n%d [%s", from, to,
                stored                                    ? "color=red, fontcolor=red, "
                : dependency.result->type.shape.count > 0 ? ""
                                                          : "style=dashed, ");
    draw_label(d, string_join(lines, "\n"));
    text_put(&d->text, "];");
}

static void open_cluster(Drawing *d, const char *label)
{
    text_newline(&d->text);
    text_format(&d->text, "subgraph cluster_%zu { ", d->text.length);
    draw_label(d, label);
    text_put(&d->text, ";");
    d->text.depth++;
}

static void close_cluster(Drawing *d)
{
    d->text.depth--;
    text_newline(&d->text);
    text_put(&d->text, "}");
}

static void draw_body(Drawing *d, const Body *body, const char *label)
{
    if (!body_contains(body, stm_is_nest, NULL))
        return;
    open_cluster(d, label);
    EACH (stm, body->stms) {
        if (exp_nest(&stm->exp))
            draw_node(d, stm);
        EACH (inner, exp_bodies(&stm->exp))
            draw_body(d, inner, format("in the %s", stm_label(stm)));
    }
    EACH (dependency, body_dependencies(body))
        draw_edge(d, dependency);
    close_cluster(d);
}

static void draw_program(Drawing *d, const Program *program, const char *label)
{
    open_cluster(d, label);
    draw_body(d, program->constants, "constants");
    EACH (function, program->functions)
        draw_body(d, function->body, function->name);
    close_cluster(d);
}

const char *fusion_graph(const Program *before, const Program *after)
{
    const Lore *wise = lore_with(lore_without_derived(before->lore), &table_wise);
    Drawing d = {.text.depth = 1};
    text_put(&d.text, "digraph fusion {");
    draw_program(&d, program_in_lore(before, wise), "before fusion");
    after = program_in_lore(after, wise);
    IdMap pull_obstacles = program_pull_obstacles(after);
    d.pull_obstacles = &pull_obstacles;
    draw_program(&d, after, "after fusion");
    text_put(&d.text, "\n}\n");
    return text_string(&d.text);
}
