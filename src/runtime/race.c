/* The trials of a race. */
#include "race.h"

#include "context.h"

enum {
    ROUND_TURNS = 4,
    MOST_TURNS = 32,
    SHORTEST_REIGN = 16,
    LONGEST_REIGN = 4096,
    SHORTEST_REST = 100000,     /* nanoseconds between trials, so that the clock costs little */
    CLOSE_RACE = 8,             /* is one that is lost by less than this part of the time */
    TELLING_NANOSECONDS = 4000, /* a lead of this much is more than the clock's noise */
};

/* A round goes first, second, second, first, so that a trend in the data favours neither. */
static int way_of(const KzRace *race)
{
    return (race->turns + 1) / 2 % 2;
}

KZ_API bool kz_turn_begin(KzRace *race)
{
    race->began = kz_nanoseconds();
    return way_of(race) == 0;
}

static bool is_decided(const KzRace *race)
{
    int64_t least = kz_min_i64(race->spent[0], race->spent[1]);
    int64_t lead = kz_max_i64(race->spent[0], race->spent[1]) - least;
    return race->turns == MOST_TURNS ||
           (race->turns % ROUND_TURNS == 0 && lead > least + TELLING_NANOSECONDS);
}

KZ_API void kz_turn_end(KzRace *race)
{
    race->spent[way_of(race)] += kz_nanoseconds() - race->began;
    race->began = 0;
    race->turns++;
    if (!is_decided(race))
        return;
    bool second_won = race->spent[1] < race->spent[0];
    int64_t own = race->spent[race->second_won], other = race->spent[!race->second_won];
    bool is_upset = own - other > other / CLOSE_RACE;
    int reign = is_upset ? 0 : kz_min_i32(4 * race->reign, LONGEST_REIGN);
    int64_t affordable = (int64_t)SHORTEST_REST * race->turns / (own + other + 1);
    reign = kz_max_i32(reign, (int)kz_min_i64(affordable, LONGEST_REIGN));
    reign = kz_max_i32(reign, SHORTEST_REIGN);
    *race = (KzRace){.reign = reign, .left = reign, .second_won = second_won};
}
