/* Runs a file of cases, each a small program and what some passes must make of it:
 *
 *     -- case: what it pins
 *     -- passes: a,b           holds until another is given
 *     -- pipeline: gpu         in place of those; it is counted just before explicit memory,
 *     -- through: expand       or else after this step
 *     -- lore: kernels         holds until another is given; soacs at first
 *     -- source: path.fut      in place of IR text; relative to the file of cases
 *     -- disable: hoist        rules to leave out
 *     -- count: screma 1, assert 0      statements by keyword, in the whole result
 *     -- outermost: mul 1               likewise, but not inside any other statement
 *     -- host: index 0                  likewise, but not inside any nest
 *     -- arrays: 2                      arrays of their own storage that statements make
 *     -- regions: host 1, private 0     allocations by space
 *     -- strided: 1                     parameters of loops that are not row-major
 *     -- rejected: text                 the case must fail, and say this
 *
 * A field that is unknown or repeated is an error, as is a keyword that the result's lore lacks.
 *
 * IR text needs no header, and its function "main" is the entry point. The checker runs after each
 * pass. The program is also evaluated before and after them all, on made-up arguments of several
 * sizes: it must give the same bits, or fail both times. Derivatives, whose sums passes reorder,
 * are exempt. */
#include "frontend/frontend.h"
#include "ir/evaluate.h"
#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/memory.h"
#include "ir/text.h"
#include "passes/ad/differentiate.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    StringMap fields, inherited;
    const char *mistake; /* in its fields, or null */
    Text ir;
    const Program *result;
} Case;

static const char *field(const Case *c, const char *name)
{
    return string_map_get(&c->fields, name) ?: string_map_get(&c->inherited, name);
}

/* Where a word stands in a table that a null ends, or -1. */
static int position_in(const char *const *names, const char *word)
{
    for (int i = 0; names[i]; i++)
        if (string_equal(names[i], word))
            return i;
    return -1;
}

/* ---- Loading ---- */

static const Program *parse_case(const Case *c)
{
    const char *ir = text_string(&c->ir);
    const char *text = format("lore %s %s%s", field(c, "lore"),
                              strstr(ir, "constants {") ? "" : "constants { yield () }", ir);
    const Program *program = program_parse(NEW(Source, c->path, text), vocabulary_standard());
    Function *main = (Function *)program_function(program, "main");
    main->entry = NEW(Entry, "main", .result = {"", "()", FORM_RECORD});
    return program;
}

static const Program *load_case(const Case *c)
{
    if (!field(c, "source"))
        return parse_case(c);
    const char *slash = strrchr(c->path, '/');
    int folder = slash ? (int)(slash - c->path) + 1 : 0;
    const Checked *checked = frontend_check(format("%.*s%s", folder, c->path, field(c, "source")));
    return frontend_lower(checked, (LowerOptions){0});
}

/* ---- Evaluating ---- */

typedef struct {
    const Program *program;
    const Program *input; /* whose parameters and results the program may have added to */
    int size;             /* of every dimension, and the largest of the other numbers */
    Text outcome;
} Trial;

static void fill(Value place, int size, unsigned *seed)
{
    if (place.shape.count == 0) {
        *seed = *seed * 1103515245U + 12345U;
        int number = (int)(*seed >> 16) % (size + 1);
        value_assign(place, value_scalar(scalar_of_integer(place.scalar.prim, number)));
    }
    for (int64_t i = 0; place.shape.count > 0 && i < place.shape.at[0]; i++)
        fill(value_place(place, i), size, seed);
}

static void describe(Text *text, Value value)
{
    if (value.shape.count == 0)
        return text_format(text, "%s ", operand_text(operand_constant(value.scalar)));
    text_put(text, "[ ");
    for (int64_t i = 0; i < value.shape.at[0]; i++)
        describe(text, value_row(value, i));
    text_put(text, "] ");
}

static void run_entry(Trial *trial, Evaluator *evaluator, const Function *function)
{
    const Function *original = program_function(trial->input, function->name);
    Vars params = TAKE_LAST(function->params, original->params.count);
    unsigned seed = 1;
    VarSet sizes = {0};
    EACH (param, params)
        var_set_add_all(&sizes, var_mentions(param));
    EACH_INDEX (i, params) {
        Var *param = params.at[i];
        int number = var_set_has(&sizes, param) ? trial->size : (trial->size + i) % 5;
        Value value = value_scalar(scalar_of_integer(param->type.prim, number));
        if (param->type.shape.count > 0) {
            value = value_new(param->type.prim, evaluate_shape(evaluator, param->type.shape));
            fill(value, trial->size, &seed);
        }
        const Lmad *lmad = operand_lmad(operand_of(param));
        if (lmad)
            evaluate_bind(evaluator, lmad->region.var, (Value){.block = value.block});
        evaluate_bind(evaluator, param, value);
    }
    Values results = evaluate_body(evaluator, function->body);
    EACH (value, TAKE_LAST(results, original->signature.count))
        describe(&trial->outcome, value);
}

static void run_trial(void *argument)
{
    Trial *trial = argument;
    Evaluator *evaluator = evaluator_new(trial->program);
    EACH (function, trial->program->functions)
        if (function->entry)
            run_entry(trial, evaluator, function);
}

static const char *outcome(const Program *program, const Program *input, int size)
{
    Trial trial = {program, input, size};
    Failure failure = attempt(run_trial, &trial);
    if (failure.status == STATUS_OK)
        return text_string(&trial.outcome);
    if (strstr(failure.message, "nternal"))
        fail_with(failure);
    return "a failure";
}

static void expect_same_meaning(const Program *before, const Program *after)
{
    static const int SIZES[] = {0, 1, 4, 7};
    for (int i = 0; i < COUNT_OF(SIZES); i++) {
        const char *expected = outcome(before, before, SIZES[i]);
        const char *found = outcome(after, before, SIZES[i]);
        if (!string_equal(expected, found))
            fatal_error("at size %d it gave %s\nand now gives %s", SIZES[i], expected, found);
    }
}

/* ---- Counting ---- */

static int count_keyword(const Stm *stm, const char *keyword)
{
    return string_equal(exp_keyword(&stm->exp), keyword);
}

static int count_arrays(const Stm *stm, const char *unused)
{
    (void)unused;
    int arrays = 0;
    if (exp_has(&stm->exp, NATURE_FRESH) || exp_nest(&stm->exp))
        EACH (var, DROP(stm->pattern, exp_consumed(&stm->exp).count))
            arrays += var->type.kind == KIND_ARRAY;
    return arrays;
}

static int count_regions(const Stm *stm, const char *space)
{
    const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
    return alloc && string_equal(SPACE_NAMES[alloc->space], space);
}

static int count_strided(const Stm *stm, const char *unused)
{
    (void)unused;
    int strided = 0;
    EACH (param, operands_of(stm->exp.kind == EXP_LOOP ? stm->exp.loop.params : (Vars){0}))
        strided += operand_lmad(param) && operand_lmad(param)->strides.count > 0;
    return strided;
}

static bool is_keyword(const Lore *lore, const char *word)
{
    for (; lore; lore = lore->inner)
        EACH (info, lore_ops(lore))
            if (string_equal(info->name, word))
                return true;
    return position_in(EXP_KEYWORDS, word) >= 0 || position_in(SCALAR_OP_NAMES, word) >= 0;
}

static bool is_space(const Lore *lore, const char *word)
{
    (void)lore;
    return position_in(SPACE_NAMES, word) >= 0;
}

typedef enum { REACH_ALL, REACH_HOST, REACH_OUTERMOST } Reach;

/* A field that counts. It is a list of words with numbers or, without `admits`, one number. */
typedef struct {
    const char *field;
    int (*count)(const Stm *stm, const char *word);
    bool (*admits)(const Lore *lore, const char *word);
    Reach reach;
    bool needs_memory;
} Measure;

static const Measure MEASURES[] = {
    {"count", count_keyword, is_keyword},
    {"host", count_keyword, is_keyword, REACH_HOST},
    {"outermost", count_keyword, is_keyword, REACH_OUTERMOST},
    {"arrays", count_arrays},
    {"regions", count_regions, is_space, .needs_memory = true},
    {"strided", count_strided, .needs_memory = true},
};

static int count_in_body(const Body *body, const Measure *measure, const char *word)
{
    int count = 0;
    EACH (stm, body->stms) {
        count += measure->count(stm, word);
        if (measure->reach == REACH_ALL || (measure->reach == REACH_HOST && !exp_nest(&stm->exp)))
            EACH (inner, exp_bodies(&stm->exp))
                count += count_in_body(inner, measure, word);
    }
    return count;
}

static void expect_count(const Program *program, const Measure *measure, const char *word,
                         const char *number)
{
    char *end;
    long wanted = strtol(number, &end, 10);
    if (*end || end == number)
        fatal_error("`%s` is not a number", number);
    int count = count_in_body(program->constants, measure, word);
    EACH (function, program->functions)
        count += count_in_body(function->body, measure, word);
    if (count != wanted)
        fatal_error("there are %d of `%s`, not %s", count, word, number);
}

static void expect_measure(const Program *program, const Measure *measure, const char *text)
{
    if (measure->needs_memory && !lore_carries(program->lore, &table_memory))
        fatal_error("`%s` needs explicit memory", measure->field);
    if (!measure->admits)
        return expect_count(program, measure, measure->field, text);
    EACH (item, string_split(text, ",")) {
        Strings words = string_split(item, " ");
        if (words.count != 2)
            fatal_error("`%s` is not a word and a number", item);
        if (!measure->admits(program->lore, words.at[0]))
            fatal_error("the lore %s has no `%s`", lore_name(lore_without_derived(program->lore)),
                        words.at[0]);
        expect_count(program, measure, words.at[0], words.at[1]);
    }
}

/* ---- Cases ---- */

/* How many passes run before the program is counted. */
static int counted_after(const Case *c, Pipeline pipeline)
{
    const char *through = field(c, "through");
    Strings labels = pipeline_labels(pipeline);
    EACH_INDEX (i, pipeline) {
        const char *gives = pipeline.at[i]->gives;
        if (through && string_equal(labels.at[i], through))
            return i + 1;
        if (!through && field(c, "pipeline") && gives && strstr(gives, "memory"))
            return i;
    }
    if (through)
        fatal_error("there is no step `%s`", through);
    return pipeline.count;
}

static void disable_rules(const char *list)
{
    Strings rules = rule_names();
    PUSH(rules, NULL);
    rule_control.disabled = (StringMap){0};
    EACH (rule, string_split(list, ", ")) {
        if (position_in(rules.at, rule) < 0)
            fatal_error("there is no rule `%s`", rule);
        string_map_put(&rule_control.disabled, rule, rule);
    }
}

static void run_case(void *argument)
{
    Case *c = argument;
    if (c->mistake)
        fatal_error("%s", c->mistake);
    const Program *program = load_case(c);
    disable_rules(field(c, "disable") ?: "");
    Pipeline pipeline = field(c, "pipeline") ? pipeline_named(field(c, "pipeline"))
                                             : pipeline_of_passes(field(c, "passes") ?: "");
    int counted = counted_after(c, pipeline);
    PassOptions options = {.check = true};
    c->result = pipeline_run(TAKE(pipeline, counted), program, options);
    for (const Measure *measure = MEASURES; measure < MEASURES + COUNT_OF(MEASURES); measure++) {
        if (!field(c, measure->field))
            continue;
        if (pipeline.count == 0)
            fatal_error("it counts, but runs no pass");
        expect_measure(c->result, measure, field(c, measure->field));
    }
    c->result = pipeline_run(DROP(pipeline, counted), c->result, options);
    if (program_for_evaluation(program) == program)
        expect_same_meaning(program, c->result);
}

static bool passes(Case *c)
{
    Failure failure = attempt(run_case, c);
    const char *rejected = field(c, "rejected");
    bool failed = failure.status != STATUS_OK;
    if (rejected ? failed && strstr(failure.message, rejected) : !failed)
        return true;
    printf("%s: FAILED: %s\n%s%s\n", c->path, field(c, "case"),
           failed ? failure.message : "it was accepted\n",
           c->result ? pipeline_dump(c->result, (Tables){0}) : "");
    return false;
}

/* ---- Reading a file ---- */

static const char *const INHERITED[] = {"passes", "lore", NULL};

static bool is_field(const char *name)
{
    static const char *const OTHERS[] = {"case",    "pipeline", "through", "source",
                                         "disable", "rejected", NULL};
    for (int i = 0; i < COUNT_OF(MEASURES); i++)
        if (string_equal(MEASURES[i].field, name))
            return true;
    return position_in(INHERITED, name) >= 0 || position_in(OTHERS, name) >= 0;
}

static void read_field(Case *c, const char *name, const char *value)
{
    if (!is_field(name))
        c->mistake = format("there is no field `%s`", name);
    else if (!*value || string_map_get(&c->fields, name))
        c->mistake = format("the field `%s` must have one value", name);
    string_map_put(&c->fields, name, value);
    if (!field(c, "case") && position_in(INHERITED, name) < 0)
        fatal_error("%s: the field `%s` belongs to no case", c->path, name);
}

/* A comment is meant as a field if its first word is one's name, or ends in a colon. */
static void read_line(Case *c, const char *line)
{
    const char *start = string_starts_with(line, "--") ? line + 2 + strspn(line + 2, " ") : "";
    const char *name = string_copy(start, strcspn(start, " :")), *rest = start + strlen(name);
    if (*rest == ':')
        read_field(c, name, rest + 1 + strspn(rest + 1, " "));
    else if (is_field(name))
        c->mistake = format("the field `%s` lacks its colon", name);
    else
        text_format(&c->ir, "\n%s", line);
}

static Case *case_after(const Case *previous)
{
    Case *next = NEW(Case, previous->path);
    for (const char *const *name = INHERITED; *name; name++)
        string_map_put(&next->inherited, *name, field(previous, *name));
    return next;
}

typedef struct {
    int passed, failed;
} Tally;

static void run_file(const char *path, Tally *tally)
{
    const Source *source = source_read(path);
    if (!source)
        fatal_error("cannot read %s", path);
    Case *c = NEW(Case, path);
    string_map_put(&c->inherited, "lore", "soacs");
    EACH (line, string_split(format("%s\n-- case: the end", source->text), "\n")) {
        if (string_starts_with(line, "-- case: ")) {
            if (field(c, "case"))
                *(passes(c) ? &tally->passed : &tally->failed) += 1;
            else if (c->mistake)
                fatal_error("%s: %s", path, c->mistake);
            c = case_after(c);
        }
        read_line(c, line);
    }
}

static int run_files(int argc, char **argv)
{
    Tally tally = {0};
    for (int i = 1; i < argc; i++)
        run_file(argv[i], &tally);
    printf("%d passed, %d failed\n", tally.passed, tally.failed);
    return tally.failed > 0;
}

int main(int argc, char **argv)
{
    return run_with_heap(run_files, argc, argv);
}
