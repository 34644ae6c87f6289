#include "assembly.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* From its opening parenthesis. Gives what follows the closing one. */
static const char *rewrite_statement(KzBuffer *calls, const char *at)
{
    bool in_text = true, in_string = false;
    int depth = 1;
    kz_buffer_format(calls, "ptx(");
    while (depth > 0 && *++at) {
        in_string ^= *at == '"';
        in_text = in_text && (in_string || *at != ':');
        if (!in_string && *at == '(' && depth++ == 1)
            kz_buffer_format(calls, ", ");
        if (in_text || depth > 1 || *at == ')' || *at == '\n')
            kz_buffer_write(calls, at, 1);
        depth -= !in_string && *at == ')';
    }
    return at + (depth == 0);
}

void assembly_to_calls(KzBuffer *source)
{
    KzBuffer calls = {0};
    const char *done = source->bytes;
    for (const char *at = done; (at = strstr(at + 1, "asm"));) {
        if (is_in_word(at[-1]) || is_in_word(at[3]))
            continue;
        kz_buffer_write(&calls, done, (size_t)(at - done));
        at = done = rewrite_statement(&calls, strchr(at, '('));
    }
    kz_buffer_format(&calls, "%s", done);
    free(source->bytes);
    *source = calls;
}
