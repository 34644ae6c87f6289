/* Races between two ways to the same values, where only the data can say which is quicker.
 *
 * In a trial the two take turns, and are timed. The winner then runs alone for a while, which is
 * the longer the more trials in a row have agreed. So a wrong verdict is soon put right, and a
 * right one costs next to nothing. Each thread holds its own races. */
#ifndef KZ_RACE_H
#define KZ_RACE_H

#include "generated.h"

typedef struct {
    int reign, left; /* the winner's runs between two trials, and how many are still to come */
    bool second_won;
    int turns;        /* in the trial so far */
    int64_t began;    /* of a turn that is being timed; otherwise 0 */
    int64_t spent[2]; /* by each way */
} KzRace;

/* That of this place in the code. */
#define KZ_RACE()                     \
    __extension__({                   \
        static __thread KzRace race_; \
        (char *)&race_;               \
    })

KZ_API bool kz_turn_begin(KzRace *race);
KZ_API void kz_turn_end(KzRace *race);

/* Whether to go the first way. */
KZ_INLINE bool kz_race_begin(void *address)
{
    KzRace *race = address;
    if (KZ_UNLIKELY(race->left == 0))
        return kz_turn_begin(race);
    race->left--;
    return !race->second_won;
}

/* After either way, unless it has failed. */
KZ_INLINE void kz_race_end(void *address)
{
    KzRace *race = address;
    if (KZ_UNLIKELY(race->began))
        kz_turn_end(race);
}

#endif
