#include "tools/script/batch.h"

#include "tools/script/script.h"

typedef struct {
    Script script;
    VEC(const AstTerm *) terms;
    KzFormat format;
} ScriptBatch;

static void print_item(const Item *item, KzFormat format)
{
    if (format == KZ_TEXT) {
        puts(item_text(item));
        return;
    }
    const KzData *data = item_data(item, KZ_NO_ELEMENT);
    if (!data)
        fatal_error("only a number or an array of them has a binary form, not %s; try $store",
                    item_type_text(item));
    kz_data_write(stdout, data, format);
}

static void run_all(void *argument)
{
    ScriptBatch *batch = argument;
    const Item *last = NULL;
    EACH (term, batch->terms) {
        server_forget(batch->script.server);
        last = script_evaluate(&batch->script, term);
    }
    print_item(item_fetch(batch->script.server, last), batch->format);
}

void batch_run(const ServerRecipe *recipe, const char *program, ScriptSources scripts,
               KzFormat format)
{
    if (scripts.count == 0)
        fatal_error("expected an expression to evaluate, or -f FILE; try --help");
    ScriptBatch batch = {.format = format};
    Strings names = {0};
    EACH (source, scripts) {
        PUSH(batch.terms, script_parse(source));
        APPEND(names, script_free_names(LAST(batch.terms)));
    }
    batch.script = (Script){script_server(recipe, program, names), "", .may_store = true};
    heap_start_collecting();
    script_locate_failure(&batch.script, run_all, &batch);
    server_stop(batch.script.server);
}
