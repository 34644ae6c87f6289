/* Which of a body's nests to merge, decided on its dependency graph in linear time.
 *
 *     a = map i { f xs[i] }
 *     s = reduce (+) i { a[i] }  =>  {a, s}, then {b}: b needs all of s
 *     b = map i { a[i] / s }
 *
 * Every nest gets a slot on a time line that repeats four phases: histograms, reductions, scans,
 * and what comes after those scans. A map fits any phase. A nest that reads another's arrays in
 * step with it may share its slot; any other dependency puts the two in different stages. Nests of
 * one stage can then be merged at will: no path leads out of a stage and back into it. */
#include "ir/tables/wise.h"
#include "ir/visit.h"
#include "passes/fusion/fusion.h"

#include <limits.h>

typedef enum { PHASE_HISTOGRAM, PHASE_REDUCTION, PHASE_SCAN, PHASE_AFTER, PHASE_COUNT } Phase;

/* Nests that merely share an input are merged up to this many results, to spare registers. */
enum { MOST_SIBLING_RESULTS = 16, MOST_SIBLINGS_TRIED = 8 };

typedef struct Node Node;
typedef VEC(Node *) Nodes;

typedef struct {
    Node *from;
    bool in_step;
} Edge;

struct Node {
    const Stm *stm;
    const Nest *nest;
    VEC(Edge) needs;
    Vars inputs;  /* the arrays that a nest runs along */
    bool nested;  /* it has inner nests, or rows that are arrays */
    int slot;     /* for any other statement, the first in which its results can be used */
    int latest;   /* to which it could be put off */
    bool awaited; /* by a nest in that slot that reads it in step */
    Node *leader; /* towards the representative of its cluster */
    Nodes members;
    int results; /* of all the members */
    bool clusteringd;
};

typedef struct {
    Nodes nodes;
    IdMap makers;  /* from a variable to its Node */
    IdMap readers; /* from an array to the Nodes that use its storage */
    IdMap runners; /* from an array to the Nodes that have it as an input */
} Graph;

static Nodes *nodes_at(IdMap *map, const Var *var)
{
    Nodes *nodes = id_map_get(map, var->id);
    if (!nodes)
        id_map_put(map, var->id, nodes = NEW(Nodes, 0));
    return nodes;
}

/* ---- The graph ---- */

/* How a nest uses arrays. */
typedef struct {
    Visitor visitor;
    Node *node;
    VarSet inputs;
    VarSet out_of_step; /* used in any way but to take the row at the counter */
} NestReads;

static void read_operand(Visitor *v, Operand *operand)
{
    if (operand_is_array(*operand))
        var_set_add(&((NestReads *)v)->out_of_step, operand->var);
}

static void read_index(NestReads *reading, const Index *index)
{
    const Var *counter = reading->node->nest->space.at[0];
    EACH (subscript, index->slice)
        if (!subscript.ranged && subscript.start.var == counter)
            var_set_add(&reading->inputs, index->array.var);
    if (index->slice.at[0].ranged || index->slice.at[0].start.var != counter)
        var_set_add(&reading->out_of_step, index->array.var);
}

static void read_body(Visitor *v, const Body **body)
{
    NestReads *reading = (NestReads *)v;
    EACH (stm, (*body)->stms) {
        reading->node->nested |= stm->exp.kind == EXP_OP;
        if (stm->exp.kind == EXP_INDEX)
            read_index(reading, &stm->exp.index);
        else
            visit_exp(v, (Exp *)&stm->exp);
    }
    visit_operands(v, (Operands *)&(*body)->results);
}

static VarSet read_nest(Node *node)
{
    NestReads reading = {{VISIT_READ, read_operand, NULL, read_body}, node};
    visit_exp(&reading.visitor, (Exp *)&node->stm->exp);
    EACH (value, CONCAT(nest_neutral(node->nest), nest_mapped(node->nest)))
        node->nested |= operand_is_array(value);
    node->inputs = reading.inputs.vars;
    return reading.out_of_step;
}

static bool is_scan(const Node *node)
{
    return node->nest->after.body;
}

/* Why two nests cannot be one, wherever they stand; or null. */
static const char *mismatch(const Node *a, const Node *b)
{
    if (a->stm->attributes != b->stm->attributes)
        return "their attributes differ";
    if (!operand_equal(a->nest->space.at[0]->limit, b->nest->space.at[0]->limit))
        return "their lengths are not known to be equal";
    if ((is_scan(a) || is_scan(b)) && (a->nested || b->nested))
        return "a scan merges only with flat nests over numbers";
    return NULL;
}

static bool can_merge(const Node *a, const Node *b)
{
    return a->nest && b->nest && !mismatch(a, b);
}

/* Why a nest cannot take the rows of an array as its maker computes them; or null. */
static const char *step_obstacle(const Node *maker, const Node *reader, const Var *array,
                                 const VarSet *out_of_step)
{
    if (var_position(array) < nest_layout(maker->nest).mapped)
        return "the result is not complete until the last step";
    if (var_set_has(out_of_step, array))
        return "it is not read in the order that it is made";
    return mismatch(maker, reader);
}

const char *merge_obstacle(const Stm *maker, const Stm *reader, const Var *array)
{
    Node from = {maker, exp_nest(&maker->exp)}, to = {reader, exp_nest(&reader->exp)};
    read_nest(&from);
    VarSet out_of_step = read_nest(&to);
    const char *obstacle = step_obstacle(&from, &to, array, &out_of_step);
    if (obstacle)
        return obstacle;
    if (is_scan(&from) && to.nest->folds.count > 0)
        return "only a map or a scatter can follow a scan in the same pass";
    if (from.nest->folds.count > 0 && to.nest->folds.count > 0 &&
        (is_scan(&to) || nest_is_histogram(from.nest) != nest_is_histogram(to.nest)))
        return "they are folds of different kinds";
    return NULL;
}

/* Whatever reads an array comes before the statement that consumes it. */
static void add_node(Graph *graph, const Stm *stm, const VarSet *consumed)
{
    Node *node = NEW(Node, stm, exp_nest(&stm->exp), .latest = INT_MAX);
    VarSet out_of_step = node->nest ? read_nest(node) : (VarSet){0};
    EACH (var, stm_consumed(stm))
        EACH (reader, *nodes_at(&graph->readers, var))
            PUSH(node->needs, (Edge){reader});
    EACH (var, stm_uses(stm)) {
        Node *maker = id_map_get(&graph->makers, var->id);
        if (maker)
            PUSH(node->needs, (Edge){maker, maker->nest && node->nest &&
                                                !step_obstacle(maker, node, var, &out_of_step)});
        EACH (shared, operand_storage(operand_of(var)))
            if (var_set_has(consumed, shared))
                PUSH(*nodes_at(&graph->readers, shared), node);
    }
    EACH (var, stm->pattern)
        id_map_put(&graph->makers, var->id, node);
    EACH (input, node->inputs)
        PUSH(*nodes_at(&graph->runners, input), node);
    PUSH(graph->nodes, node);
}

/* ---- Slots ---- */

/* A stage is one slot, but that scans and what comes after them make one. This gives its first. */
static int stage_of(int slot)
{
    return slot % PHASE_COUNT == PHASE_AFTER ? slot - 1 : slot;
}

static int stage_after(int slot)
{
    return slot % PHASE_COUNT == PHASE_SCAN ? slot + 2 : slot + 1;
}

static bool fits(const Node *node, int slot)
{
    Phase phase = (Phase)(slot % PHASE_COUNT);
    if (is_scan(node))
        return phase == PHASE_SCAN;
    if (node->nest->folds.count > 0)
        return phase == (nest_is_histogram(node->nest) ? PHASE_HISTOGRAM : PHASE_REDUCTION);
    if (node->nested)
        return phase < PHASE_SCAN;
    return phase != PHASE_SCAN || node->nest->accumulators.count == 0;
}

static void place_early(Node *node)
{
    EACH (edge, node->needs) {
        const Node *from = edge.from;
        int ready = !from->nest    ? from->slot
                    : edge.in_step ? from->slot + is_scan(from)
                                   : stage_after(from->slot);
        node->slot = ready > node->slot ? ready : node->slot;
    }
    while (node->nest && !fits(node, node->slot))
        node->slot++;
}

static bool are_siblings(const Node *a, const Node *b)
{
    return can_merge(a, b) && !a->nested && !b->nested && is_scan(a) == is_scan(b);
}

/* The slot of a fold that runs along one of the map's inputs and that it can wait for. */
static int sibling_slot(Graph *graph, const Node *map)
{
    EACH (edge, map->needs)
        if (edge.in_step && stage_of(edge.from->slot) == stage_of(map->slot))
            return map->slot;
    EACH (input, map->inputs) {
        Nodes runners = *nodes_at(&graph->runners, input);
        EACH (fold, TAKE(runners,
                         runners.count < MOST_SIBLINGS_TRIED ? runners.count : MOST_SIBLINGS_TRIED))
            if (!nest_is_map(fold->nest) && are_siblings(map, fold) && map->slot <= fold->slot &&
                fold->slot <= map->latest)
                return fold->slot;
    }
    return map->slot;
}

/* A map waits for the first nest that reads it. Its readers have been placed. */
static void place_late(Graph *graph, Node *node)
{
    if (node->nest && nest_is_map(node->nest))
        node->slot =
            node->awaited && fits(node, node->latest) ? node->latest : sibling_slot(graph, node);
    int needed = node->nest ? stage_of(node->slot) : node->latest;
    EACH (edge, node->needs) {
        Node *from = edge.from;
        int latest = edge.in_step ? node->slot : from->nest ? needed - 1 : needed;
        if (latest <= from->latest)
            from->awaited = edge.in_step || (from->awaited && latest == from->latest);
        from->latest = latest < from->latest ? latest : from->latest;
    }
}

/* ---- Clusters ---- */

static Node *leader_of(Node *node)
{
    Node *leader = node;
    while (leader->leader)
        leader = leader->leader;
    while (node != leader) {
        Node *next = node->leader;
        node->leader = leader;
        node = next;
    }
    return leader;
}

/* Returns whether they were apart. */
static bool join(Node *a, Node *b, int most_results)
{
    Node *first = leader_of(a), *second = leader_of(b);
    if (first == second || stage_of(a->slot) != stage_of(b->slot) ||
        first->results + second->results > most_results)
        return false;
    second->leader = first;
    first->results += second->results;
    return true;
}

/* Returns whether any nests merge. */
static bool form_clusters(Graph *graph)
{
    bool merges = false;
    IdMap earlier = {0};
    EACH (node, graph->nodes) {
        node->results = node->stm->pattern.count;
        EACH (edge, node->needs)
            merges |= edge.in_step && join(edge.from, node, INT_MAX);
        EACH (input, node->inputs) {
            Nodes *others = nodes_at(&earlier, input);
            for (int back = 1; back <= others->count && back <= MOST_SIBLINGS_TRIED; back++) {
                Node *other = others->at[others->count - back];
                merges |= are_siblings(other, node) && other->slot == node->slot &&
                          join(other, node, MOST_SIBLING_RESULTS);
            }
            PUSH(*others, node);
        }
    }
    EACH (node, graph->nodes)
        PUSH(leader_of(node)->members, node);
    return merges;
}

static void clustering_cluster(Clustering *clustering, Node *leader)
{
    if (leader->clusteringd)
        return;
    leader->clusteringd = true;
    Cluster cluster = {0};
    bool scans = false;
    EACH (node, leader->members) {
        EACH (edge, node->needs)
            clustering_cluster(clustering, leader_of(edge.from));
        scans = scans || (node->nest && is_scan(node));
    }
    EACH (node, leader->members)
        PUSH(cluster, (ClusterMember){node->stm, scans && node->slot % PHASE_COUNT == PHASE_AFTER});
    PUSH(*clustering, cluster);
}

Clustering body_clustering(const Body *body)
{
    Clustering clustering = {0};
    VarSet consumed = {0};
    int nests = 0;
    EACH (stm, body->stms) {
        nests += exp_nest(&stm->exp) != NULL;
        var_set_add_all(&consumed, stm_consumed(stm));
    }
    if (nests < 2)
        return clustering;

    Graph graph = {0};
    EACH (stm, body->stms) {
        add_node(&graph, stm, &consumed);
        place_early(LAST(graph.nodes));
    }
    for (int i = graph.nodes.count - 1; i >= 0; i--)
        place_late(&graph, graph.nodes.at[i]);
    if (form_clusters(&graph))
        EACH (node, graph.nodes)
            if (node == LAST(leader_of(node)->members))
                clustering_cluster(&clustering, leader_of(node));
    return clustering;
}
