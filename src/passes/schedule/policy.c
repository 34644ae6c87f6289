#include "passes/schedule/policy.h"

void schedule_reorder(Schedule *s, Strings from, Strings to)
{
    from = CLONE(from);
    if (from.count > 2)
        schedule_add(s, step_pass_destinations(from.at[0]));
    EACH_INDEX (place, to) {
        for (int i = from.count - 1; i > place; i--) {
            if (!string_equal(from.at[i], to.at[place]))
                continue;
            schedule_add(s, step_interchange(from.at[i - 1], from.at[i]));
            from.at[i] = from.at[i - 1];
            from.at[i - 1] = to.at[place];
        }
    }
}

const char *schedule_coalesce(Schedule *s, Strings axes)
{
    for (int i = 1; i < axes.count; i++)
        schedule_add(s, step_coalesce(axes.at[i - 1], axes.at[i]));
    return LAST(axes);
}

void schedule_hoist(Schedule *s, Strings maps, const char *loop)
{
    for (int i = maps.count - 1; i >= 0; i--) {
        schedule_add(s, step_distribute(maps.at[i], loop));
        schedule_add(s, step_interchange(maps.at[i], loop));
    }
}

Strings schedule_serialise(Schedule *s, const LoopNest *nest)
{
    Strings names = schedule_names(s, nest->folded, "k");
    EACH (name, names)
        schedule_add(s, step_serialise(name));
    return names;
}

Operand schedule_extent(Schedule *s, Vars counters)
{
    Operands extents = {0};
    EACH (counter, counters)
        PUSH(extents, emit_extent(&s->sizes, counter));
    return emit_product(&s->sizes, extents);
}
