#include "ir/visit.h"

/* ---- Leaves ---- */

void visit_word(Visitor *v, const char *text)
{
    if (v->spelling)
        v->spelling->word(v, text);
}

bool visit_option(Visitor *v, const char *text, bool present)
{
    return v->spelling ? v->spelling->option(v, text, present) : present;
}

void visit_choice(Visitor *v, unsigned *choice, const char *const *names)
{
    if (v->spelling)
        v->spelling->choice(v, choice, names);
}

void visit_number(Visitor *v, int *number)
{
    if (v->spelling)
        v->spelling->number(v, number);
}

void visit_string(Visitor *v, const char **string)
{
    if (v->spelling)
        v->spelling->string(v, string);
}

void visit_constant(Visitor *v, Scalar *constant)
{
    if (v->spelling)
        v->spelling->constant(v, constant);
}

void visit_operand(Visitor *v, Operand *operand)
{
    if (v->operand)
        v->operand(v, operand);
}

void visit_binder(Visitor *v, Var **var, Point point)
{
    if (v->binder)
        v->binder(v, var, point);
}

void visit_body(Visitor *v, const Body **body)
{
    if (v->body)
        v->body(v, body);
}

void visit_attributes(Visitor *v, unsigned *attributes)
{
    for (int bit = 0; v->spelling && ATTRIBUTE_NAMES[bit]; bit++) {
        bool present = *attributes >> bit & 1;
        if (present || v->purpose == VISIT_PARSE)
            if (visit_option(v, format(" #[%s]", ATTRIBUTE_NAMES[bit]), present))
                *attributes |= 1U << bit;
    }
}

/* ---- Lists ---- */

/* Whether another element follows, which in text is told by the marks. */
static bool list_continues(Visitor *v, Marks marks, int position, bool more)
{
    if (!*marks.close)
        return visit_option(v, marks.separator, more);
    if (position == 0)
        visit_word(v, marks.open);
    if (visit_option(v, marks.close, !more))
        return false;
    if (position > 0)
        visit_word(v, marks.separator);
    return true;
}

void *visit_next(Visitor *v, AnyVec *vec, size_t size, void *previous, Marks marks)
{
    int position = previous ? (int)((size_t)((char *)previous - vec->at) / size) + 1 : 0;
    bool more = position < vec->count;
    if (!(v->spelling ? list_continues(v, marks, position, more) : more))
        return NULL;
    if (v->purpose == VISIT_PARSE)
        vec_append(vec, size, NULL, 1);
    else if (v->purpose == VISIT_REWRITE && position == 0)
        *vec = (AnyVec){duplicate(vec->at, size * (size_t)vec->count), vec->count, 0};
    return vec->at + size * (size_t)position;
}

void visit_operands(Visitor *v, Operands *operands)
{
    VISIT_EACH (v, operand, *operands, "(", ", ", ")")
        visit_operand(v, operand);
}

void visit_shape(Visitor *v, Operands *shape)
{
    VISIT_EACH (v, extent, *shape, "[", ", ", "]")
        visit_operand(v, extent);
}

void visit_binders(Visitor *v, Vars *vars, Point point)
{
    VISIT_EACH (v, var, *vars, "(", ", ", ")")
        visit_binder(v, var, point);
}

static void visit_numbers(Visitor *v, Ints *numbers)
{
    VISIT_EACH (v, number, *numbers, "(", ", ", ")")
        visit_number(v, number);
}

/* ---- Types, variables and notes ---- */

/* region SPACE  |  [*] [acc] {"[" extent "]"} PRIM [x LANES] */
void visit_type(Visitor *v, Type *type)
{
    if (visit_option(v, "region ", type->kind == KIND_REGION)) {
        type->kind = KIND_REGION;
        visit_choice(v, &type->space, SPACE_NAMES);
        return;
    }
    type->unique = visit_option(v, "*", type->unique);
    bool accumulates = visit_option(v, "acc ", type->kind == KIND_ACCUMULATOR);
    bool is_tile = visit_option(v, "tile ", type->kind == KIND_TILE);
    VISIT_EACH (v, extent, type->shape, "[", "[", "") {
        visit_operand(v, extent);
        visit_word(v, "]");
    }
    visit_choice(v, &type->prim, PRIM_NAMES);
    int lanes = type->lanes;
    if (visit_option(v, " x ", lanes > 0))
        visit_number(v, &lanes);
    type->lanes = (short)lanes;
    type->kind = accumulates         ? KIND_ACCUMULATOR
                 : is_tile           ? KIND_TILE
                 : type->shape.count ? KIND_ARRAY
                 : lanes             ? KIND_VECTOR
                                     : type_scalar(type->prim).kind;
}

void visit_declaration(Visitor *v, Var *var)
{
    if (visit_option(v, " < ", var_is_counter(var))) {
        visit_operand(v, &var->limit);
        var->type = operand_type(var->limit);
    } else {
        visit_word(v, ": ");
        visit_type(v, &var->type);
    }
}

void visit_notes(Visitor *v, const Note **notes, Point point)
{
    const Note *rewritten = NULL;
    for (const Note *note = *notes; note; note = note->next) {
        const Table *table = note->table;
        if (table->derived || !(table->points & point))
            continue;
        void *data = (void *)note->data;
        if (v->purpose == VISIT_REWRITE) {
            data = duplicate(data, table->size);
            note_set(&rewritten, table, data);
        }
        table->visit(v, data, point);
    }
    if (v->purpose == VISIT_REWRITE)
        *notes = rewritten;
}

/* ---- Expressions ---- */

static void visit_after(Visitor *v, const char *text, Operand *operand)
{
    visit_word(v, text);
    visit_operand(v, operand);
}

void visit_lambda(Visitor *v, Lambda *lambda)
{
    visit_binders(v, &lambda->params, POINT_LAMBDA_PARAM);
    visit_body(v, &lambda->body);
}

static void visit_slice(Visitor *v, Slice *slice)
{
    VISIT_EACH (v, subscript, *slice, "[", ", ", "]") {
        visit_operand(v, &subscript->start);
        subscript->ranged = visit_option(v, " take ", subscript->ranged);
        if (subscript->ranged) {
            visit_operand(v, &subscript->count);
            visit_after(v, " by ", &subscript->stride);
        }
    }
}

static void visit_Unary(Visitor *v, Unary *unary)
{
    visit_after(v, " ", &unary->value);
}

static void visit_Traced(Visitor *v, Traced *traced)
{
    visit_after(v, " ", &traced->value);
    visit_word(v, " of ");
    visit_string(v, &traced->element);
    visit_word(v, " as ");
    visit_string(v, &traced->label);
    visit_word(v, " ");
    visit_string(v, &traced->role);
    bool is_quiet = visit_option(v, " quietly", traced->is_quiet);
    if (is_quiet != traced->is_quiet)
        traced->is_quiet = is_quiet;
    if (visit_option(v, " after ", traced->after.count > 0))
        visit_operands(v, &traced->after);
}

static void visit_Apply(Visitor *v, Apply *apply)
{
    visit_operands(v, &apply->arguments);
}

static void visit_Convert(Visitor *v, Convert *convert)
{
    visit_word(v, " ");
    visit_choice(v, &convert->how, CONVERSION_NAMES);
    visit_after(v, " ", &convert->value);
    visit_word(v, " to ");
    visit_choice(v, &convert->to, PRIM_NAMES);
}

static void visit_Lane(Visitor *v, Lane *lane)
{
    visit_word(v, " ");
    visit_number(v, &lane->position);
    visit_after(v, " of ", &lane->vector);
}

static void visit_Assert(Visitor *v, Assert *assertion)
{
    visit_after(v, " ", &assertion->condition);
    VISIT_EACH (v, part, assertion->message, " else (", ", ", ")") {
        visit_string(v, &part->text);
        if (visit_option(v, " + ", operand_prim(part->value) != PRIM_UNIT))
            visit_operand(v, &part->value);
    }
}

static void visit_Index(Visitor *v, Index *index)
{
    visit_after(v, " ", &index->array);
    visit_slice(v, &index->slice);
}

static void visit_Update(Visitor *v, Update *update)
{
    visit_after(v, " ", &update->array);
    visit_slice(v, &update->slice);
    visit_after(v, " = ", &update->value);
}

static void visit_Literal(Visitor *v, Literal *literal)
{
    visit_operands(v, &literal->rows);
}

static void visit_Constants(Visitor *v, Constants *constants)
{
    if (v->spelling)
        VISIT_EACH (v, element, constants->elements, "(", ", ", ")")
            visit_constant(v, element);
}

static void visit_Iota(Visitor *v, Iota *iota)
{
    visit_after(v, " ", &iota->count);
    visit_after(v, " from ", &iota->start);
    visit_after(v, " by ", &iota->step);
}

static void visit_Replicate(Visitor *v, Replicate *replicate)
{
    visit_word(v, " ");
    visit_shape(v, &replicate->shape);
    visit_after(v, " ", &replicate->value);
}

static void visit_Scratch(Visitor *v, Scratch *scratch)
{
    visit_word(v, " ");
    visit_shape(v, &scratch->shape);
    visit_word(v, " ");
    visit_choice(v, &scratch->prim, PRIM_NAMES);
}

static void visit_Concat(Visitor *v, Concat *concat)
{
    visit_operands(v, &concat->arrays);
    visit_after(v, " to ", &concat->size);
}

static void visit_Reshape(Visitor *v, Reshape *reshape)
{
    visit_after(v, " ", &reshape->array);
    visit_word(v, " to ");
    visit_shape(v, &reshape->shape);
}

static void visit_Permute(Visitor *v, Permute *permute)
{
    visit_after(v, " ", &permute->array);
    visit_word(v, " by ");
    visit_numbers(v, &permute->order);
}

static void visit_Accumulate(Visitor *v, Accumulate *accumulate)
{
    visit_operands(v, &accumulate->accumulators);
    visit_shape(v, &accumulate->indices);
    visit_word(v, " = ");
    visit_operands(v, &accumulate->values);
    if (visit_option(v, " by ", accumulate->op.body))
        visit_lambda(v, &accumulate->op);
}

static void visit_Branch(Visitor *v, Branch *branch)
{
    visit_after(v, " ", &branch->selector);
    visit_word(v, " -> ");
    visit_binders(v, &branch->signature, POINT_BRANCH_TYPE);
    VISIT_EACH (v, arm, branch->arms, " case ", " case ", "") {
        if (!visit_option(v, "_", arm->value.prim == PRIM_UNIT))
            visit_constant(v, &arm->value);
        visit_body(v, &arm->body);
    }
}

static void visit_Loop(Visitor *v, Loop *loop)
{
    visit_word(v, " ");
    visit_operands(v, &loop->initial);
    visit_word(v, " as ");
    visit_binders(v, &loop->params, POINT_LAMBDA_PARAM);
    if (visit_option(v, " while", loop->condition)) {
        visit_body(v, &loop->condition);
        visit_word(v, " do");
    } else {
        visit_word(v, " for ");
        visit_binder(v, &loop->counter, POINT_LAMBDA_PARAM);
    }
    visit_body(v, &loop->body);
}

static void visit_Call(Visitor *v, Call *call)
{
    visit_word(v, " ");
    visit_string(v, &call->function);
    visit_operands(v, &call->arguments);
    if (visit_option(v, " consuming ", call->consumed.count > 0))
        visit_numbers(v, &call->consumed);
    visit_word(v, " -> ");
    visit_binders(v, &call->signature, POINT_RETURN_TYPE);
}

static void visit_Op(Visitor *v, Op *op)
{
    if (v->purpose == VISIT_PARSE)
        op->data = allocate(op->info->size);
    else if (v->purpose == VISIT_REWRITE)
        op->data = duplicate(op->data, op->info->size);
    op->info->visit(v, (void *)op->data);
}

#define VISIT_ROW(KIND, member, Payload, ...) \
    case EXP_##KIND:                          \
        visit_##Payload(v, &exp->member);     \
        break;

void visit_exp(Visitor *v, Exp *exp)
{
    switch (exp->kind) {
        EXP_KINDS(VISIT_ROW)
    }
}

/* ---- Statements and functions ---- */

void visit_stm(Visitor *v, const Stm *stm)
{
    Stm *slots = (Stm *)stm;
    visit_operands(v, &slots->certificates);
    visit_exp(v, &slots->exp);
    visit_notes(v, &slots->notes, POINT_EXP);
    visit_binders(v, &slots->pattern, POINT_LET);
}

void visit_body_contents(Visitor *v, const Body *body)
{
    Body *slots = (Body *)body;
    EACH (stm, body->stms)
        visit_stm(v, stm);
    visit_operands(v, &slots->results);
    visit_notes(v, &slots->notes, POINT_BODY);
}

void visit_function(Visitor *v, Function *function)
{
    visit_binders(v, &function->params, POINT_FUNCTION_PARAM);
    visit_word(v, " -> ");
    visit_binders(v, &function->signature, POINT_RETURN_TYPE);
    visit_attributes(v, &function->attributes);
    visit_body(v, &function->body);
}

static void visit_strings(Visitor *v, const char *keyword, Strings *strings)
{
    if (visit_option(v, keyword, strings->count > 0))
        VISIT_EACH (v, string, *strings, "(", ", ", ")")
            visit_string(v, string);
}

static void visit_interface(Visitor *v, Interface *value)
{
    static const char *const FORMS[] = {"plain", "record", "sum", "constructor", NULL};
    visit_string(v, &value->name);
    visit_word(v, ": ");
    value->unique = visit_option(v, "*", value->unique);
    visit_string(v, &value->type_name);
    visit_word(v, " ");
    visit_choice(v, &value->form, FORMS);
    if (visit_option(v, " rank ", value->rank > 0))
        visit_number(v, &value->rank);
    if (visit_option(v, " of ", value->element_name))
        visit_string(v, &value->element_name);
    visit_strings(v, " sizes ", &value->sizes);
    visit_word(v, " ");
    if (value->form == FORM_PLAIN) {
        value->is_unsigned = visit_option(v, "unsigned ", value->is_unsigned);
        visit_choice(v, &value->prim, PRIM_NAMES);
    } else {
        VISIT_EACH (v, member, value->members, "(", ", ", ")")
            visit_interface(v, member);
    }
}

void visit_entry(Visitor *v, Entry *entry)
{
    visit_string(v, &entry->name);
    visit_strings(v, " attributes ", &entry->attributes);
    VISIT_EACH (v, param, entry->params, "(", ", ", ")")
        visit_interface(v, param);
    visit_word(v, " -> ");
    visit_interface(v, &entry->result);
}
