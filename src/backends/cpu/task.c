/* Outlines code into a task, the routine that runs one part of a fork. Its free variables are
 * captured by value:
 *
 *     for i < n: f(a, i)    =>    kz_fork(task, {its links, a, n}, parts)
 *                                 task(captured, part): for i in the part: f(a, i) */
#include "backends/cpu/cpu.h"
#include "backends/imp/lanes.h"
#include "backends/imp/outline.h"

bool work_is_slight(Term work)
{
    enum { SLIGHT = 1 << 12 };
    return work->kind == TERM_CONSTANT && work->constant.real < SLIGHT;
}

Term term_threads(void)
{
    return INTRINSIC(THREADS);
}

Term partition_units(Partition partition)
{
    return term_div_up(partition.points, term_size(partition.unit));
}

Partition lower_partition(Lowering *l, const char *sharing, Term points, int unit, Term work)
{
    Partition partition = {sharing, imp_name(&l->imp, "points", points), unit};
    Term parts = INTRINSIC(PARTS, term_word(sharing), partition_units(partition), work);
    partition.parts = imp_let(&l->imp, "parts", parts);
    return partition;
}

static Term part_start(Lowering *l, Partition partition, const char *hint, Term part)
{
    return imp_let(
        &l->imp, hint,
        INTRINSIC(PART_START, partition.points, term_size(partition.unit), partition.parts, part));
}

IndexRange lower_parts(Lowering *l, Partition partition, IndexRange parts)
{
    Term first = part_start(l, partition, "first", parts.first);
    return (IndexRange){first, part_start(l, partition, "end", parts.end)};
}

IndexRange lower_part(Lowering *l, Partition partition, Term part)
{
    return lower_parts(l, partition, (IndexRange){part, term_add(part, term_size(1))});
}

Task *task_open(Lowering *l, Partition partition)
{
    Task *task = NEW(Task, *l, partition, NEW(Routine, ROUTINE_TASK, "task"));
    *l = (Lowering){l->generator, l->machine->worker, .storages = l->storages, .loop_depth = 1,
                    .used = l->used};
    routine_open(l, task->routine);
    task->points = lower_part(l, partition, PART);
    return task;
}

/* Gives the KzCapture that carries the variable to a task, and declares it there. A vector goes by
 * its address, which stays valid since a fork waits for its tasks. */
static Term capture(Imp *task, Term variable, int position)
{
    ImpType type = variable->type;
    const char *member = type.kind == IMP_NUMBER ? PRIM_NAMES[type.prim] : "pointer";
    Term sent = variable;
    Term received = term_field(type.kind == IMP_VECTOR ? imp_address(SPACE_HOST) : type,
                               format("captured[%d].as_%s", position, member));
    if (type.kind == IMP_VECTOR) {
        sent = term_reference(variable);
        received = INTRINSIC_AT(LOAD, type, received);
    }
    imp_emit(task, (ImpStm){STM_DECLARE, variable, received});
    return INTRINSIC(CAPTURE, term_word(format("as_%s", member)), sent);
}

Task *task_close(Lowering *l, Task *task)
{
    Routine *routine = task->routine;
    routine_close(l, routine);
    *l = task->host;
    imp_hoist_row_starts(&l->imp, routine->body);
    ImpStms unpacking = {0};
    Terms captured = LIST(Terms, INTRINSIC(CAPTURE, term_word("as_pointer"), term_links(routine)));
    EACH (variable, imp_free_variables(routine->body))
        PUSH(captured, capture(&(Imp){&unpacking}, variable, captured.count));
    routine->body = CONCAT(unpacking, routine->body);
    generator_add(l->generator, routine);
    lower_try(l, INTRINSIC(FORK, term_word(task->partition.sharing), term_routine(routine),
                           term_list("KzCapture", captured), task->partition.parts));
    return NULL;
}
