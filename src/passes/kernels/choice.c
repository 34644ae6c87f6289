/* Choices that the host makes for all of a level's points: the program's own branches, and those
 * between versions. Accumulators pass through them, as through its loops, as the last values. */
#include "passes/kernels/level.h"

Operands cells_values(Cells cells)
{
    Operands values = {0};
    EACH (cell, cells)
        PUSH(values, cell->whole);
    return values;
}

Operands cells_set(Cells cells, Operands values)
{
    int others = values.count - cells.count;
    EACH_INDEX (i, cells)
        cells.at[i]->whole = values.at[others + i];
    return TAKE(values, others);
}

HostBranch host_branch_open(Level level, Cells cells)
{
    Builder *b = level.extractor->copier.builder;
    return (HostBranch){b, cells, cells_values(cells), body_open(b)};
}

void host_branch_add_arm(HostBranch *branch, Scalar value, Operands results)
{
    results = CONCAT(results, cells_values(branch->cells));
    PUSH(branch->arms, (Arm){value, body_close(branch->builder, (Stms){0}, results)});
    cells_set(branch->cells, branch->before);
}

Operands host_branch_close(HostBranch *branch, Operand selector, bool is_shortcut)
{
    Builder *b = branch->builder;
    Arms arms = branch->arms;
    b->stms = branch->outer;
    return cells_set(branch->cells,
                     is_shortcut ? emit_shortcut(b, selector, arms.at[0].body, LAST(arms).body)
                                 : emit_branch(b, selector, arms));
}

int level_next_version(Level level)
{
    StringMap *versions = &level.extractor->versions;
    const char *function = activity.function ? activity.function : "";
    const int *used = string_map_get(versions, function);
    string_map_put(versions, function, NEW(int, used ? *used + 1 : 1));
    return used ? *used : 0;
}

Operand level_threshold(Level level, ThresholdKind kind, const char *stem, int number, Operand size)
{
    const char *name =
        format("%s.%s_%d", activity.function ? activity.function : "constants", stem, number);
    return emit_value(level.extractor->copier.builder,
                      exp_op(&op_threshold, &(Threshold){kind, name, size}));
}
