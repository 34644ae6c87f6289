#include "ir/tunable.h"

#include "ir/check.h"
#include "ir/evaluate.h"
#include "ir/visit.h"

Operand emit_tunable(Builder *b, Tunable tunable)
{
    return emit_value(b, exp_op(&op_tunable, &tunable));
}

static void visit_tunable(Visitor *v, void *data)
{
    static const char *const NAMES[] = {"residency",    "shared_bytes", "coalescing",   "tile_side",
                                        "modest_bytes", "row_threads",  "tensor_cores", NULL};
    visit_word(v, " ");
    visit_choice(v, data, NAMES);
}

static Vars tunable_signature(const void *data)
{
    (void)data;
    return LIST(Vars, var_new("size", type_scalar(PRIM_I64)));
}

/* The evaluator's device is tiny, so that small inputs reach every version. */
static void evaluate_tunable(Evaluator *e, const Stm *stm, Value *results)
{
    static const int SIZES[] = {4, 98304, 1, 4, 49152, 4, 1};
    (void)e;
    results[0] =
        value_scalar(scalar_of_integer(PRIM_I64, SIZES[*(const Tunable *)stm->exp.op.data]));
}

const OpInfo op_tunable = {.name = "tunable",
                           .size = sizeof(Tunable),
                           .nature = NATURE_TOTAL,
                           .visit = visit_tunable,
                           .signature = tunable_signature,
                           .evaluate = evaluate_tunable};

const char *tuning_name(const char *stem)
{
    return format("%s.%s", activity.function ?: "constants", stem);
}

Operand emit_numbered_threshold(Builder *b, StringMap *counts, ThresholdKind kind, const char *stem,
                                Operand size)
{
    const char *prefix = tuning_name(stem);
    const int *used = string_map_get(counts, prefix);
    int number = used ? *used : 0;
    string_map_put(counts, prefix, NEW(int, number + 1));
    Threshold threshold = {kind, format("%s_%d", prefix, number), size};
    return emit_value(b, exp_op(&op_threshold, &threshold));
}

static const char *const THRESHOLD_KIND_NAMES[] = {"points", "width", NULL};

static void visit_threshold(Visitor *v, void *data)
{
    Threshold *threshold = data;
    visit_word(v, " ");
    visit_string(v, &threshold->name);
    visit_word(v, " of ");
    visit_choice(v, &threshold->kind, THRESHOLD_KIND_NAMES);
    visit_word(v, " ");
    visit_operand(v, &threshold->size);
}

static Vars threshold_signature(const void *data)
{
    (void)data;
    return LIST(Vars, var_new("enough", type_scalar(PRIM_BOOL)));
}

static void check_threshold(Checker *checker, const Stm *stm)
{
    check_sizes(checker, LIST(Operands, ((const Threshold *)stm->exp.op.data)->size));
}

static void evaluate_threshold(Evaluator *e, const Stm *stm, Value *results)
{
    bool enough = evaluate_size(e, ((const Threshold *)stm->exp.op.data)->size) >= 4;
    results[0] = value_scalar(scalar_of_integer(PRIM_BOOL, enough));
}

const OpInfo op_threshold = {.name = "threshold",
                             .size = sizeof(Threshold),
                             .visit = visit_threshold,
                             .signature = threshold_signature,
                             .check = check_threshold,
                             .evaluate = evaluate_threshold};

Operand emit_tile_size(Builder *b, const char *name, int usual)
{
    return emit_value(b, exp_op(&op_tile_size, &(TileSize){name, usual}));
}

static void visit_tile_size(Visitor *v, void *data)
{
    TileSize *size = data;
    visit_word(v, " ");
    visit_string(v, &size->name);
    visit_word(v, " default ");
    visit_number(v, &size->usual);
}

/* The evaluator's are far smaller, so that small inputs meet several tiles. */
static void evaluate_tile_size(Evaluator *e, const Stm *stm, Value *results)
{
    enum { SCALE = 2048, LEAST = 3 };
    (void)e;
    int size = ((const TileSize *)stm->exp.op.data)->usual / SCALE;
    results[0] = value_scalar(scalar_of_integer(PRIM_I64, size > LEAST ? size : LEAST));
}

const OpInfo op_tile_size = {.name = "tile_size",
                             .size = sizeof(TileSize),
                             .nature = NATURE_TOTAL,
                             .visit = visit_tile_size,
                             .signature = tunable_signature,
                             .evaluate = evaluate_tile_size};

static void visit_setting(Visitor *v, void *data)
{
    visit_word(v, " ");
    visit_string(v, &((Setting *)data)->name);
}

static void evaluate_setting(Evaluator *e, const Stm *stm, Value *results)
{
    (void)e;
    (void)stm;
    results[0] = value_scalar(scalar_of_integer(PRIM_I64, -1));
}

const OpInfo op_setting = {.name = "setting",
                           .size = sizeof(Setting),
                           .visit = visit_setting,
                           .signature = tunable_signature,
                           .evaluate = evaluate_setting};

Operands emit_race(Builder *b, Operand turn, const Body *first, const Body *second)
{
    return emit_if(b, emit_value(b, exp_op(&op_race, &(Unary){turn})), first, second);
}

bool stm_is_race(const Stm *stm)
{
    const Exp *selector =
        stm->exp.kind == EXP_BRANCH ? operand_definition(stm->exp.branch.selector, EXP_OP) : NULL;
    return selector && selector->op.info == &op_race;
}

static void visit_race(Visitor *v, void *data)
{
    visit_word(v, " ");
    visit_operand(v, &((Unary *)data)->value);
}

static Vars race_signature(const void *data)
{
    (void)data;
    return LIST(Vars, var_new("first_is_quicker", type_scalar(PRIM_BOOL)));
}

static void check_race(Checker *checker, const Stm *stm)
{
    check_sizes(checker, LIST(Operands, ((const Unary *)stm->exp.op.data)->value));
}

static void evaluate_race(Evaluator *e, const Stm *stm, Value *results)
{
    int64_t turn = evaluate_size(e, ((const Unary *)stm->exp.op.data)->value);
    results[0] = value_scalar(scalar_of_integer(PRIM_BOOL, !__builtin_parityll((uint64_t)turn)));
}

const OpInfo op_race = {.name = "race",
                        .size = sizeof(Unary),
                        .nature = NATURE_DISTINCT,
                        .visit = visit_race,
                        .signature = race_signature,
                        .check = check_race,
                        .evaluate = evaluate_race};
