/* Linked into `kenaz`, this makes a compiler that follows a program's random schedules. */
#include "schedules.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
Pipeline __real_pipeline_named(const char *name);

Pipeline __wrap_pipeline_named(const char *name)
{
    return pipeline_scheduling_randomly(__real_pipeline_named(name));
}
/* NOLINTEND(bugprone-reserved-identifier) */
