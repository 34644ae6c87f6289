#include "support/escape.h"

#include "support/json.h"

#include <ctype.h>
#include <string.h>

const char *html_escaped(const char *text)
{
    Text html = {0};
    for (const char *rest = utf8_mended(text); *rest;) {
        size_t plain = strcspn(rest, "<>&\"'");
        text_write(&html, rest, plain);
        rest += plain;
        if (*rest)
            text_format(&html, "&#%d;", *rest++);
    }
    return text_string(&html);
}

const char *percent_encoded(const char *text, const char *kept)
{
    Text url = {0};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        text_format(&url, isalnum(*c) || strchr("-._", *c) || strchr(kept, *c) ? "%c" : "%%%02X",
                    *c);
    return text_string(&url);
}
