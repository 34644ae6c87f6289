/* Binds an axis to the lanes of vectors, whatever the cost model would say (vectorise/widen.h).
 *
 *     map j { loop k { s + a[k] * b[k, j] } }
 *
 *     map j step 64 { loop k { s + a[k] * load b[k, j : j + 64] } }
 */
#include "passes/schedule/schedule.h"
#include "passes/vectorise/vectorise.h"

DEFINE_RULE(RULE_WIDEN, "widen");

static const char *widen(Site *site)
{
    Builder *b = site->builder;
    if (!site->axis.nest)
        return "it is a loop";
    Version wide = nest_widened(b->lore, site->axis.stm, (int)site->step->size.constant.integer);
    if (wide.refusal)
        return wide.refusal;
    APPEND(b->stms, wide.test);
    site->suits = wide.suits;
    site->results = emit(b, exp_op(&op_serial, &wide.nest));
    return NULL;
}

Step step_widen(const char *axis, int lanes)
{
    return (Step){RULE_WIDEN, format("widen(%s, %d)", axis, lanes), widen, axis,
                  .size = operand_size(lanes)};
}
