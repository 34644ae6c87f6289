/* Trip counts: how often a loop or nest runs its bodies, and what work is too much to do for one
 * that takes no steps. The statements carry the table `wise`. */
#pragma once

#include "ir/build.h"

enum { FEW_STEPS = 1024 };

/* The limits of the counters of a loop or nest; nothing for any other expression. */
Operands exp_trip_counts(const Exp *exp);

/* False of a fold's operator, which need not run for a step, and may run without one. */
bool body_runs_each_step(const Body *body, const Exp *exp);

/* The bool that a repetition with these trip counts takes a step. */
Operand emit_all_positive(Builder *builder, Operands trip_counts);

/* Whether it may take more than a few steps, or make an array of more than a few elements. */
bool stm_is_lengthy(const Stm *stm);

/* Whether it takes no more steps than an array that it reads has elements. */
bool stm_is_one_sweep(const Stm *stm);

/* Whether it takes no steps itself if the count is zero. */
bool stm_is_idle_with(const Stm *stm, Operand count);

/* Whether it may be lengthy even though a repetition around it takes no steps. That has these trip
 * counts, or none if they are unknown. */
bool stm_needs_guard(const Stm *stm, Operands trip_counts);

/* Whether it makes an array without reading one: an iota, a scratch, a replicated number, or a map
 * that does next to nothing with its counter. */
bool stm_generates_array(const Stm *stm);
