/* The examples of docs/extending.md. */
#include "ir/copy.h"
#include "ir/tables/wise.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/policy.h"
#include "passes/simplify/simplify.h"
#include "unit.h"

#include "extending.inc"

static const Program *sample(void)
{
    return program_of("lore soacs\n"
                      "entry \"main\"(\"x\": \"i64\" plain i64) -> \"\": \"i64\" plain i64\n"
                      "function \"main\"(x: i64) -> (r: i64) {\n"
                      "    let y: i64 = mul(x, 2i64)\n"
                      "    let z: i64 = neg(y)\n"
                      "    let w: i64 = abs(z)\n"
                      "    yield (w)\n"
                      "}\n",
                      vocabulary_standard());
}

UNIT(manual, the_rule_applies)
{
    RuleSet rules = {RULES};
    SimplifyOptions options = {LIST(RuleSets, &rules)};
    EXPECT_CONTAINS(program_text(program_simplify(sample(), options)), "abs(y)");
}

UNIT(manual, the_pass_runs)
{
    const Program *program =
        pipeline_run(LIST(Pipeline, &pass_double), sample(), (PassOptions){.check = true});
    EXPECT_CONTAINS(program_text(program), "add(x, x)");
}

UNIT(manual, the_table_is_inferred)
{
    EXPECT_CONTAINS(pipeline_dump(sample(), LIST(Tables, &table_depth)), "w: i64 #depth(3)");
}

UNIT(manual, the_step_applies)
{
    const Program *program = program_of("lore kernels\n"
                                        "function \"f\"(n: i64) -> (r: [n]i64) {\n"
                                        "    let xs: [n]i64 = segmap for (i < n) {\n"
                                        "        let x: i64 = loop (i) as (s: i64) for k < 3i64 {\n"
                                        "            let next: i64 = mul(s, s)\n"
                                        "            yield (next)\n"
                                        "        }\n"
                                        "        yield (x)\n"
                                        "    }\n"
                                        "    yield (xs)\n"
                                        "}\n",
                                        vocabulary_standard());
    program = program_annotated(program, LIST(Tables, &table_aliases));
    const Body *body = unroll_window(program->lore, program->functions.at[0]->body->stms.at[0]);
    const Body *point = exp_nest(&body->stms.at[0]->exp)->body;
    cr_expect(point->stms.count == 3 && body_size(point) == 3);
}
