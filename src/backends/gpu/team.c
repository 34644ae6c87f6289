/* Teams: the threads of a block that fold one part of a segment together. */
#include "backends/gpu/gpu.h"
#include "ir/tables/access.h"

/* ---- On the host ---- */

bool nest_commutes(const Nest *nest)
{
    EACH (fold, nest->folds)
        if (!fold.commutative)
            return false;
    return !nest->after.body;
}

static bool reads_along(const Nest *nest, const Var *counter)
{
    const Accesses *accesses = body_accesses(nest->body, nest->space);
    EACH (load, body_loads(nest->body))
        if (load_stride(accesses, load, counter) == STRIDE_UNIT)
            return true;
    return false;
}

bool nest_lies_across(const Nest *nest)
{
    int count = nest->space.count;
    return count > 1 && !reads_along(nest, LAST(nest->space)) &&
           reads_along(nest, nest->space.at[count - 2]);
}

Division divide_nest(Lowering *l, const Stm *stm, bool ordered)
{
    const Nest *nest = exp_nest(&stm->exp);
    Imp *host = &l->imp;
    Terms shape = lower_operands(l, space_shape(nest->space));
    Division d = {stm, nest_grouping(stm), .width = LAST(shape), .ordered = ordered,
                  .across = nest_lies_across(nest)};
    d.segments = imp_name(host, "segments", term_product(TAKE(shape, shape.count - 1)));
    d.run = term_size(1);
    if (d.grouping.size > 1)
        d.run = PLAN(
            host, "group", term_bytes(1, shape), d.width,
            term_select(grouping_is_aligned(l, d.grouping), term_size(d.grouping.size), d.run));
    Term runs = term_div_up(d.width, d.run), light = term_truth(nest_is_light(nest));
    Term most = nest_most_threads(l, nest);
    d.block = PLAN(host, "block",
                   term_size(nest_is_histogram(nest) ? 0 : 2 * operands_bytes(nest_neutral(nest))));
    d.team = d.across ? term_size(1) : PLAN(host, "team", d.block, d.segments, runs, light, most);
    Term stretch = !ordered || d.across
                       ? term_size(0)
                       : term_select(term_equal(d.run, term_size(1)), term_size(16), term_size(4));
    d.parts = PLAN(host, "parts", d.team, d.segments, runs, light, most, stretch);
    d.jobs = imp_name(host, "jobs", term_mul(d.segments, d.parts));
    return d;
}

Division divide_parts(Lowering *l, Division first)
{
    Division d = {first.stm,
                  .segments = first.segments,
                  .width = first.parts,
                  .run = term_size(1),
                  .block = first.block,
                  .parts = term_size(1),
                  .jobs = first.segments,
                  .ordered = first.ordered};
    d.team = PLAN(&l->imp, "team", d.block, d.segments, d.width, term_truth(true),
                  nest_most_threads(l, exp_nest(&d.stm->exp)));
    return d;
}

Launch division_launch(Division d)
{
    return (Launch){term_mul(d.jobs, d.team), d.block, d.width, d.stm};
}

Term division_job(Division d, Term segment, Term part)
{
    return d.across ? term_add(term_mul(part, d.segments), segment)
                    : term_add(term_mul(segment, d.parts), part);
}

/* ---- In a kernel ---- */

Seat seat_take(Lowering *l, Division d, Term thread)
{
    Terms shape = d.across ? LIST(Terms, d.parts, d.segments, d.team)
                           : LIST(Terms, d.segments, d.parts, d.team);
    Terms place = kernel_unflatten(l, thread, shape);
    Seat seat = {imp_name(&l->imp, "team", term_select(&ON_CPU, term_size(1), d.team)),
                 imp_name(&l->imp, "lane", term_select(&ON_CPU, term_size(0), place.at[2])),
                 imp_let(&l->imp, "active", term_less(place.at[0], shape.at[0])),
                 .segment = place.at[d.across], .part = place.at[!d.across]};
    seat.job = imp_name(&l->imp, "job", division_job(d, seat.segment, seat.part));
    return seat;
}

void seat_bind_segment(Lowering *l, const Nest *nest, Seat seat)
{
    Vars outer = TAKE(nest->space, nest->space.count - 1);
    lower_bind_all(l, outer,
                   kernel_unflatten(l, seat.segment, lower_operands(l, space_shape(outer))));
}

/* On a CPU the loop over runs goes round once, and the loop inside it does the work. */
void seat_run(Lowering *l, Division d, Seat seat, FoldState state)
{
    Term member = term_add(term_mul(seat.part, seat.team), seat.lane), one = term_size(1);
    Span span =
        span_of(l, term_div_up(d.width, d.run), member, term_mul(d.parts, seat.team), d.ordered);
    Term run = term_counter("run"), all = term_sub(span.end, span.first);
    IMP_FOR (&l->imp, run, span.first, span.end, term_select(&ON_CPU, all, span.stride)) {
        Term first = imp_name(&l->imp, "first", term_mul(run, d.run));
        Term end =
            term_is(d.run, 1) ? term_add(first, one) : term_min(term_add(first, d.run), d.width);
        end = imp_let(&l->imp, "end",
                      term_select(&ON_CPU, term_min(term_mul(span.end, d.run), d.width), end));
        if (d.grouping.size > 1) {
            IMP_IF (&l->imp, term_and(term_not(&ON_CPU),
                                      term_equal(term_sub(end, first), term_size(d.grouping.size))))
                group_run(l, d.grouping, first, state);
            imp_open_else(&l->imp);
        }
        lower_run(l, d.stm, (Interior){0}, first, end, state);
    }
}
