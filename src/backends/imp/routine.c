/* Functions, entry points and constants as routines. All have one frame, so that a failure and a
 * success free the same blocks:
 *
 *     status = 0; slots = null;
 *     guard { the body, which assigns the results }
 *     release each slot; return status; */
#include "backends/imp/call_out.h"
#include "backends/imp/check.h"
#include "backends/imp/lower.h"
#include "backends/imp/outline.h"
#include "ir/tables/memory.h"

/* ---- The frame of a routine ---- */

typedef struct {
    Visitor visitor;
    VarSet *used;
} UseLister;

static void list_use(Visitor *visitor, Operand *operand)
{
    if (operand->var)
        var_set_add(((UseLister *)visitor)->used, operand->var);
}

static void list_declaration(Visitor *visitor, Var **var, Point point)
{
    visit_declaration(visitor, *var);
    visit_notes(visitor, &(*var)->notes, point);
}

static void list_uses(Visitor *visitor, const Body **body)
{
    visit_body_contents(visitor, *body);
}

void routine_open(Lowering *l, Routine *routine)
{
    l->prologue.into = &routine->body;
    l->status = routine->status = imp_zeroed(&l->prologue, "status", IMP_STATUS);
    l->imp.into = allocate(sizeof(ImpStms));
    l->guard = imp_open(&l->imp, (ImpStm){STM_GUARD});
}

static void frame_open(Lowering *l, Routine *routine, const Body *body)
{
    l->storages = allocate(sizeof(IdMap));
    routine_open(l, routine);
    list_uses(
        &(&(UseLister){{VISIT_READ, list_use, list_declaration, list_uses}, &l->used})->visitor,
        &body);
}

void routine_close(Lowering *l, Routine *routine)
{
    imp_close(&l->imp, l->guard);
    EACH (slot, l->slots)
        storage_release(l, (Storage){.block = slot});
    imp_emit(&l->imp, (ImpStm){STM_RETURN, .value = l->status});
    APPEND(routine->body, *l->imp.into);
}

void generator_add(CodeGenerator *generator, Routine *routine)
{
    bool runs_once = routine->kind == ROUTINE_ENTRY || routine == LAST(generator->initialisers);
    Routines pieces = routine_call_out(routine, runs_once);
    APPEND(pieces, routine_outline(routine, runs_once));
    EACH (each, CONCAT(pieces, LIST(Routines, routine))) {
        if (generator->checks)
            routine_check(each);
        PUSH(generator->routines, each);
    }
}

/* ---- Constants ---- */

/* The numbers and regions by which code reaches these variables. */
static Vars with_storages(Vars vars)
{
    VarSet found = {0};
    EACH (var, vars)
        EACH (part, CONCAT(LIST(Vars, var), var_mentions(var)))
            if (part->type.kind == KIND_NUMBER || part->type.kind == KIND_REGION)
                var_set_add(&found, part);
    return found.vars;
}

/* A KzLeaf's field for a number or region. */
static Storage leaf_storage(const char *leaf, Type type)
{
    if (type.kind == KIND_REGION)
        return (Storage){.block = term_field(IMP_HANDLE, format("%s.block", leaf))};
    return (Storage){
        term_field(imp_number(type.prim), format("%s.scalar.as_%s", leaf, PRIM_NAMES[type.prim]))};
}

static Storage constant_storage(const CodeGenerator *g, const Var *var)
{
    Type type = var->type;
    type.prim = type.prim == PRIM_F16 ? PRIM_F32 : type.prim;
    Term number = term_link(*(const int *)id_map_get(&g->constant_numbers, var->id));
    Storage leaf = leaf_storage("kz_constants(kz)[%]", type);
    if (leaf.block)
        return (Storage){.block = term_field_at(IMP_HANDLE, leaf.block->text, number)};
    return (Storage){term_field_at(imp_number(var->type.prim), leaf.value->text, number)};
}

static void bind_copy(Lowering *l, const Var *var, Storage storage)
{
    lower_bind(l, var,
               storage.block ? storage_borrow(l, var->name, storage.block)
                             : (Storage){imp_let(&l->imp, var->name, storage.value)});
}

static void fetch_constants(Lowering *l, const Function *function)
{
    Lambda whole = {CONCAT(function->params, function->signature), function->body};
    EACH (var, with_storages(lambda_free_vars(whole)))
        bind_copy(l, var, constant_storage(l->generator, var));
}

static void lower_constants(CodeGenerator *g, Vars kept)
{
    Routine *routine = NEW(Routine, ROUTINE_FUNCTION, "initialise");
    PUSH(g->initialisers, routine);
    Lowering l = {g, g->host};
    Body body = {g->program->constants->stms, operands_of(kept)};
    Storages targets = {0};
    EACH (var, kept)
        PUSH(targets, constant_storage(g, var));
    frame_open(&l, routine, &body);
    lower_body_into(&l, &body, targets);
    routine_close(&l, routine);
    generator_add(g, routine);
}

/* ---- Functions ---- */

static Term parameter_for(const Var *var, Term (*make)(const char *, ImpType))
{
    Kind kind = var->type.kind;
    return make(var->name, kind == KIND_REGION
                               ? IMP_HANDLE
                               : imp_number(kind == KIND_NUMBER ? var->type.prim : PRIM_UNIT));
}

void lower_function(Lowering *l, const Function *function, Routine *routine)
{
    const char *caller = activity.function;
    activity.function = function->name;
    frame_open(l, routine, function->body);
    Storages targets = {0};
    Terms params = {0};
    EACH (result, function->signature) {
        PUSH(params, parameter_for(result, term_output));
        PUSH(targets, result->type.kind == KIND_REGION ? (Storage){.block = LAST(params)}
                                                       : (Storage){LAST(params)});
    }
    EACH (var, function->params) {
        PUSH(params, parameter_for(var, term_variable));
        lower_bind(l, var,
                   var->type.kind == KIND_REGION ? storage_borrow(l, var->name, LAST(params))
                                                 : (Storage){LAST(params)});
    }
    EACH (param, params)
        if (!term_is_erased(param))
            PUSH(routine->params, param);
    fetch_constants(l, function);
    lower_body_into(l, function->body, targets);
    routine_close(l, routine);
    activity.function = caller;
}

/* Every cycle of calls has one to a routine that is still unfinished, and checks the stack there.
 */
void host_call(Lowering *l, const Function *callee, Terms arguments)
{
    CodeGenerator *g = l->generator;
    Routine *routine = string_map_get(&g->lowered, callee->name);
    if (!routine) {
        routine = NEW(Routine, ROUTINE_FUNCTION, callee->name);
        string_map_put(&g->lowered, callee->name, routine);
        bool has_probes = string_map_get(&g->outside_nests, callee->name);
        lower_function(&(Lowering){g, g->host, .has_probes = has_probes}, callee, routine);
        generator_add(g, routine);
    } else if (LAST(routine->body)->kind != STM_RETURN) {
        lower_try(l, INTRINSIC(REQUIRE_STACK));
    }
    lower_try(l, term_call(routine, arguments));
}

void host_report(Lowering *l, int failure, Terms values)
{
    imp_assign(&l->imp, l->status,
               INTRINSIC(FAIL, term_link(failure), term_list("int64_t", values)));
}

/* ---- Entry points ---- */

static Term leaf_extent(const char *leaf, int dimension)
{
    return term_field(IMP_SIZE, format("%s.shape[%d]", leaf, dimension));
}

/* A number crosses the boundary as arrays hold it, but a bool as a bool. */
static Term leaf_number(const char *leaf, Prim prim)
{
    return leaf_storage(leaf, type_scalar(prim == PRIM_F16 ? PRIM_I16 : prim)).value;
}

static void take_leaves(Lowering *l, const Function *function)
{
    Vars leaves = TAKE_LAST(function->params, interface_leaves(function->entry->params).count);
    Storages regions = {0}, sizes = {0};
    EACH_INDEX (i, leaves) {
        Type type = leaves.at[i]->type;
        const char *leaf = format("params[%d]", i);
        if (type_needs_memory(type))
            PUSH(regions, leaf_storage(leaf, type_region(SPACE_HOST)));
        EACH_INDEX (dimension, type.shape)
            PUSH(sizes, (Storage){leaf_extent(leaf, dimension)});
        if (type.kind == KIND_NUMBER)
            bind_copy(l, leaves.at[i],
                      (Storage){term_from_stored(type.prim, leaf_number(leaf, type.prim))});
    }
    Storages leading = CONCAT(regions, sizes);
    EACH_INDEX (i, leading)
        bind_copy(l, function->params.at[i], leading.at[i]);
}

static void give_leaf(Lowering *l, const char *leaf, Operand value)
{
    Prim prim = operand_prim(value);
    if (operand_type(value).kind == KIND_NUMBER) {
        Term target = leaf_number(leaf, prim);
        return imp_assign(&l->imp, target,
                          term_convert(CONVERT_BITS, target->type.prim, lower_operand(l, value)));
    }
    ArrayView array = lower_view(l, value);
    EACH_INDEX (dimension, array.shape)
        imp_assign(&l->imp, leaf_extent(leaf, dimension), array.shape.at[dimension]);
    if (prim != PRIM_UNIT)
        lower_try(l,
                  INTRINSIC(GIVE, term_reference(leaf_storage(leaf, type_region(SPACE_HOST)).block),
                            array.region.block, term_mul(array.offset, term_size(prim_bytes(prim))),
                            term_bytes(prim_bytes(prim), array.shape)));
}

static void lower_entry(CodeGenerator *g, const Function *function)
{
    Routine *routine = NEW(Routine, ROUTINE_ENTRY, function->entry->name);
    Lowering l = {g, g->host, .has_probes = true, .polls = g->is_interruptible};
    activity.function = function->name;
    frame_open(&l, routine, function->body);
    take_leaves(&l, function);
    fetch_constants(&l, function);
    lower_body_into(&l, function->body, storages_declare(&l, function->signature));
    int count = interface_leaves(LIST(Interfaces, function->entry->result)).count;
    Vars leaves = TAKE_LAST(function->signature, count);
    EACH_INDEX (i, leaves)
        give_leaf(&l, format("results[%d]", i), operand_of(leaves.at[i]));
    routine_close(&l, routine);
    generator_add(g, routine);
    activity.function = NULL;
}

static void find_calls_outside_nests(CodeGenerator *g, const Body *body)
{
    EACH (stm, body->stms) {
        const char *name = stm->exp.kind == EXP_CALL ? stm->exp.call.function : NULL;
        if (name && !string_map_get(&g->outside_nests, name)) {
            const Function *callee = string_map_get(&g->functions, name);
            string_map_put(&g->outside_nests, name, callee);
            find_calls_outside_nests(g, callee->body);
        }
        EACH (inner, stm->exp.kind == EXP_OP ? (Bodies){0} : exp_bodies(&stm->exp))
            find_calls_outside_nests(g, inner);
    }
}

void lower_program(CodeGenerator *g)
{
    EACH (function, g->program->functions)
        string_map_put(&g->functions, function->name, function);
    EACH (function, g->program->functions)
        if (function->entry)
            find_calls_outside_nests(g, function->body);
    Vars kept = with_storages(program_used_constants(g->program));
    int count = 1; /* the first is the runtime's */
    EACH (var, kept)
        id_map_put(&g->constant_numbers, var->id, NEW(int, count++));
    g->constant_count = count > g->constant_count ? count : g->constant_count;
    lower_constants(g, kept);
    EACH (function, g->program->functions)
        if (function->entry)
            lower_entry(g, function);
}
