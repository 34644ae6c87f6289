/* Kernel extraction: decides which nests run in parallel. On a CPU each outermost nest becomes a
 * kernel, and those inside it become serial:
 *
 *     screma i < n {                      =>  segmap i < n {
 *         screma (+) j < m { a[i, j] } }          serial (+) j < m { a[i, j] } }
 *
 * On a GPU the inner nests may become kernels too (distribute.c). A fold whose operator no kernel
 * can run becomes a loop of maps, and a histogram of that kind a loop on the host. A loop is right
 * for any nest, so it is also what becomes of one whose extraction is refused. */
#include "passes/kernels/extract.h"

#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_EXTRACT, "extract-kernel");

static void replace_by_loop(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    Operands results = emit_nest_as_loop(c->builder, exp_nest(&exp));
    copier_map_all(c, stm->pattern,
                   emit_given(c->builder, copy_operands(c, stm->certificates), results));
}

static void serialise_stm(Copier *c, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (nest && nest_folds_arrays(nest))
        return replace_by_loop(c, stm);
    Exp exp = copy_exp(c, &stm->exp);
    if (nest)
        exp.op.info = &op_serial;
    copy_stm_as(c, stm, exp);
}

static void extract_cpu_stm(Copier *c, const Stm *stm)
{
    Extractor *x = (Extractor *)c;
    const Nest *nest = exp_nest(&stm->exp);
    if (x->in_thread || !nest || nest_folds_arrays(nest))
        return serialise_stm(c, stm);
    if (!rule_try(RULE_EXTRACT, stm))
        return replace_by_loop(c, stm);
    x->in_thread = true;
    Exp exp = copy_exp(c, &stm->exp);
    x->in_thread = false;
    copy_stm_as(c, stm, exp_kernel(*exp_nest(&exp)));
}

/* Extracts the kernels of another form of the nest: a loop if `emit_fold` is null. */
static void extract_reformed(Extractor *x, const Stm *stm, FoldEmitter *emit_fold)
{
    Builder source = {x->source, .location = stm->location};
    const Nest *nest = exp_nest(&stm->exp);
    Operands results =
        emit_fold ? emit_fission(&source, nest, emit_fold) : emit_nest_as_loop(&source, nest);
    results = emit_given(&source, stm->certificates, results);
    const Body *body = body_close(&source, (Stms){0}, results);
    copier_map_all(&x->copier, stm->pattern, copy_inline(&x->copier, body));
}

static void extract_gpu_stm(Copier *c, const Stm *stm)
{
    Extractor *x = (Extractor *)c;
    const Nest *nest = exp_nest(&stm->exp);
    if (x->in_thread) {
        serialise_stm(c, stm);
    } else if (!nest) {
        if (!extract_as_one_thread(x, stm))
            copy_stm(c, stm);
    } else if (stm->attributes & (ATTRIBUTE_SEQUENTIAL | ATTRIBUTE_SEQUENTIAL_OUTER) ||
               !rule_try(RULE_EXTRACT, stm)) {
        extract_reformed(x, stm, NULL);
    } else if (folds_fit_kernel(x, &(IdMap){0}, nest)) {
        extract_by_distribution(x, stm);
    } else if (nest_is_histogram(nest)) {
        warn(stm->location, "this histogram runs as a loop on the host");
        extract_reformed(x, stm, NULL);
    } else {
        extract_reformed(x, stm, emit_fold_by_doubling);
    }
}

static const Program *extract(Extractor *x, const Program *program,
                              void (*statement)(Copier *, const Stm *))
{
    copier_init(&x->copier, NEW(Builder, .lore = &lore_kernels));
    x->copier.statement = statement;
    x->source = program->lore;
    EACH (function, program->functions)
        var_set_add_all(&x->params, function->params);
    return copy_program(&x->copier, program);
}

static const Program *extract_cpu(const Program *program)
{
    return extract(&(Extractor){0}, program, extract_cpu_stm);
}

static const Program *extract_gpu(const Program *program)
{
    Extractor x = {.thread_functions = program_thread_functions(program)};
    return extract(&x, program_normalise_nests(program, &x.thread_functions), extract_gpu_stm);
}

const Pass pass_extract_cpu = {"extract-cpu", "soacs", "kernels", extract_cpu};
const Pass pass_extract_gpu = {"extract-gpu", "soacs", "kernels", extract_gpu};
