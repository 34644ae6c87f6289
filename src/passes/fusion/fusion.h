/* Fusion, in two steps that alternate with the simplifier until neither finds anything:
 *
 *   - pulling computes a map's elements where they are read, whatever the indices, so that the map
 *     disappears;
 *   - merging makes one nest of several that run in step, and keeps the arrays that others need.
 *
 * Each takes a simplified program with the table `wise`, and gives back the same program if it has
 * nothing to do. Merging two nests brings their inner nests side by side, for the next turn. */
#pragma once

#include "ir/nest.h"
#include "passes/simplify/simplify.h"

const Program *program_pull(const Program *program);
const Program *program_merge(const Program *program);

/* Likewise: finds by a reduction the totals that keep a scan from merging with its reader. */
const Program *program_total_ahead(const Program *program);

/* Likewise: works out once an inner fold that two nests repeat. */
const Program *program_share_folds(const Program *program);

/* ---- Between planning a merge and carrying it out ---- */

typedef struct {
    const Stm *stm;
    bool after_scan; /* a map that reads what its cluster scans */
} ClusterMember;

/* One statement, or nests that become one. Members are in their original order. */
typedef VEC(ClusterMember) Cluster;
typedef VEC(Cluster) Clustering;

/* The body's statements in an order that respects their dependencies; empty if no nests merge. */
Clustering body_clustering(const Body *body);

/* ---- Explaining ---- */

/* Why a nest that reads another's result is not merged with it; null if the two would do,
 * and it is what lies between them. */
const char *merge_obstacle(const Stm *maker, const Stm *reader, const Var *array);

/* Why each map that might be pulled is not, by the first variable that it binds. */
IdMap program_pull_obstacles(const Program *program);

/* Remarks that a nest was fused, as in "this map is `how` the scan at 3:5". */
void remark_fusion(const Stm *nest, const char *how, const Stm *other);

/* Remarks on every array that a nest stores for a later statement. The program has been fused. */
void remark_unfused(const Program *program);

/* In Graphviz's language: the nests and what lies between them, before and after fusion. */
const char *fusion_graph(const Program *before, const Program *after);
