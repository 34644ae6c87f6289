#include "ir/copy.h"

static void substitute(Visitor *visitor, Operand *operand)
{
    *operand = copy_operand((Copier *)visitor, *operand);
}

static void rebind(Visitor *visitor, Var **var, Point point)
{
    *var = copy_binder((Copier *)visitor, *var, point);
}

static void rebuild(Visitor *visitor, const Body **body)
{
    Copier *copier = (Copier *)visitor;
    *body = copier->body(copier, *body);
}

void copier_init(Copier *copier, Builder *builder)
{
    *copier = (Copier){.visitor = {VISIT_REWRITE, substitute, rebind, rebuild, NULL},
                       .builder = builder,
                       .statement = copy_stm,
                       .body = copy_body};
}

Copier *copier_new(Builder *builder)
{
    Copier *copier = allocate(sizeof *copier);
    copier_init(copier, builder);
    return copier;
}

void copier_map(Copier *c, const Var *from, Operand to)
{
    id_map_put(&c->substitution, from->id, duplicate(&to, sizeof to));
}

void copier_map_all(Copier *c, Vars from, Operands to)
{
    if (from.count != to.count)
        internal_error("%d variables are bound to %d values", from.count, to.count);
    EACH_INDEX (i, from) {
        operand_suggest_name(to.at[i], from.at[i]->name);
        copier_map(c, from.at[i], to.at[i]);
    }
}

Operand copy_operand(Copier *c, Operand operand)
{
    const Operand *image = operand.var ? id_map_get(&c->substitution, operand.var->id) : NULL;
    return image ? *image : operand;
}

Operands copy_operands(Copier *c, Operands operands)
{
    visit_operands(&c->visitor, &operands);
    return operands;
}

Type copy_type(Copier *c, Type type)
{
    type.shape = copy_operands(c, type.shape);
    return type;
}

Var *copy_binder(Copier *c, const Var *var, Point point)
{
    Var *copy = var_new(NULL, copy_type(c, var->type));
    copy->name = var->name;
    copy->limit = copy_operand(c, var->limit);
    copy->notes = var->notes;
    visit_notes(&c->visitor, &copy->notes, point);
    if (point == POINT_FUNCTION_PARAM && c->builder)
        EACH (table, c->builder->lore->tables)
            if (table->infer_param)
                table->infer_param(copy);
    copier_map(c, var, operand_of(copy));
    return copy;
}

Vars copy_binders(Copier *c, Vars vars, Point point)
{
    visit_binders(&c->visitor, &vars, point);
    return vars;
}

Exp copy_exp(Copier *c, const Exp *exp)
{
    Exp copy = *exp;
    visit_exp(&c->visitor, &copy);
    return copy;
}

Lambda copy_lambda(Copier *c, Lambda lambda)
{
    visit_lambda(&c->visitor, &lambda);
    return lambda;
}

const Body *copy_body(Copier *c, const Body *body)
{
    Stms outer = body_open(c->builder);
    Operands results = copy_inline(c, body);
    Body *copy = (Body *)body_close(c->builder, outer, results);
    const Note *owned = body->notes;
    visit_notes(&c->visitor, &owned, POINT_BODY);
    for (; owned; owned = owned->next)
        note_set(&copy->notes, owned->table, owned->data);
    return copy;
}

void copy_stm_as(Copier *c, const Stm *stm, Exp exp)
{
    Stm *copy = duplicate(stm, sizeof *stm);
    copy->exp = exp;
    copy->certificates = copy_operands(c, stm->certificates);
    visit_notes(&c->visitor, &copy->notes, POINT_EXP);
    copy->pattern = copy_binders(c, stm->pattern, POINT_LET);
    emit_stm(c->builder, copy);
}

void copy_stm(Copier *c, const Stm *stm)
{
    copy_stm_as(c, stm, copy_exp(c, &stm->exp));
}

void copy_stms(Copier *c, Stms stms)
{
    Builder *b = c->builder;
    Location location = b->location;
    unsigned attributes = b->attributes;
    EACH (stm, stms) {
        activity.location = b->location = stm->location;
        b->attributes = stm->attributes;
        c->statement(c, stm);
    }
    b->location = location;
    b->attributes = attributes;
}

Operands copy_inline(Copier *c, const Body *body)
{
    copy_stms(c, body->stms);
    return copy_operands(c, body->results);
}

Operands copy_apply(Copier *c, Lambda lambda, Operands arguments)
{
    EACH_INDEX (i, lambda.params) {
        const Var *param = lambda.params.at[i];
        Operands shape = copy_operands(c, param->type.shape);
        copier_map(c, param, emit_coerce(c->builder, arguments.at[i], shape));
    }
    return copy_inline(c, lambda.body);
}

const Function *copy_function(Copier *c, const Function *function)
{
    Function *copy = duplicate(function, sizeof *function);
    activity.function = function->name;
    c->builder->location = function->location;
    visit_function(&c->visitor, copy);
    activity.function = NULL;
    return copy;
}

const Function *copy_function_closed(Copier *c, const Function *function, Vars captured)
{
    Vars params = {0};
    EACH (var, captured) {
        PUSH(params, var_new(var->name, copy_type(c, operand_type(operand_of(var)))));
        copier_map(c, var, operand_of(LAST(params)));
    }
    Function *closed = duplicate(copy_function(c, function), sizeof *function);
    closed->params = CONCAT(params, closed->params);
    return closed;
}

const Program *copy_program(Copier *c, const Program *program)
{
    Program *copy = NEW(Program, .lore = c->builder->lore);
    copy->constants = c->body(c, program->constants);
    EACH (function, program->functions)
        PUSH(copy->functions, copy_function(c, function));
    return copy;
}

const Program *program_in_lore(const Program *program, const Lore *lore)
{
    Builder builder = {.lore = lore};
    return copy_program(copier_new(&builder), program);
}

Operands emit_apply(Builder *builder, Lambda lambda, Operands arguments)
{
    return copy_apply(copier_new(builder), lambda, arguments);
}
