/* A directive: `> e` shows the value of a script, and `> :img e` and its kin make a file of it. */
#pragma once

#include "tools/script/script.h"

typedef enum {
    DIRECTIVE_SHOW,
    DIRECTIVE_IMG,
    DIRECTIVE_VIDEO,
    DIRECTIVE_AUDIO,
    DIRECTIVE_PLOT2D,
    DIRECTIVE_GNUPLOT,
} DirectiveKind;

/* A parameter that is not given is zero. */
typedef struct {
    DirectiveKind kind;
    const char *prompt; /* how the page quotes it; null if it is covert */
    const AstTerm *term;
    const char *file;
    const char *extension; /* from `format`, `codec` or `file` */
    int64_t rate;          /* of frames or samples */
    int64_t size[2];       /* width and height */
    enum { FLAG_UNSET, FLAG_FALSE, FLAG_TRUE } repeat, autoplay;
    const char *commands; /* for gnuplot, padded so that their lines are those of the program */
} Directive;

/* `lines` are the comment's, from line `first` of the file on. A malformed one is a user error. */
const Directive *directive_parse(const char *path, int first, Strings lines);

/* Text, or the contents of a file. */
typedef struct {
    Text bytes;
    const char *name; /* such as "img.png"; null for text */
} Exhibit;

/* What goes wrong is a fatal error. */
Exhibit directive_run(const Directive *directive, Script *script);

/* Its part for the last two kinds. The value must have been fetched. */
Exhibit plot_draw(const Directive *directive, const Item *value);
