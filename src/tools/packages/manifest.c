#include "tools/packages/manifest.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at, *line_start;
    Location location; /* of `word` */
    const char *word;  /* the next; "" at the end */
    Comments *latest;  /* of the line that the last word was on */
    Strings comments;  /* whole lines that belong to nothing yet */
} ManifestParser;

static void take_comment(ManifestParser *p, bool alone)
{
    size_t length = strcspn(p->at, "\r\n");
    const char *comment = string_copy(p->at, length);
    p->at += length;
    if (alone || p->latest->beside)
        PUSH(p->comments, comment);
    else
        p->latest->beside = comment;
}

/* Gives the word that was next. */
static const char *advance(ManifestParser *p)
{
    const char *taken = p->word;
    bool alone = !taken;
    while (isspace((unsigned char)*p->at) || string_starts_with(p->at, "--")) {
        if (*p->at == '-') {
            take_comment(p, alone);
        } else if (*p->at++ == '\n') {
            p->location.end_line = ++p->location.line;
            p->line_start = p->at;
            alone = true;
        }
    }
    size_t length = strcspn(p->at, " \t\r\n\f\v{}") ?: *p->at != 0;
    p->word = string_copy(p->at, length);
    p->location.column = (int)(p->at - p->line_start) + 1;
    p->location.end_column = p->location.column + (int)length;
    p->at += length;
    return taken;
}

/* The next word starts an item, to which the comments around it belong. */
static void attach(ManifestParser *p, Comments *comments)
{
    comments->above = p->comments;
    p->comments = (Strings){0};
    p->latest = comments;
}

static _Noreturn void expected(const ManifestParser *p, const char *what)
{
    user_error(p->location, "expected %s, found %s", what,
               *p->word ? format("`%s`", p->word) : "the end of the file");
}

static void expect(ManifestParser *p, const char *word)
{
    if (!string_equal(p->word, word))
        expected(p, format("`%s`", word));
    advance(p);
}

static const char *parse_path(ManifestParser *p, const char *what)
{
    if (!*p->word)
        expected(p, what);
    const char *complaint = package_path_complaint(p->word);
    if (complaint)
        user_error(p->location, "`%s` is not a package path: %s", p->word, complaint);
    return advance(p);
}

/* requirement ::= path version ("#" commit)? */
static void parse_requirement(ManifestParser *p, Manifest *manifest)
{
    if (requirement_of(manifest->requirements, p->word))
        user_error(p->location, "%s is required twice", p->word);
    PUSH(manifest->requirements, {0});
    Requirement *requirement = &LAST(manifest->requirements);
    attach(p, &requirement->comments);
    requirement->path = parse_path(p, "`}`");
    requirement->version = version_parse(p->word);
    if (!requirement->version.text)
        expected(p, "a version with three numbers, such as 1.0.0");
    advance(p);
    if (*p->word == '#' && !is_commit_id(p->word + 1))
        expected(p, "a commit's hash after `#`");
    if (*p->word == '#')
        requirement->commit = advance(p) + 1;
}

/* manifest ::= ("package" path)? ("require" "{" requirement* "}")? */
Manifest manifest_parse(const Source *source)
{
    Manifest manifest = {0};
    ManifestParser *p = &(ManifestParser){source->text, source->text, {source, 1, 1, 1, 1}};
    advance(p);
    if (string_equal(p->word, "package")) {
        attach(p, &manifest.at_package);
        advance(p);
        manifest.path = parse_path(p, "a package path");
    }
    if (*p->word) {
        attach(p, &manifest.at_require);
        expect(p, "require");
        expect(p, "{");
        while (!string_equal(p->word, "}"))
            parse_requirement(p, &manifest);
        attach(p, &manifest.at_close);
        advance(p);
    }
    if (*p->word)
        expected(p, "the end of the file");
    attach(p, &manifest.at_end);
    return manifest;
}

static void write_comments(Text *text, const char *margin, Strings comments)
{
    EACH (comment, comments)
        text_format(text, "%s%s\n", margin, comment);
}

static void write_line(Text *text, const char *margin, Comments comments, const char *line)
{
    write_comments(text, margin, comments.above);
    text_format(text, comments.beside ? "%s %s\n" : "%s\n", line, comments.beside);
}

const char *manifest_text(const Manifest *manifest)
{
    Text text = {0};
    if (manifest->path) {
        write_line(&text, "", manifest->at_package, format("package %s", manifest->path));
        text_put(&text, "\n");
    }
    write_line(&text, "", manifest->at_require, "require {");
    EACH (r, manifest->requirements)
        write_line(&text, "  ", r.comments,
                   format(r.commit ? "  %s %s #%s" : "  %s %s", r.path, r.version.text, r.commit));
    write_line(&text, "  ", manifest->at_close, "}");
    write_comments(&text, "", manifest->at_end.above);
    return text_string(&text);
}

Requirement *requirement_of(Requirements requirements, const char *path)
{
    EACH_SLOT (requirement, requirements)
        if (string_equal(requirement->path, path))
            return requirement;
    return NULL;
}
