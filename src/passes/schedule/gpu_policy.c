#include "passes/schedule/gpu_policy.h"

#include "ir/target.h"
#include "passes/schedule/tensorise.h"

Schedule *begin_schedule(const PlainKernel *k)
{
    Schedule *s = schedule_new(k->lore, k->stm);
    s->otherwise = k->otherwise;
    return s;
}

void require_side(Schedule *s, Operand extent, int halves)
{
    Builder *b = &s->sizes;
    Operand least =
        emit_binary(b, SCALAR_MUL, emit_tunable(b, TUNABLE_TILE_SIDE), operand_size(halves));
    schedule_require(s, emit_binary(b, SCALAR_UDIV, least, operand_size(2)), extent);
}

void require_threshold(Schedule *s, const PlainKernel *k, const char *stem, Operand points)
{
    Operand enough =
        emit_numbered_threshold(&s->sizes, k->thresholds, THRESHOLD_POINTS, stem, points);
    s->suits = emit_binary(&s->sizes, SCALAR_AND, s->suits, enough);
}

Strings arrange(Schedule *s, const PlainKernel *k, Strings inner)
{
    Strings present = schedule_names(s, k->nest.parallel, "b"), batch = {0};
    EACH (name, present)
        if (!strings_include(inner, name))
            PUSH(batch, name);
    if (present.count <= 2)
        schedule_add(s, step_pass_destinations(present.at[0]));
    schedule_reorder(s, present, CONCAT(batch, inner));
    return batch;
}

void split_squares(Schedule *s, const char *i, const char *j, int side)
{
    schedule_add(s, step_split(i, "I", operand_size(side)));
    schedule_add(s, step_split(j, "J", operand_size(side)));
    schedule_add(s, step_interchange(i, "J"));
}

void stage_side(Schedule *s, const LoopNest *nest, Stms loads, const char *i, Strings panel)
{
    bool along_fold = loads_run_along(nest, loads, LAST(nest->folded));
    schedule_add(
        s, step_stage(i, panel, along_fold ? LIST(Strings, panel.at[1], panel.at[0]) : panel));
}

int loads_bytes(Stms loads)
{
    int bytes = 0;
    EACH (load, loads)
        bytes += prim_bytes(load->pattern.at[0]->type.prim);
    return bytes;
}

Prim tensor_factors(const LoopNest *nest)
{
    Factor factors[2];
    return target_can(CAN_MULTIPLY_MATRICES) && nest->summand &&
                   find_factors(nest->summand, factors)
               ? operand_prim(factors[0].array)
               : PRIM_UNIT;
}

void require_tensor_cores(Schedule *s, Operand points)
{
    Threshold threshold = {THRESHOLD_POINTS, tuning_name("tensor_cores"), points};
    Operand enough = emit_value(&s->sizes, exp_op(&op_threshold, &threshold));
    s->suits = emit_binary(&s->sizes, SCALAR_AND, s->suits, enough);
    schedule_require(s, operand_size(1), emit_tunable(&s->sizes, TUNABLE_TENSOR_CORES));
}
