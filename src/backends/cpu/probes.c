/* Probes, by which a profile knows where the host's time goes (runtime/probes.h):
 *
 *     for i < n: b[i] = f(a[i])   =>   if profiling: begin(probe, 8 n)
 *                                      for i < n: b[i] = f(a[i])
 *                                      if profiling: end(probe)
 *
 * They go round the outermost nests, the copies and the loops, but into no nest, nor into a loop
 * that holds neither a nest nor a call. What is too slight for two tests to be nothing beside it
 * gets none. The copies that inlining makes of a statement share one probe. */
#include "backends/cpu/cpu.h"

static const char *nest_noun(const Nest *nest)
{
    return nest_is_histogram(nest) ? "histogram"
           : nest->after.body      ? "scan"
           : nest->folds.count > 0 ? "reduction"
                                   : "map";
}

static bool copies_a_part(const Stm *stm)
{
    EACH (part, stm->exp.concat.arrays)
        if (!is_made_within(part, operand_of(stm->pattern.at[0])))
            return true;
    return false;
}

/* What a profile calls the statement; null if its time is not worth asking for. */
static const char *probe_name(const Stm *stm)
{
    const Exp *exp = &stm->exp;
    switch (exp->kind) {
    case EXP_UPDATE:
        return operand_is_array(exp->update.value) &&
                       !is_made_within(exp->update.value, exp->update.array)
                   ? exp_keyword(exp)
                   : NULL;
    case EXP_CONCAT:
        return copies_a_part(stm) ? exp_keyword(exp) : NULL;
    case EXP_LOOP:
    case EXP_COPY:
    case EXP_REPLICATE:
    case EXP_IOTA:
        return exp_keyword(exp);
    default:
        return exp_nest(exp) ? nest_noun(exp_nest(exp)) : NULL;
    }
}

static bool deserves_probe(const Stm *stm, void *unused)
{
    (void)unused;
    return probe_name(stm) && !stm_is_trifling(stm);
}

static bool invites_probes(const Stm *stm, void *unused)
{
    return stm->exp.kind == EXP_CALL || (exp_nest(&stm->exp) && deserves_probe(stm, unused));
}

/* ---- The table ---- */

static void note_lines(Probe *probe, const Stm *stm, bool has_inner)
{
    Location at = stm->location;
    const char *line = at.source ? format("%s:%d", at.source->path, at.line) : NULL;
    if (line && !string_map_get(&probe->known_lines, line)) {
        string_map_put(&probe->known_lines, line, line);
        PUSH(probe->lines, at);
    }
    EACH (body, exp_bodies(&stm->exp))
        EACH (inner, body->stms)
            if (!has_inner || !deserves_probe(inner, NULL))
                note_lines(probe, inner, has_inner);
}

/* A loop that a pass has split is two at one place, of which one runs inside the other. */
static Probe *probe_for(const Lowering *l, const Stm *stm, bool is_bound)
{
    CodeGenerator *g = l->generator;
    const char *place = location_text(stm->location), *name = probe_name(stm);
    if (stm->exp.kind == EXP_LOOP && l->probe &&
        string_equal(location_text(l->probe->location), place))
        name = format("part of %s", l->probe->name);
    const char *key = format("%s %s %d", name, place, is_bound);
    Probe *probe = string_map_get(&g->probes_by_place, key);
    if (!probe) {
        probe = NEW(Probe, g->probes.count, name, stm->location,
                    .is_loop = stm->exp.kind == EXP_LOOP, .is_bound = is_bound);
        string_map_put(&g->probes_by_place, key, probe);
        PUSH(g->probes, probe);
    }
    return probe;
}

void lower_probed(Lowering *l, const Stm *stm, void (*lower)(Lowering *, const Stm *))
{
    if (!probe_name(stm))
        return lower(l, stm);
    bool has_inner = stm->exp.kind == EXP_LOOP && stm_contains(stm, invites_probes, NULL);
    Probe *probe = NULL;
    if (deserves_probe(stm, NULL)) {
        Traffic traffic = stm_traffic(l, stm, has_inner ? deserves_probe : NULL);
        probe = probe_for(l, stm, traffic.is_bound);
        note_lines(probe, stm, has_inner);
        imp_do(&l->imp, INTRINSIC(PROBE_BEGIN, term_link(probe->number), traffic.bytes));
    }
    const Probe *outer = l->probe;
    l->has_probes = has_inner;
    l->probe = probe ?: outer;
    lower(l, stm);
    l->probe = outer;
    l->has_probes = true;
    if (probe)
        imp_do(&l->imp, INTRINSIC(PROBE_END, term_link(probe->number)));
}
