/* Where each of the IR's numbers, vectors and regions is kept in imp.
 *
 * On the host a region is a block with a reference count. Each variable that owns one is a slot: it
 * is declared empty at the top of its routine and released at the end, so a failure leaks nothing.
 */
#include "backends/imp/lower.h"
#include "ir/text.h"

static bool has_storage(Type type)
{
    return type.kind != KIND_TOKEN && type.shape.count == 0;
}

Storage lower_storage(const Lowering *l, Operand operand)
{
    if (!operand.var || !has_storage(operand.var->type))
        return (Storage){term_constant(operand.constant)};
    const Storage *storage = id_map_get(l->storages, operand.var->id);
    if (!storage)
        internal_error("%s has no storage", operand_text(operand));
    return *storage;
}

Term lower_operand(const Lowering *l, Operand operand)
{
    return lower_storage(l, operand).value;
}

Storages lower_storages(const Lowering *l, Operands operands)
{
    Storages storages = {0};
    EACH (operand, operands)
        PUSH(storages, lower_storage(l, operand));
    return storages;
}

Terms lower_operands(const Lowering *l, Operands operands)
{
    Terms terms = {0};
    EACH (operand, operands)
        PUSH(terms, lower_operand(l, operand));
    return terms;
}

void lower_bind(Lowering *l, const Var *var, Storage storage)
{
    id_map_put(l->storages, var->id, duplicate(&storage, sizeof storage));
}

Term lower_counter(Lowering *l, const Stm *stm, const Var *counter)
{
    Term term = stm->attributes & ATTRIBUTE_NARROW
                    ? term_counter(counter->name)
                    : term_variable(counter->name, imp_number(counter->type.prim));
    lower_bind(l, counter, (Storage){term});
    return term;
}

void lower_bind_all(Lowering *l, Vars vars, Terms values)
{
    EACH_INDEX (i, vars)
        lower_bind(l, vars.at[i], (Storage){values.at[i]});
}

static Lanes lanes_of(Storage storage)
{
    return storage.pieces.count > 0 ? storage.pieces : LIST(Terms, storage.value);
}

Lanes lower_lanes(const Lowering *l, Operand operand)
{
    return lanes_of(lower_storage(l, operand));
}

Storage storage_of_lanes(Lanes lanes)
{
    return lanes_count(lanes) > 0 ? (Storage){.pieces = lanes} : (Storage){lanes.at[0]};
}

Storages storages_of_lanes(LanesList list)
{
    Storages storages = {0};
    EACH (lanes, list)
        PUSH(storages, storage_of_lanes(lanes));
    return storages;
}

void lower_bind_lanes(Lowering *l, const Var *var, Lanes lanes)
{
    lower_bind(l, var, storage_of_lanes(lanes));
}

/* ---- Declaring ---- */

/* Without pointers the block stands for the address, which a kernel that captures it receives. */
static Storage storage_of_block(Lowering *l, const char *hint, Term block, Term address)
{
    return (Storage){l->machine->has_pointers ? imp_let(&l->imp, hint, address) : block, block};
}

static Term address_of(Term block)
{
    return INTRINSIC(ADDRESS, block);
}

Storage storage_borrow(Lowering *l, const char *hint, Term block)
{
    block = imp_name(&l->imp, hint, block);
    return storage_of_block(l, hint, block, address_of(block));
}

static Storage storage_with_slot(Lowering *l, const char *hint)
{
    PUSH(l->slots, imp_zeroed(&l->prologue, hint, IMP_HANDLE));
    return storage_of_block(l, hint, LAST(l->slots), INTRINSIC(NOWHERE));
}

static Storage storage_of_pieces(Lowering *l, const char *hint, Type type)
{
    Storage storage = {0};
    Lanes zero = LIST(Terms, term_constant(scalar_of_integer(type.prim, 0)));
    EACH (piece, lanes_spread_out(&l->imp, zero, type.lanes))
        PUSH(storage.pieces, imp_let(&l->imp, hint, piece));
    return storage;
}

Term term_roles(void)
{
    return term_select(INTRINSIC(ON_CPU), term_size(current_target.block_threads), term_size(1));
}

static Term slot_count(Type tile)
{
    return term_mul(term_roles(), term_size(tile.lanes));
}

static Storage storage_declare(Lowering *l, const char *hint, Type type)
{
    if (type.kind == KIND_TILE)
        return (Storage){imp_array(&l->imp, hint ?: "tile", prim_stored(type.prim),
                                   slot_count(type), (Terms){0}),
                         .tile = duplicate(&type, sizeof type)};
    if (type.kind == KIND_VECTOR)
        return storage_of_pieces(l, hint, type);
    if (type.kind != KIND_REGION)
        return (Storage){
            imp_zeroed(&l->imp, hint, imp_number(has_storage(type) ? type.prim : PRIM_UNIT))};
    if (type.space != SPACE_PRIVATE && l->machine->is_host)
        return storage_with_slot(l, hint);
    Storage storage = {imp_zeroed(&l->imp, hint, imp_address(type.space))};
    if (type.space == SPACE_GLOBAL)
        storage.pitch = imp_let(&l->imp, "pitch", term_size(1));
    return storage;
}

Storages storages_declare(Lowering *l, Vars vars)
{
    Storages storages = {0};
    EACH (var, vars) {
        PUSH(storages, storage_declare(l, var->name, var->type));
        lower_bind(l, var, LAST(storages));
    }
    return storages;
}

/* ---- Assigning ---- */

void storage_refresh(Lowering *l, Storage storage)
{
    if (storage.value && storage.block && storage.value != storage.block)
        imp_assign(&l->imp, storage.value, address_of(storage.block));
}

static void assign_tile(Lowering *l, Storage target, Storage value)
{
    Term slot = term_counter("slot");
    Prim prim = prim_stored(target.tile->prim);
    IMP_WITHIN (&l->imp, loop, STM_FOR, slot, term_size(0), slot_count(*target.tile), term_size(1),
                .hint = HINT_UNROLLED_ON_GPU)
        imp_assign(&l->imp, term_element(prim, target.value, slot),
                   term_element(prim, value.value, slot));
}

static void storage_assign(Lowering *l, Storage target, Storage value)
{
    if (target.tile)
        return assign_tile(l, target, value);
    if (target.block && target.block != value.block)
        imp_do(&l->imp, INTRINSIC(ASSIGN, term_reference(target.block), value.block));
    if (target.value && target.value != target.block)
        imp_assign(&l->imp, target.value, value.value);
    if (target.pitch)
        imp_assign(&l->imp, target.pitch, value.pitch ? value.pitch : term_size(1));
}

static Storage storage_save(Lowering *l, Storage value)
{
    if (!value.block && !value.tile) {
        Term saved = imp_let(&l->imp, "old", value.value);
        return (Storage){saved,
                         .pitch = value.pitch ? imp_let(&l->imp, "pitch", value.pitch) : NULL};
    }
    Storage saved =
        value.tile ? storage_declare(l, "old", *value.tile) : storage_with_slot(l, "old");
    storage_assign(l, saved, value);
    return saved;
}

/* The same assignment, with each piece of a vector on its own. */
static void split_vectors(Lowering *l, Storages *targets, Storages *values)
{
    Storages to = {0}, from = {0};
    EACH_INDEX (i, *targets) {
        Terms pieces = targets->at[i].pieces;
        if (pieces.count == 0) {
            PUSH(to, targets->at[i]);
            PUSH(from, values->at[i]);
            continue;
        }
        APPEND(to, storages_of(pieces));
        APPEND(from, storages_of(lanes_as(&l->imp, lanes_of(values->at[i]), pieces.at[0]->type,
                                          lanes_count(pieces))));
    }
    *targets = to;
    *values = from;
}

void storages_assign(Lowering *l, Storages targets, Storages values)
{
    IdMap overwritten = {0};
    Storages saved = {0};
    split_vectors(l, &targets, &values);
    EACH_INDEX (i, targets) {
        Term target = targets.at[i].value, value = values.at[i].value;
        if (value->kind == TERM_VARIABLE && id_map_get(&overwritten, value->id))
            PUSH(saved, values.at[i] = storage_save(l, values.at[i]));
        if (target && target->kind == TERM_VARIABLE && target != value)
            id_map_put(&overwritten, target->id, target);
    }
    EACH_INDEX (i, targets)
        storage_assign(l, targets.at[i], values.at[i]);
    EACH (storage, saved)
        storage_release(l, storage);
}

Storages storages_of(Terms terms)
{
    Storages storages = {0};
    EACH (term, terms)
        PUSH(storages, (Storage){term});
    return storages;
}

void terms_assign(Lowering *l, Terms targets, Terms values)
{
    storages_assign(l, storages_of(targets), storages_of(values));
}

/* ---- Blocks ---- */

void lower_try(Lowering *l, Term call)
{
    imp_assign(&l->imp, l->status, call);
    IMP_IF (&l->imp, l->status)
        imp_leave(&l->imp, l->guard);
}

static bool is_modest(Term size)
{
    return size->kind == TERM_CONSTANT && (uint64_t)size->constant.integer <= INT32_MAX;
}

Term term_bytes(int element_bytes, Terms shape)
{
    Term bytes = term_size(element_bytes);
    EACH (extent, shape)
        bytes = is_modest(bytes) && is_modest(extent) ? term_mul(bytes, extent)
                                                      : INTRINSIC(TIMES, bytes, extent);
    return bytes;
}

Storage storage_allocate(Lowering *l, const char *hint, Prim prim, Terms shape)
{
    Storage storage = storage_with_slot(l, hint);
    Term slot = term_reference(storage.block), bytes = term_bytes(prim_bytes(prim), shape);
    lower_try(l, l->loop_depth > 0 ? INTRINSIC(RESERVE, slot, bytes)
                                   : INTRINSIC(ALLOCATE, slot, bytes));
    storage_refresh(l, storage);
    return storage;
}

void storage_release(Lowering *l, Storage storage)
{
    if (storage.block)
        imp_do(&l->imp, INTRINSIC(RELEASE, term_reference(storage.block)));
}
