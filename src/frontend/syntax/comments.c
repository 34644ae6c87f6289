#include "frontend/syntax/comments.h"

#include <ctype.h>
#include <string.h>

static bool opens_doc(LineComment comment)
{
    return string_starts_with(comment.begin, "-- |");
}

bool opens_test_block(const char *line, const char *prefix)
{
    if (!string_starts_with(line, prefix))
        return false;
    line += strlen(prefix) + strspn(line + strlen(prefix), " \t");
    return string_starts_with(line, "==") && strchr("\n", line[2 + strspn(line + 2, " \t\r\f\v")]);
}

static bool is_in_test_block(LineComment comment, LineComments before)
{
    bool follows_one =
        before.count > 0 && LAST(before).in_test_block && LAST(before).line + 1 == comment.line;
    return comment.column == 1 && (follows_one || opens_test_block(comment.begin, "--"));
}

/* The end of the run of lines that starts at `first`. */
static int run_end(LineComments comments, int first)
{
    int end = first + 1;
    while (end < comments.count && comments.at[end].line == comments.at[end - 1].line + 1)
        end++;
    return end;
}

/* Empty if there is none. */
static LineComments first_doc_comment(LineComments comments)
{
    EACH_INDEX (i, comments)
        if (opens_doc(comments.at[i]))
            return SLICE(comments, i, run_end(comments, i));
    return (LineComments){0};
}

static LineComments closest_doc_comment(LineComments comments)
{
    while (run_end(comments, 0) < comments.count)
        comments = DROP(comments, run_end(comments, 0));
    return first_doc_comment(comments);
}

LineComments token_comments(const Token *token)
{
    const Source *source = token->location.source;
    int line = token->location.line;
    for (const char *at = token->gap; at < token->begin; at++)
        line -= *at == '\n';
    LineComments comments = {0};
    for (const char *at = token->gap; at < token->begin;) {
        if (*at != '-') {
            line += *at++ == '\n';
            continue;
        }
        LineComment comment = {at, at + strcspn(at, "\n"), line, 1};
        while (at - comment.column >= source->text && at[-comment.column] != '\n')
            comment.column++;
        for (at = comment.end; isspace((unsigned char)comment.end[-1]);)
            comment.end--;
        comment.in_test_block = is_in_test_block(comment, comments);
        PUSH(comments, comment);
    }
    LineComments abstract =
        token->gap == source->text ? first_doc_comment(comments) : (LineComments){0};
    if (abstract.count > 0)
        LAST(abstract).ends_abstract = true;
    if (closest_doc_comment(comments).count > 0)
        LAST(comments).ends_doc = true;
    return comments;
}

static const char *doc_words(LineComments doc)
{
    Strings lines = {0};
    EACH (comment, doc) {
        const char *words = comment.begin + strlen(opens_doc(comment) ? "-- |" : "--");
        words += *words == ' ' && words < comment.end;
        const char *line = string_copy(words, (size_t)(comment.end - words));
        if (opens_test_block(line, ""))
            break;
        PUSH(lines, line);
    }
    return doc.count > 0 ? string_join(lines, "\n") : NULL;
}

const char *token_doc_comment(const Token *token)
{
    LineComments doc = closest_doc_comment(token_comments(token));
    bool is_only_abstract =
        doc.count > 0 && LAST(doc).ends_abstract && LAST(doc).line + 1 < token->location.line;
    return is_only_abstract ? NULL : doc_words(doc);
}

const char *source_abstract(const Source *source)
{
    return doc_words(first_doc_comment(token_comments(lex(source))));
}
