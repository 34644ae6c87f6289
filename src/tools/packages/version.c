#include "tools/packages/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

static bool consists_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static bool is_word_of(const char *text, const char *punctuation)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(punctuation, *c))
            return false;
    return *text;
}

/* What follows `mark`, up to any plus sign; "" without the mark, and null if it is malformed. */
static const char *take_label(const char **at, char mark)
{
    if (**at != mark)
        return "";
    size_t length = strcspn(++*at, "+");
    const char *label = string_copy(*at, length);
    *at += length;
    return is_word_of(label, ".-") ? label : NULL;
}

SemanticVersion version_parse(const char *text)
{
    enum { MOST_DIGITS = 18 };
    SemanticVersion version = {text};
    for (int i = 0; i < 3; i++) {
        if (i > 0 && *text++ != '.')
            return (SemanticVersion){0};
        size_t length = strspn(text, DIGITS);
        if (length == 0 || length > MOST_DIGITS)
            return (SemanticVersion){0};
        version.numbers[i] = strtoll(text, NULL, 10);
        text += length;
    }
    version.prerelease = take_label(&text, '-');
    version.build = take_label(&text, '+');
    return version.prerelease && version.build && !*text ? version : (SemanticVersion){0};
}

/* Numbers come first, in their own order, and then words. */
static int compare_identifiers(const char *a, const char *b)
{
    bool numeric = consists_of(a, DIGITS);
    if (numeric != consists_of(b, DIGITS))
        return numeric ? -1 : 1;
    return numeric ? strverscmp(a, b) : strcmp(a, b);
}

int version_compare(SemanticVersion a, SemanticVersion b)
{
    for (int i = 0; i < 3; i++)
        if (a.numbers[i] != b.numbers[i])
            return a.numbers[i] < b.numbers[i] ? -1 : 1;
    if (!*a.prerelease || !*b.prerelease)
        return !*a.prerelease - !*b.prerelease;
    Strings left = string_split(a.prerelease, "."), right = string_split(b.prerelease, ".");
    for (int i = 0; i < left.count && i < right.count; i++) {
        int order = compare_identifiers(left.at[i], right.at[i]);
        if (order)
            return order;
    }
    return left.count - right.count;
}

bool is_commit_id(const char *text)
{
    return consists_of(text, "0123456789abcdef");
}

const char *version_commit(SemanticVersion version)
{
    bool names_one = string_starts_with(version.text, "0.0.0-") && is_commit_id(version.build);
    return names_one ? version.build : NULL;
}

const char *package_path_stem(const char *path)
{
    return string_copy(path, strcspn(path, "@"));
}

const char *package_path_complaint(const char *path)
{
    const char *stem = package_path_stem(path), *major = path + strlen(stem);
    if (strstr(path, "://"))
        return "leave out the protocol";
    if (*major && !consists_of(major + 1, DIGITS))
        return "only a major version may follow `@`";
    if (!is_word_of(stem, "/.-_~:+"))
        return "it may hold only letters, digits and / . - _ ~ : +";
    if (!isalnum((unsigned char)*stem) || strstr(stem, "/.") || strstr(stem, "//") ||
        string_ends_with(stem, "/"))
        return "it must start with a host, and no part may be empty or start with a dot";
    return NULL;
}

const char *package_path_for(const char *path, SemanticVersion version)
{
    const char *stem = package_path_stem(path);
    return version.numbers[0] < 2 ? stem : format("%s@%lld", stem, (long long)version.numbers[0]);
}

bool package_path_admits(const char *path, SemanticVersion version)
{
    const char *mark = strchr(path, '@');
    return mark ? version.numbers[0] == strtoll(mark + 1, NULL, 10) : version.numbers[0] < 2;
}
