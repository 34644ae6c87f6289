#include "tools/literate/blocks.h"

#include <string.h>

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t")];
}

static bool is_comment(const char *line)
{
    return string_starts_with(line, "--");
}

static bool opens_directive(const char *line)
{
    return string_starts_with(line, "-- >");
}

static bool opens_tests(const char *line)
{
    return string_starts_with(line, "-- ==") && is_blank(line + 5);
}

const char *prose_of(const char *line)
{
    return line + (line[2] == ' ' ? 3 : 2);
}

static Strings without_blank_ends(Strings lines)
{
    while (lines.count > 0 && is_blank(lines.at[0]))
        lines = DROP(lines, 1);
    while (lines.count > 0 && is_blank(LAST(lines)))
        lines = TAKE(lines, lines.count - 1);
    return lines;
}

/* Each of these gives the length of the block that the lines begin with. */

static int run_length(Strings lines, bool of_comments)
{
    int length = 0;
    while (length < lines.count && is_comment(lines.at[length]) == of_comments)
        length++;
    return length;
}

static int directive_length(Strings lines)
{
    int length = 1, most = run_length(lines, true);
    while (length < most && !opens_directive(lines.at[length]))
        length++;
    return length;
}

/* A test block between fences is the prose's own example. */
static int prose_length(Strings lines)
{
    int length = 0, most = run_length(lines, true);
    for (bool fenced = false; length < most && (fenced || !opens_tests(lines.at[length])); length++)
        fenced ^= string_starts_with(prose_of(lines.at[length]), "```");
    return length;
}

LiterateBlocks literate_blocks(const Source *source)
{
    Strings all = string_lines(source->text), rest = without_blank_ends(all);
    LiterateBlocks blocks = {0};
    for (int length; rest.count > 0; rest = DROP(rest, length)) {
        const char *first = rest.at[0];
        if (!is_comment(first) || opens_tests(first)) {
            length = run_length(rest, is_comment(first));
            PUSH(blocks, {LITERATE_CODE, without_blank_ends(TAKE(rest, length))});
        } else if (opens_directive(first)) {
            length = directive_length(rest);
            int line = (int)(rest.at - all.at) + 1;
            PUSH(blocks, {LITERATE_DIRECTIVE, TAKE(rest, length),
                          directive_parse(source->path, line, TAKE(rest, length))});
        } else {
            length = prose_length(rest);
            PUSH(blocks, {LITERATE_PROSE, TAKE(rest, length)});
        }
    }
    return blocks;
}
