/* A literate program, line by line: a comment at the margin is prose or directives, and all else
 * is code. So is a test block. */
#pragma once

#include "tools/literate/directive.h"

typedef struct {
    enum { LITERATE_CODE, LITERATE_PROSE, LITERATE_DIRECTIVE } kind;
    Strings lines; /* as they are written; code has no blank ones at its ends, and may have none */
    const Directive *directive;
} LiterateBlock;

typedef VEC(LiterateBlock) LiterateBlocks;

LiterateBlocks literate_blocks(const Source *source);

/* What a line of a comment says. */
const char *prose_of(const char *line);
