#include "tools/literate/literate.h"

#include "driver/output.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/json.h"
#include "tools/literate/blocks.h"
#include "tools/literate/publish.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const LiterateOptions *options;
    Script script;
    Publication publication;
    const Directive *directive; /* under way */
    const char *result;         /* its Markdown */
} Weaver;

/* ---- Markdown ---- */

/* The fence is longer than any run of backticks inside it. */
static const char *fenced(const char *language, const char *text)
{
    const char *fence = "```";
    while (strstr(text, fence))
        fence = format("%s`", fence);
    return format("%s%s\n%s\n%s\n", fence, language, utf8_mended(text), fence);
}

/* In Pandoc's syntax. To a browser, loop="false" would mean that it loops. */
static const char *player_attributes(const Directive *d)
{
    Strings attributes = {0};
    if (d->repeat == FLAG_TRUE)
        PUSH(attributes, "loop=\"true\"");
    if (d->autoplay == FLAG_TRUE)
        PUSH(attributes, "autoplay=\"true\"");
    if (attributes.count == 0 || (d->extension && string_equal(d->extension, "gif")))
        return "";
    return format("{%s}", string_join(attributes, " "));
}

/* ---- Directives ---- */

/* Gives the link. Unless the directive names it, a file is named for its contents. */
static const char *attach(Weaver *w, Exhibit exhibit)
{
    Publication *p = &w->publication;
    const char *hash = content_hash(exhibit.bytes);
    const char *name = w->directive->file ?: format("%s-%s", hash, exhibit.name);
    PageFile file = {format("%s/%s", p->directory, name), exhibit.bytes};
    bool is_new = true;
    EACH (other, p->attachments) {
        if (!string_equal(other.path, file.path))
            continue;
        if (!string_equal(content_hash(other.bytes), hash))
            fatal_error("an earlier directive has made another %s", name);
        is_new = false;
    }
    if (is_new)
        PUSH(p->attachments, file);
    return format("![](%s/%s)%s\n", percent_encoded(basename(p->directory), ""),
                  percent_encoded(name, ""), player_attributes(w->directive));
}

static void perform(void *argument)
{
    Weaver *w = argument;
    w->script.location = w->directive->term->location;
    server_forget(w->script.server);
    Exhibit exhibit = directive_run(w->directive, &w->script);
    w->result = exhibit.name ? attach(w, exhibit) : fenced("", text_string(&exhibit.bytes));
}

static const char *directive_markdown(Weaver *w, const Directive *directive)
{
    w->directive = directive;
    if (w->options->recipe->verbose)
        fprintf(stderr, "Running %s...\n", location_text(directive->term->location));
    const char *complaint = attempt_quietly(perform, w);
    if (complaint && w->options->stops_on_error)
        user_error(w->script.location, "%s", complaint);
    if (complaint) {
        warn(w->script.location, "%s", complaint);
        w->result = format("**FAILED**\n%s", fenced("", complaint));
        w->publication.is_complete = false;
    }
    return format("%s\n%s", directive->prompt ? fenced("", directive->prompt) : "", w->result);
}

/* ---- The page ---- */

static const char *block_markdown(Weaver *w, LiterateBlock block)
{
    if (block.kind == LITERATE_DIRECTIVE)
        return directive_markdown(w, block.directive);
    if (block.kind == LITERATE_CODE)
        return block.lines.count > 0 ? fenced("futhark", string_join(block.lines, "\n")) : "";
    Text prose = {0};
    EACH (line, block.lines)
        text_format(&prose, "%s\n", prose_of(line));
    return text_string(&prose);
}

/* A program without directives needs only to be checked, and has no server. */
static Server *prepare(const ServerRecipe *recipe, const char *program, LiterateBlocks blocks)
{
    Strings names = {0};
    bool runs = false;
    EACH (block, blocks) {
        runs |= block.directive != NULL;
        if (block.directive)
            APPEND(names, script_free_names(block.directive->term));
    }
    if (!runs && !recipe->precompiled)
        recipe_run(recipe, recipe_compiler(recipe, LIST(Strings, "check"), program));
    return runs ? script_server(recipe, program, names) : NULL;
}

void literate_run(const LiterateOptions *options, const char *program)
{
    if (!string_ends_with(program, ".fut"))
        fatal_error("expected a program whose name ends in .fut, not %s", program);
    const char *page = options->output ?: format("%s.md", path_without_extension(program));
    page_path_check(page);
    output_check(page, LIST(Strings, program));
    const Source *source = source_require(program);
    LiterateBlocks blocks = literate_blocks(source);
    Weaver w = {options,
                {prepare(options->recipe, program, blocks), program},
                {{page},
                 format("%s-img", path_without_extension(page)),
                 .program = source->text,
                 .overwrites = options->overwrites,
                 .is_complete = true}};
    heap_start_collecting();
    Strings pieces = {0};
    EACH (block, blocks)
        PUSH(pieces, block_markdown(&w, block));
    text_put(&w.publication.page.bytes, string_join(pieces, "\n"));
    if (w.script.server)
        server_stop(w.script.server);
    publish(&w.publication);
}
