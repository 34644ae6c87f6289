#include "cli/command.h"
#include "tools/testing/comparison.h"

static BenchOrder order;

static bool take_ranking(void *target, const char *name)
{
    int position = strings_find(
        LIST(Strings, [RANK_BY_NAME] = "name", [RANK_BY_REGRESSIONS] = "significant",
             [RANK_BY_SIGNIFICANT_MEAN] = "geomean-significant", [RANK_BY_MEAN] = "geomean-all"),
        name);
    *(BenchRanking *)target = (BenchRanking)position;
    return position >= 0;
}

static bool take_direction(void *best_first, const char *name)
{
    *(bool *)best_first = string_equal(name, "best-first");
    return *(bool *)best_first || string_equal(name, "worst-first");
}

static const KzOption OPTIONS[] = {
    {0, "sort-by", "METRIC", take_ranking, &order.ranking,
     "significant, geomean-significant or geomean-all; name if unset"},
    {0, "order", "ORDER", take_direction, &order.best_first,
     "worst-first, as if unset, or best-first"},
    {0},
};

static int benchcmp(Strings operands)
{
    if (operands.count != 2)
        fatal_error("expected two files of timings, but got %d; try --help", operands.count);
    bench_compare(operands.at[0], operands.at[1], order);
    return STATUS_OK;
}

const Command command_benchcmp = {
    "benchcmp",
    {"kenaz benchcmp", "BASELINE NEW", "Show the speedups between two runs of `kenaz bench`",
     "kenaz bench --json=new.json dot.fut && kenaz benchcmp old.json new.json",
     OPTION_TABLES(OPTIONS)},
    benchcmp,
};
