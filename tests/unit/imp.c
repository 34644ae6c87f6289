/* Imp's checker, on routines that each break one of its rules; and its outliner. */
#include "unit.h"

#include "backends/imp/check.h"
#include "backends/imp/outline.h"

static Routine routine;
static Imp imp;

static void begin(RoutineKind kind)
{
    routine = (Routine){kind, "tested"};
    imp = (Imp){&routine.body};
}

static Term parameter(const char *name, ImpType type)
{
    PUSH(routine.params, term_variable(name, type));
    return LAST(routine.params);
}

static void check(void *unused)
{
    (void)unused;
    routine_check(&routine);
}

/* Ends the routine, and gives what the checker says. */
static const char *verdict(void)
{
    if (routine.kind != ROUTINE_KERNEL)
        imp_emit(&imp, (ImpStm){STM_RETURN, .value = term_size(0)});
    Failure failure = attempt(check, NULL);
    return failure.internal ? failure.message : "well formed";
}

/* Likewise for a routine that only evaluates a term. */
static const char *verdict_on(RoutineKind kind, Term term)
{
    begin(kind);
    routine.params = imp_free_variables(LIST(ImpStms, NEW(ImpStm, STM_DO, .value = term)));
    imp_do(&imp, INTRINSIC(DISCARD, term));
    return verdict();
}

static Term number(Prim prim)
{
    return term_variable("x", imp_number(prim));
}

static Term place_in(Space space)
{
    return term_reference(
        term_element(PRIM_I32, term_variable("p", imp_address(space)), term_size(0)));
}

UNIT(imp, a_counter_serves_two_loops_but_is_not_seen_after_them)
{
    Term i = term_counter("i");
    for (int strays = 0; strays < 2; strays++) {
        begin(ROUTINE_FUNCTION);
        for (int loop = 0; loop < 2; loop++)
            IMP_UNROLLED (&imp, i, 4)
                imp_break_if(&imp, term_less(term_size(1), i));
        imp_let(&imp, "last", strays ? i : term_size(3));
        EXPECT_CONTAINS(verdict(),
                        strays ? "in the routine tested, i is not in scope" : "well formed");
    }
}

UNIT(imp, one_arm_does_not_see_the_variables_of_the_other)
{
    begin(ROUTINE_KERNEL);
    Term own = NULL;
    IMP_IF (&imp, INTRINSIC(ON_CPU))
        own = imp_let(&imp, "own", term_size(1));
    IMP_ELSE (&imp)
        imp_assign(&imp, own, term_size(2));
    EXPECT_CONTAINS(verdict(), "own is not in scope");
}

UNIT(imp, only_its_loop_sets_a_counter)
{
    Term i = term_counter("i");
    begin(ROUTINE_KERNEL);
    IMP_UNROLLED (&imp, i, 4)
        imp_emit(&imp, (ImpStm){STM_DECLARE, i, term_size(0)});
    EXPECT_CONTAINS(verdict(), "i is declared twice");
    begin(ROUTINE_KERNEL);
    IMP_UNROLLED (&imp, i, 4)
        imp_assign(&imp, i, term_size(0));
    EXPECT_CONTAINS(verdict(), "the counter i is assigned");
}

UNIT(imp, statements_are_typed)
{
    begin(ROUTINE_FUNCTION);
    Term real = parameter("real", imp_number(PRIM_F32));
    imp_assign(&imp, parameter("n", IMP_SIZE), real);
    EXPECT_CONTAINS(verdict(), "an assignment needs i64, but has f32");
    begin(ROUTINE_FUNCTION);
    imp_emit(&imp, (ImpStm){STM_IF, .value = parameter("real", real->type)});
    EXPECT_CONTAINS(verdict(), "a condition needs bool, but has f32");
    begin(ROUTINE_FUNCTION);
    imp_assign(&imp, term_size(1), term_size(2));
    EXPECT_CONTAINS(verdict(), "a variable, element or field is needed");
    begin(ROUTINE_KERNEL);
    imp_array(&imp, "held", PRIM_F32, parameter("n", IMP_SIZE), (Terms){0});
    EXPECT_CONTAINS(verdict(), "the size of held is no constant");
}

UNIT(imp, operands_are_typed)
{
    Terms mixed = LIST(Terms, number(PRIM_F32), number(PRIM_F64));
    EXPECT_CONTAINS(verdict_on(ROUTINE_FUNCTION, term_apply(SCALAR_ADD, mixed)),
                    "add needs f32, but has f64");
    EXPECT_CONTAINS(verdict_on(ROUTINE_FUNCTION, term_apply(SCALAR_ADD, TAKE(mixed, 1))),
                    "add has 1 operands");
    EXPECT_CONTAINS(verdict_on(ROUTINE_FUNCTION, term_not(mixed.at[0])),
                    "not does not apply to f32");
    EXPECT_CONTAINS(verdict_on(ROUTINE_FUNCTION, term_add(mixed.at[0], term_size(1))),
                    "+ needs i64, but has f32");
}

UNIT(imp, jumps_stay_inside_what_they_end)
{
    begin(ROUTINE_KERNEL);
    imp_break_if(&imp, term_truth(true));
    EXPECT_CONTAINS(verdict(), "a break is outside any loop");
    begin(ROUTINE_KERNEL);
    ImpStm *closed = imp_emit(&imp, (ImpStm){STM_GUARD});
    IMP_WITHIN (&imp, other, STM_GUARD)
        imp_leave(&imp, closed);
    EXPECT_CONTAINS(verdict(), "a guard is left from outside");
    begin(ROUTINE_TASK);
    EXPECT_CONTAINS(attempt(check, NULL).message, "no status is returned");
}

UNIT(imp, intrinsics_take_what_their_rows_say)
{
    Term n = number(PRIM_I64), block = term_variable("block", IMP_HANDLE);
    EXPECT_CONTAINS(verdict_on(ROUTINE_ENTRY, INTRINSIC(ALLOCATE, term_reference(block), n)),
                    "well formed");
    EXPECT_CONTAINS(verdict_on(ROUTINE_ENTRY, INTRINSIC(ALLOCATE, block, n)),
                    "argument 2 of kz_allocate cannot be a block");
    EXPECT_CONTAINS(verdict_on(ROUTINE_ENTRY, INTRINSIC(REACH, n)), "kz_reach has too few");
    EXPECT_CONTAINS(verdict_on(ROUTINE_ENTRY, INTRINSIC(REACH, n, n, n)), "kz_reach has too many");
    Term add = INTRINSIC_AT(ATOMIC_ADD, imp_number(PRIM_I32), place_in(SPACE_SHARED), n);
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, add),
                    "argument 2 of kz_atomic_add_i32_shared cannot be i64");
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, INTRINSIC(TRY_LOCK, place_in(SPACE_SHARED))),
                    "cannot be a shared address");
}

UNIT(imp, calls_take_what_their_callees_do)
{
    Term n = number(PRIM_I64);
    Routine *f = NEW(Routine, ROUTINE_FUNCTION, "f", LIST(Terms, term_output("result", IMP_SIZE)));
    Term call = term_call(f, LIST(Terms, term_reference(n)));
    EXPECT_CONTAINS(verdict_on(ROUTINE_TASK, call), "well formed");
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, call), "kz is not available");
    EXPECT_CONTAINS(verdict_on(ROUTINE_TASK, term_call(f, LIST(Terms, n))), "needs a reference");
    EXPECT_CONTAINS(verdict_on(ROUTINE_TASK, term_call(f, (Terms){0})), "f takes 1 arguments");
}

UNIT(imp, host_and_device_keep_to_their_own)
{
    Term element = term_element(PRIM_F32, term_variable("block", IMP_HANDLE), term_size(0));
    Term vector = term_variable("v", (ImpType){IMP_VECTOR, PRIM_F32, .lanes = 4});
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, element), "well formed");
    EXPECT_CONTAINS(verdict_on(ROUTINE_ENTRY, element), "a block has no elements here");
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, vector), "a device has no vectors");
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, INTRINSIC(NOWHERE)), "NULL is not available");
    EXPECT_CONTAINS(verdict_on(ROUTINE_ENTRY, INTRINSIC(PART)), "part is not available");
    EXPECT_CONTAINS(verdict_on(ROUTINE_DEVICE_FUNCTION, INTRINSIC(BARRIER)),
                    "kz_barrier is not available");
}

UNIT(imp, a_shuffle_needs_a_target_with_warps)
{
    Term one = term_size(1), shuffle = INTRINSIC_AT(FROM_LANE, IMP_SIZE, one, one, one);
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, shuffle), "the target has no kz_from_lane");
    target_use_cuda();
    EXPECT_CONTAINS(verdict_on(ROUTINE_KERNEL, shuffle), "well formed");
}

UNIT(imp, a_piece_gives_out_no_address_in_its_own_array)
{
    begin(ROUTINE_FUNCTION);
    Term place = parameter("place", imp_address(SPACE_HOST)), one = term_size(1);
    ImpType vector = {IMP_VECTOR, PRIM_I64, .lanes = 2};
    routine.status = imp_zeroed(&imp, "status", IMP_STATUS);
    IMP_WITHIN (&imp, guard, STM_GUARD) {
        Term mask = imp_let(&imp, "mask", INTRINSIC_AT(SPLAT, vector, one));
        Term room = imp_array(&imp, "room", PRIM_I64, term_size(2), (Terms){0});
        Term bits = INTRINSIC_AT(MASK_BITS, vector, mask);
        Term readable = imp_let(
            &imp, "readable", INTRINSIC(READABLE, place, room, bits, one, one, term_truth(false)));
        for (int i = 0; i < 1000; i++)
            imp_let(&imp, "filler", one);
        imp_let(&imp, "loaded", INTRINSIC_AT(LOAD, vector, readable));
    }
    Routines pieces = routine_outline(&routine, true);
    cr_expect(pieces.count > 0);
    EACH (piece, pieces)
        EACH (param, piece->params)
            cr_expect(!param->is_output);
}
