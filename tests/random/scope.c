#include "scope.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* ---- Types ---- */

bool is_number_type(const char *type, const char *initials)
{
    return strchr(initials, type[0]) && isdigit(type[1]);
}

static bool is_positive(const Scope *scope, const char *size)
{
    EACH (variable, scope->variables)
        if (string_starts_with(variable.type, "index ") && string_equal(variable.type + 6, size))
            return true;
    return isdigit(*size);
}

bool can_stand_for(const Scope *scope, char letter, const char *text)
{
    bool primitive = is_number_type(text, "iufr") || string_equal(text, "bool");
    switch (letter) {
    case 'T':
    case 'U':
        return primitive || *text == '[' || *text == '(';
    case 'S':
        return primitive;
    case 'A':
        return is_number_type(text, "iur");
    case 'B':
        return is_number_type(text, "iufr");
    case 'I':
    case 'J':
        return is_number_type(text, "iu");
    case 'D':
    case 'E':
        return is_number_type(text, "f");
    case 'F':
        return is_number_type(text, "r");
    case 'P':
    case 'R':
        return is_positive(scope, text);
    case 'C':
        return isdigit(*text);
    default:
        return strchr("NMK", letter);
    }
}

/* Of the type or size that starts here. */
static size_t part_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || !strchr(",)]", text[length])); length++)
        depth += !!strchr("([", text[length]) - !!strchr(")]", text[length]);
    return length;
}

bool match(const Scope *scope, const char *pattern, const char *type, Letters *letters)
{
    if (!isupper(*pattern) && *pattern != *type)
        return false;
    Letters found = *letters;
    for (; *pattern; pattern++) {
        if (!isupper(*pattern)) {
            if (*pattern != *type++)
                return false;
            continue;
        }
        const char *part = string_copy(type, part_length(type)), **known = &found.of[(int)*pattern];
        if (*known ? !string_equal(*known, part) : !can_stand_for(scope, *pattern, part))
            return false;
        *known = part;
        type += strlen(part);
    }
    if (!*type)
        *letters = found;
    return !*type;
}

int extent_of(const Scope *scope, const char *size, Scale scale)
{
    const char *sign = strpbrk(size, "+*");
    if (sign) {
        int left = extent_of(scope, string_copy(size, (size_t)(sign - size)), scale);
        int right = extent_of(scope, sign + 1, scale);
        return *sign == '+' ? left + right : left * right;
    }
    EACH (known, scope->sizes)
        if (string_equal(known.name, size))
            return known.extents[scale];
    return (int)strtol(size, NULL, 10);
}

static int greatest_extent(const Scope *scope, const char *size)
{
    return extent_of(scope, size, SCALE_LARGE) ?: 1;
}

Strings sizes_in(const char *type)
{
    Strings sizes = {0};
    while ((type = strchr(type, '['))) {
        type++;
        PUSH(sizes, string_copy(type, part_length(type)));
    }
    return sizes;
}

double cells_of(const Scope *scope, const char *type)
{
    Letters parts = {0};
    if (match(scope, "[N]T", type, &parts))
        return greatest_extent(scope, parts.of['N']) * cells_of(scope, parts.of['T']);
    if (match(scope, "(T,U)", type, &parts)) {
        double first = cells_of(scope, parts.of['T']), second = cells_of(scope, parts.of['U']);
        return first > second ? first : second;
    }
    if (match(scope, "(opt(T))", type, &parts))
        return cells_of(scope, parts.of['T']);
    if (match(scope, "places N", type, &parts))
        return greatest_extent(scope, parts.of['N']);
    return strchr(type, ' ') ? cells_of(scope, strchr(type, ' ') + 1) : 1;
}

/* ---- Holes ---- */

const char *hole_at(const char *brace)
{
    return string_copy(brace + 1, strcspn(brace + 1, "}"));
}

const char *quoted_at(const char *mark)
{
    return string_copy(mark + 1, (size_t)(strchr(mark + 1, *mark) - mark - 1));
}

bool is_expression_hole(const char *hole)
{
    return !strpbrk(hole, "?+^:<");
}

const char *scope_bind(Scope *scope, const char *hole)
{
    const char *name = string_copy(hole, strcspn(hole, ":<=")), *rest = hole + strlen(name);
    if (string_starts_with(rest, "<=")) {
        PUSH(scope->sizes, (Size){name, {[SCALE_LARGE] = greatest_extent(scope, rest + 2)}});
        return name;
    }
    const char *type = rest + 1, *times = strstr(type, " in ");
    if (*rest == '<') {
        scope->room /= greatest_extent(scope, type);
        type = format("index %s", type);
    } else if (times) {
        scope->room /= greatest_extent(scope, times + 4);
        type = string_copy(type, (size_t)(times - type));
    }
    PUSH(scope->variables, (Variable){name, type + (*type == '*')});
    return string_starts_with(type, "index ") ? name : format("(%s: %s)", name, type);
}

const char *type_of_expression_hole(const char *hole)
{
    return strchr(hole, '=') ? strchr(hole, '=') + 1 : hole;
}

/* A parameter may have the sizes that `main` takes, and a constant only numbers. */
static bool can_declare(const Scope *scope, const char *hole)
{
    EACH (size, sizes_in(hole))
        if (!isdigit(*size) && (*hole == '^' || !strchr("nmk", *size)))
            return false;
    return *hole == '^' ? cells_of(scope, hole + 1) <= scope->room : !scope->closed;
}

Scope scope_closed(const Scope *user)
{
    return (Scope){
        .sizes = user->sizes, .hidden = user->sizes.count, .room = user->room, .closed = true};
}

bool is_feasible(const Scope *outer, const char *text)
{
    Scope scope = *outer;
    for (; (text = strpbrk(text, "{;`")); text++) {
        if (*text != '{') {
            scope = *outer;
            continue;
        }
        const char *hole = hole_at(text);
        if (is_expression_hole(hole) &&
            cells_of(&scope, type_of_expression_hole(hole)) > scope.room)
            return false;
        if (strchr("+^", *hole) && !can_declare(&scope, hole))
            return false;
        if (strpbrk(hole, ":<="))
            scope_bind(&scope, hole);
        if (scope.room == 0)
            return false;
    }
    return true;
}
