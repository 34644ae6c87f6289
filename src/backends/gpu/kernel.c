/* Outlines code into a kernel. What is lowered between kernel_open and kernel_close is the body of
 * one thread. Its free variables become the parameters, its text joins the device's source, and the
 * host gets a launch in its place:
 *
 *     b[THREAD] = a[THREAD]    =>    kz_launch(kernel 0, blocks, block, {b, a})
 *                                    kz_map_0(b, a): b[THREAD] = a[THREAD] */
#include "backends/gpu/gpu.h"
#include "backends/imp/check.h"
#include "ir/tables/memory.h"
#include "support/remarks.h"

#include <string.h>

/* ---- Planning ---- */

Term host_plan(Imp *host, Term call)
{
    return imp_let(host, call->text + strlen("kz_plan_"), call);
}

Term nest_most_threads(const Lowering *l, const Nest *nest)
{
    bool limited = nest && operand_prim(nest->threads) != PRIM_UNIT;
    return limited ? lower_operand(l, nest->threads) : term_size(INT64_MAX);
}

/* ---- Inside a kernel ---- */

static void survey_nest(const Lowering *l, KernelBuilder *k, const Stm *stm)
{
    EACH (array, operands_of(DROP(stm->pattern, nest_layout(exp_nest(&stm->exp)).mapped)))
        if (operand_lmad(array))
            PUSH(k->own, lower_view(l, array).region.value);
    EACH (var, stm_free_vars(stm))
        if (var->type.kind == KIND_NUMBER)
            id_map_put(&k->arguments, var->id, lower_operand(l, operand_of(var)));
}

KernelBuilder *kernel_open(Lowering *l, const char *kind, Launch launch)
{
    KernelBuilder *k = NEW(KernelBuilder, *l, kind, launch, {ROUTINE_KERNEL, .exclusive = true},
                           .shared_bytes = term_size(0));
    if (launch.stm)
        survey_nest(l, k, launch.stm);
    *l = (Lowering){l->generator,       l->machine->worker,      {&k->stms},
                    {&k->routine.body}, .storages = l->storages, .kernel = k};
    k->none_failed = imp_let(&l->imp, "sound", INTRINSIC(NONE_FAILED));
    return k;
}

void kernel_barrier(Lowering *l)
{
    Term last = l->imp.into->count > 0 ? LAST(*l->imp.into)->value : NULL;
    if (!last || !term_is_intrinsic(last, INTRINSIC_BARRIER))
        imp_do(&l->imp, INTRINSIC(BARRIER));
}

ArrayView kernel_shared(Lowering *l, Prim prim, Term count)
{
    KernelBuilder *k = l->kernel;
    Term alignment = term_size(16);
    Term address = INTRINSIC(SHARED_AT, k->shared_bytes);
    Term lines = term_div_up(term_mul(count, term_size(prim_bytes(prim))), alignment);
    k->shared_bytes =
        imp_name(&k->host.imp, "shared", term_add(k->shared_bytes, term_mul(lines, alignment)));
    return view_dense(prim, (Storage){imp_let(&l->imp, "shared", address)}, term_size(0),
                      LIST(Terms, count));
}

ArrayViews kernel_shared_like(Lowering *l, Operands numbers, Term count)
{
    ArrayViews views = {0};
    EACH (number, numbers)
        PUSH(views, kernel_shared(l, operand_prim(number), count));
    return views;
}

ArrayViews kernel_private_like(Lowering *l, Operands numbers, Term count)
{
    ArrayViews views = {0};
    EACH (number, numbers) {
        Prim prim = operand_prim(number);
        Term room = prim == PRIM_UNIT
                        ? NULL
                        : imp_array(&l->imp, "held", prim_stored(prim), count, (Terms){0});
        PUSH(views, view_dense(prim, (Storage){room}, term_size(0), LIST(Terms, count)));
    }
    return views;
}

Term kernel_signal(Lowering *l, Signal signal, Term key)
{
    enum { SIGNALS_OF_A_KIND = 65536 }; /* as in runtime/launch.h */
    KernelBuilder *k = l->kernel;
    if (!k->signals) {
        lower_try(&k->host, INTRINSIC(NEED_SIGNALS));
        k->signals = imp_let(&k->host.imp, "signals", INTRINSIC(SIGNALS));
    }
    key = term_apply(SCALAR_AND, LIST(Terms, key, term_size(SIGNALS_OF_A_KIND - 1)));
    key = term_add(key, term_size((int64_t)signal * SIGNALS_OF_A_KIND));
    return term_reference(term_element(PRIM_I32, k->signals, key));
}

Term kernel_divide(Lowering *l, Term dividend, Term divisor)
{
    if (divisor->kind == TERM_CONSTANT)
        return term_div(dividend, divisor);
    Term reciprocal =
        imp_let(&l->kernel->host.imp, "reciprocal", INTRINSIC(INDEX_RECIPROCAL, divisor));
    return INTRINSIC(QUOTIENT, dividend, divisor, reciprocal);
}

Terms kernel_unflatten(Lowering *l, Term position, Terms shape, bool is_hosts)
{
    Terms indices = ZEROED(Terms, shape.count);
    for (int i = shape.count - 1; i > 0; i--) {
        Term rest =
            is_hosts ? kernel_divide(l, position, shape.at[i]) : term_div(position, shape.at[i]);
        rest = imp_name(&l->imp, "rest", rest);
        indices.at[i] = imp_name(&l->imp, "i", term_sub(position, term_mul(rest, shape.at[i])));
        position = rest;
    }
    if (shape.count > 0)
        indices.at[0] = position;
    return indices;
}

StridedRange range_of_member(Lowering *l, Term count, Term member, Term members, bool ordered)
{
    Term stretch = imp_let(&l->imp, "stretch", term_div_up(count, members));
    Term first = term_mul(member, stretch);
    StridedRange range = {first, term_min(term_add(first, stretch), count), term_size(1)};
    if (!ordered)
        range = (StridedRange){term_select(ON_CPU, range.first, member),
                               term_select(ON_CPU, range.end, count),
                               term_select(ON_CPU, range.stride, members)};
    range.first = imp_let(&l->imp, "first", range.first);
    range.end = imp_let(&l->imp, "end", range.end);
    return range;
}

/* The mask changes nothing, but shows the device's compiler the bound. */
Term tile_thread(Lowering *l, Term role)
{
    Term mask = term_size(current_target.block_threads - 1);
    return imp_let(&l->imp, "thread",
                   term_apply(SCALAR_AND, LIST(Terms, term_add(THREAD_IN_BLOCK, role), mask)));
}

/* ---- Finishing ---- */

static void note_narrowest(Term term, bool declared, void *context)
{
    int *narrowest = context;
    bool is_global =
        term->kind == TERM_ELEMENT && term->arguments.at[0]->type.space == SPACE_GLOBAL;
    (void)declared;
    if (is_global && prim_bytes(term->type.prim) < *narrowest)
        *narrowest = prim_bytes(term->type.prim);
}

static void note_f64(Term term, bool declared, void *device)
{
    (void)declared;
    ((Device *)device)->needs_f64 |= term->type.prim == PRIM_F64;
}

void device_define(CodeGenerator *generator, const Routine *routine)
{
    Device *device = generator->device;
    if (generator->checks)
        routine_check(routine);
    imp_each_term(routine->body, note_f64, device);
    instances_add(&device->instances, routine);
    print_routine(&device->source, device->dialect, routine);
}

/* Kernels that print alike are one. */
static int kernel_number(CodeGenerator *generator, KernelBuilder *k)
{
    Device *device = generator->device;
    int narrowest = 8;
    imp_each_term(k->routine.body, note_narrowest, &narrowest);
    Text text = {0};
    k->routine.name = k->kind;
    print_routine(&text, device->dialect, &k->routine);
    const int *known = string_map_get(&device->numbers, text_string(&text));
    if (known)
        return *known;
    int number = device->kernels.count;
    string_map_put(&device->numbers, text_string(&text), NEW(int, number));
    k->routine.name = format("kz_%s_%d", k->kind, number);
    Location location = k->launch.stm ? k->launch.stm->location : activity.location;
    PUSH(device->kernels, (KernelInfo){k->routine.name, location, k->failures > 0,
                                       k->routine.has_launch_bounds, narrowest});
    device_define(generator, &k->routine);
    return number;
}

/* If the parameters may not fit in the room that the target has for them, the host puts the numbers
 * among them in a block, which this gives. */
static Storage spill_numbers(Lowering *l, Routine *routine)
{
    enum { RUNTIME_PARAMS = 3, WIDEST_PARAM = 8 };
    int room = current_target.argument_bytes / WIDEST_PARAM - RUNTIME_PARAMS;
    Terms numbers = {0}, blocks = {0}, words = {0};
    EACH (param, routine->params)
        PUSH(*(param->type.kind == IMP_NUMBER ? &numbers : &blocks), param);
    if (routine->params.count <= room || numbers.count == 0)
        return (Storage){0};

    Terms shape = LIST(Terms, term_size(numbers.count));
    Storage spilled = storage_allocate(l, "spilled", PRIM_I64, shape);
    EACH (number, numbers) {
        Term word = term_element(PRIM_I64, spilled.block, term_size(words.count));
        imp_emit(&(Imp){&routine->body},
                 (ImpStm){STM_DECLARE, number, term_from_bits(number->type.prim, word)});
        PUSH(words, term_to_bits(number));
    }
    l->machine->write(l, view_dense(PRIM_I64, spilled, term_size(0), shape),
                      term_list("int64_t", words));
    routine->params = CONCAT(blocks, LIST(Terms, spilled.block));
    return spilled;
}

/* The host and the device may hold an f16 in different types. */
static void pass_halves_as_bits(Lowering *l, Routine *routine)
{
    EACH_SLOT (param, routine->params) {
        if ((*param)->type.prim != PRIM_F16)
            continue;
        Term bits = imp_let(&l->imp, "bits", term_to_stored(*param));
        imp_emit(&(Imp){&routine->body},
                 (ImpStm){STM_DECLARE, *param, term_from_stored(PRIM_F16, bits)});
        *param = bits;
    }
}

KernelBuilder *kernel_close(Lowering *l)
{
    KernelBuilder *k = l->kernel;
    *l = k->host;
    k->routine.params = imp_free_variables(CONCAT(k->routine.body, k->stms));
    Storage spilled = spill_numbers(l, &k->routine);
    pass_halves_as_bits(l, &k->routine);
    APPEND(k->routine.body, k->stms);
    int number = kernel_number(l->generator, k);
    if (k->launch.stm)
        remark(k->launch.stm->location, "kernel", "runs in the kernel %s",
               l->generator->device->kernels.at[number].name);
    Terms arguments = {0};
    EACH (param, k->routine.params)
        PUSH(arguments, param->type.kind == IMP_BLOCK ? INTRINSIC(PASS_BLOCK, param)
                                                      : INTRINSIC(PASS_NUMBER, param));
    Term reach = term_size(0);
    Operands small = k->launch.stm ? exp_nest(&k->launch.stm->exp)->small : (Operands){0};
    EACH (value, CONCAT(LIST(Terms, k->launch.threads, k->launch.points), lower_operands(l, small)))
        reach = INTRINSIC(REACH, reach, value);
    lower_try(l,
              INTRINSIC(LAUNCH, term_link(number), term_div_up(k->launch.threads, k->launch.block),
                        k->launch.block, k->shared_bytes, reach, term_list("KzArgument", arguments),
                        term_size(arguments.count)));
    storage_release(l, spilled);
    return NULL;
}
