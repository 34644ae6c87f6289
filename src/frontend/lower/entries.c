/* Entry points, which are the roots of lowering. Each takes a size for every dimension of its
 * arguments, and asserts what their types say of those:
 *
 *     entry f [n] (xs: [n]i32) (ys: [n]i32)  =>  function f(n, m, xs: [n]i32, ys: [m]i32) {
 *                                                    let ok = assert (m == n)
 *                                                    let ys' = coerce ys to [n] given (ok)
 */
#include "frontend/lower/interface.h"
#include "frontend/lower/lower.h"
#include "ir/nest.h"
#include "ir/tables/aliases.h"

#include <inttypes.h>

/* ---- Entry functions ---- */

typedef struct {
    AstLowering l;
    Frame *frame;
    Entry entry;
    Receiver params;
    Tys tys;
    Stageds arguments;
} EntryPrologue;

static const Staged *receive_argument(EntryPrologue *opening, Ty *ty, const Ownership *consumed)
{
    Layout layout = typed_layout(&opening->l, (Typed){ty});
    Operands leaves = {0};
    EACH (slot, layout.slots) {
        Operands shape = {0};
        EACH_INDEX (d, slot.shape)
            PUSH(shape, receiver_add_size(&opening->params));
        Type type = type_array(type_scalar(primitive_prim(slot.primitive)), shape);
        PUSH(leaves,
             type.kind == KIND_TOKEN ? (Operand){0} : receiver_add_leaf(&opening->params, type));
    }
    const Staged *argument = staged_like(layout.model, leaves);
    Bools unique = staged_ownership(argument, consumed);
    EACH_INDEX (i, leaves)
        if (unique.at[i])
            leaves.at[i].var->type.unique = true;
    return argument;
}

/* An entry point takes every argument that its type has, named in its definition or not. */
static void add_param(EntryPrologue *opening, const Definition *definition, const Ty *function)
{
    int position = opening->arguments.count;
    Ty *ty = function->parts.at[0];
    const Symbol *name = position < definition->patterns.count
                             ? pattern_name(definition->patterns.at[position])
                             : NULL;
    const Ownership *consumed = function->arrow.consumed;
    const Staged *argument = receive_argument(opening, ty, consumed);
    PUSH(opening->entry.params, interface_of(&opening->l, name ? name->text : "", ty, consumed));
    PUSH(opening->tys, ty);
    PUSH(opening->arguments, argument);
    bind_shapes(&opening->l, opening->frame, ty, argument);
    if (function->arrow.binder)
        frame_bind(opening->frame, function->arrow.binder, argument);
}

/* The sizes that the program does not name go by their array. */
static void name_argument(Operand leaf, const char *name)
{
    operand_suggest_name(leaf, name);
    Operands shape = operand_shape(leaf);
    EACH_INDEX (i, shape)
        if (string_equal(shape.at[i].var->name, "size"))
            shape.at[i].var->name = i ? format("%s_size%d", name, i + 1) : format("%s_size", name);
}

/* Gives the certificates that the arguments' sizes are related as their types say. */
static Operands guard_arguments(EntryPrologue *opening)
{
    Operands certificates = {0};
    EACH_INDEX (i, opening->arguments) {
        const char *name = opening->entry.params.at[i].name;
        const char *subject =
            *name ? format("The argument `%s`", name) : format("Argument %d", i + 1);
        if (*name)
            EACH (leaf, staged_leaves(opening->arguments.at[i]))
                name_argument(leaf, plain_name(name));
        Layout layout = typed_layout(&opening->l, (Typed){opening->tys.at[i], opening->frame});
        layout_reveal_sizes(layout, opening->arguments.at[i]);
        opening->arguments.at[i] =
            lower_coercion(&opening->l, layout, opening->arguments.at[i], subject, &certificates);
    }
    return certificates;
}

static const char *operand_label(Operand size, int depth)
{
    enum { DEEPEST = 6 };
    static const char *const SIGNS[] = {
        [SCALAR_ADD] = "+", [SCALAR_SUB] = "-", [SCALAR_MUL] = "*", [SCALAR_DIV] = "/"};
    const Exp *exp = depth < DEEPEST ? operand_definition(size, EXP_APPLY) : NULL;
    const char *sign = exp && (int)exp->apply.op < COUNT_OF(SIGNS) ? SIGNS[exp->apply.op] : NULL;
    if (sign)
        return format("%s %s %s", operand_label(exp->apply.arguments.at[0], depth + 1),
                      operand_label(exp->apply.arguments.at[1], depth + 1), sign);
    return size.var ? format("n%d", size.var->id) : format("%" PRId64, size.constant.integer);
}

/* Once the arguments are guarded, sizes that their types equate are one operand. */
static void note_sizes(EntryPrologue *opening)
{
    EACH (argument, opening->arguments) {
        EACH (leaf, staged_leaves(argument)) {
            Strings labels = {0};
            Operands shape = operand_shape(leaf);
            EACH (size, shape.count ? shape : LIST(Operands, leaf))
                PUSH(labels, operand_label(size, 0));
            if (operand_type(leaf).kind != KIND_TOKEN)
                PUSH(opening->entry.sizes, labels);
        }
    }
}

/* Tokens lead, where they keep their assertions alive without being seen from outside. */
static Operands entry_results(Operands certificates, const Staged *result)
{
    Operands tokens = certificates, leaves = {0};
    EACH (leaf, staged_leaves(result)) {
        if (operand_type(leaf).kind != KIND_TOKEN)
            PUSH(leaves, leaf);
        else if (leaf.var)
            PUSH(tokens, leaf);
    }
    return CONCAT(tokens, leaves);
}

static void mark_fresh_results(const Function *function, const Staged *result,
                               const Ownership *fresh)
{
    Operands leaves = staged_leaves(result);
    Bools unique = staged_ownership(result, fresh);
    int position = function->signature.count;
    for (int i = leaves.count - 1; i >= 0; i--)
        if (operand_type(leaves.at[i]).kind != KIND_TOKEN)
            function->signature.at[--position]->type.unique = unique.at[i];
}

static void lower_entry(Output *output, const Definition *definition)
{
    EntryPrologue opening = {lowering_new(output, definition->location), frame_new(NULL),
                             entry_heading(definition)};
    AstLowering *l = &opening.l;
    Ty *result_ty = definition->ty;
    const Ownership *fresh = definition->fresh;
    while (ty_resolve(result_ty)->kind == TY_FUNCTION) {
        const Ty *function = ty_resolve(result_ty);
        add_param(&opening, definition, function);
        result_ty = function->parts.at[1];
        fresh = function->arrow.fresh;
    }
    Operands certificates = guard_arguments(&opening);
    note_sizes(&opening);

    int named = definition->patterns.count;
    Closure closure = {CLOSURE_DEFINED,
                       {definition->ty, opening.frame},
                       TAKE(opening.arguments, named),
                       definition};
    const Staged *result =
        apply_function(l, unfold_closure(l, &closure), DROP(opening.arguments, named));
    result = own_result(l, clear_blanks(l->b, result), fresh);
    opening.entry.result = interface_of(l, "", result_ty, fresh);

    Function *function =
        NEW(Function, function_name(output, definition->name), receiver_vars(opening.params),
            .location = definition->location, .entry = duplicate(&opening.entry, sizeof(Entry)));
    function_finish(l, function, entry_results(certificates, result));
    mark_fresh_results(function, result, fresh);
    PUSH(output->functions, function);
}

/* ---- Programs ---- */

static void require_first_order(const Definition *definition)
{
    Typed type = typed_resolve((Typed){definition->ty});
    bool higher_order = false;
    for (; type.ty->kind == TY_FUNCTION; type = typed_resolve(typed_part(type, 1)))
        higher_order |= typed_holds_function(typed_part(type, 0));
    if (higher_order || typed_holds_function(type))
        user_error(definition->location,
                   "`%s` takes or gives a function, so it cannot be an entry point",
                   definition->name);
    EACH (parameter, definition->parameters)
        if (!parameter.is_size)
            user_error(definition->location, "`%s` is polymorphic, so it cannot be an entry point",
                       definition->name);
}

/* The entry points by name. Of several definitions with one name, the last counts. */
static StringMap choose_entries(const Checked *checked, Strings requested)
{
    StringMap entries = {0};
    EACH (definition, checked->definitions)
        if (definition->entry || strings_find(requested, definition->name) >= 0)
            string_map_put(&entries, definition->name, definition);
    EACH (name, requested)
        if (string_map_get(&entries, name))
            require_first_order(string_map_get(&entries, name));
    return entries;
}

/* Aliases are derived on the way, to tell which results are unique. */
const Program *frontend_lower(const Checked *checked, LowerOptions options)
{
    Output *output =
        NEW(Output, options, lore_with(&lore_soacs, &table_aliases), .checked = checked);
    StringMap entries = choose_entries(checked, options.entry_points);
    activity.pass = "lowering";
    EACH (definition, checked->definitions) {
        activity.function = definition->name;
        if (string_map_get(&entries, definition->name) == definition)
            lower_entry(output, definition);
    }
    activity = (struct Activity){0};
    Builder builder = {output->lore, output->constants};
    const Body *constants = body_close(&builder, (Stms){0}, (Operands){0});
    return NEW(Program, output->lore, constants, output->functions);
}
