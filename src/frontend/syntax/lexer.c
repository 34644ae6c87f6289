#include "frontend/syntax/lexer.h"

#include "runtime/data.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef VEC(Token) Tokens;

typedef struct {
    const Source *source;
    const char *at;
    const char *line_start;
    int line;
    Tokens tokens;
    Token token;          /* the one that is being read */
    const char *path_end; /* of the latest names with dots between them */
} Lexer;

static const char *const KEYWORDS[] = {"if",     "then",  "else",   "def",   "let",     "loop",
                                       "in",     "val",   "for",    "do",    "with",    "local",
                                       "open",   "type",  "import", "entry", "include", "module",
                                       "assert", "while", "match",  "case",  "_"};

/* Each comes before those that are prefixes of it. */
static const char *const PUNCTUATION[] = {"(",  ")", "[",  "]",   "{",   "}",   ",",
                                          ":>", ":", "\\", "...", "..<", "..>", "..",
                                          ".",  "`", "'",  "~",   "#[",  "???", "?"};

Strings lexer_keywords(void)
{
    return (Strings){(const char **)KEYWORDS, COUNT_OF(KEYWORDS)};
}

static Location span_from(const Lexer *lexer, const char *begin)
{
    return (Location){lexer->source, lexer->line, (int)(begin - lexer->line_start) + 1, lexer->line,
                      (int)(lexer->at - lexer->line_start) + 1};
}

static bool is_among(char c, const char *characters)
{
    return c && strchr(characters, c);
}

static bool starts_name(char c)
{
    return isalpha((unsigned char)c) || c == '_';
}

bool continues_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '\'';
}

bool starts_operator(char c)
{
    return is_among(c, "+-*/%=!><|&^");
}

static const char *name_end(const char *at)
{
    while (continues_name(*at))
        at++;
    return at;
}

static void skip_layout(Lexer *lexer)
{
    for (;;) {
        if (*lexer->at == '\n') {
            lexer->line++;
            lexer->line_start = ++lexer->at;
        } else if (isspace((unsigned char)*lexer->at)) {
            lexer->at++;
        } else if (lexer->at[0] == '-' && lexer->at[1] == '-') {
            lexer->at += strcspn(lexer->at, "\n");
        } else {
            return;
        }
    }
}

static const char *take_until(Lexer *lexer, const char *end)
{
    const char *text = string_copy(lexer->at, (size_t)(end - lexer->at));
    lexer->at = end;
    return text;
}

/* ---- Names and operators ---- */

static void lex_operator(Lexer *lexer, Token *token)
{
    const char *end = lexer->at;
    while (starts_operator(*end) || *end == '.')
        end++;
    token->text = take_until(lexer, end);
    bool reserved = string_equal(token->text, "=") || string_equal(token->text, "->");
    token->kind = reserved ? TOKEN_FIXED : TOKEN_OPERATOR;
}

/* Whether `(name ".")+ symbol` starts here. The answer no holds for the rest of the path too. */
static bool at_qualified_operator(Lexer *lexer)
{
    const char *at = lexer->at;
    if (at < lexer->path_end)
        return false;
    while (starts_name(*at) && *(at = name_end(at)) == '.')
        at++;
    lexer->path_end = at;
    return at[-1] == '.' && starts_operator(*at);
}

static void lex_word(Lexer *lexer, Token *token)
{
    if (at_qualified_operator(lexer)) {
        for (; starts_name(*lexer->at); lexer->at++)
            PUSH(token->qualifiers, take_until(lexer, name_end(lexer->at)));
        lex_operator(lexer, token);
        return;
    }
    token->text = take_until(lexer, name_end(lexer->at));
    token->kind = TOKEN_NAME;
    for (int i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (*token->text == *KEYWORDS[i] && string_equal(token->text, KEYWORDS[i]))
            token->kind = TOKEN_FIXED;
    if (string_equal(token->text, "true") || string_equal(token->text, "false")) {
        token->kind = TOKEN_LITERAL;
        token->numeral = (AstNumeral){ONLY(PRIMITIVE_BOOL), .magnitude = *token->text == 't'};
    }
}

/* ---- Numbers ---- */

static int digit_value(char c)
{
    return isdigit((unsigned char)c) ? c - '0' : isxdigit((unsigned char)c) ? (c | 32) - 87 : 99;
}

/* Copies digits to `plain`, dropping underscores. */
static void lex_digits(Lexer *lexer, int base, Text *plain)
{
    for (; digit_value(*lexer->at) < base || *lexer->at == '_'; lexer->at++)
        if (*lexer->at != '_')
            text_write(plain, lexer->at, 1);
}

/* Returns whether there was a fraction or an exponent. */
static bool lex_fraction(Lexer *lexer, int base, Text *plain)
{
    const char *begin = lexer->at;
    if (*lexer->at == '.' && digit_value(lexer->at[1]) < base) {
        text_write(plain, lexer->at++, 1);
        lex_digits(lexer, base, plain);
    }
    if (is_among(*lexer->at, base == 16 ? "pP" : "eE")) {
        size_t length = is_among(lexer->at[1], "+-") ? 2 : 1;
        if (isdigit((unsigned char)lexer->at[length])) {
            text_write(plain, lexer->at, length);
            lexer->at += length;
            lex_digits(lexer, 10, plain);
        }
    }
    return lexer->at != begin;
}

static void lex_suffix(Lexer *lexer, AstNumeral *numeral)
{
    for (int i = PRIMITIVE_I8; i < PRIMITIVE_COUNT && starts_name(*lexer->at); i++) {
        if (numeral->types & ONLY(i) && string_starts_with(lexer->at, PRIMITIVE_NAMES[i])) {
            numeral->types = ONLY(i);
            lexer->at += strlen(PRIMITIVE_NAMES[i]);
            return;
        }
    }
}

/* A label is digits alone, so that `x.0.1` holds no fraction. */
static void lex_number(Lexer *lexer, Token *token, bool is_label)
{
    int base = 10;
    if (*lexer->at == '0' && is_among(lexer->at[1], "xXbB")) {
        int announced = is_among(lexer->at[1], "xX") ? 16 : 2;
        base = digit_value(lexer->at[2]) < announced ? announced : 10;
        lexer->at += base == 10 ? 0 : 2;
    }
    Text plain = {0};
    lex_digits(lexer, base, &plain);
    AstNumeral numeral = {0};
    for (size_t i = 0; i < plain.length; i++) {
        numeral.huge |= __builtin_mul_overflow(numeral.magnitude, base, &numeral.magnitude);
        numeral.huge |= __builtin_add_overflow(numeral.magnitude, digit_value(plain.bytes[i]),
                                               &numeral.magnitude);
    }
    numeral.fractional = !is_label && base != 2 && lex_fraction(lexer, base, &plain);
    numeral.types = numeral.fractional ? FLOAT_TYPES : NUMERIC_TYPES;
    numeral.real = (double)numeral.magnitude;
    token->text = text_string(&plain);
    if (numeral.fractional || numeral.huge)
        numeral.real = strtod(base == 16 ? format("0x%s", token->text) : token->text, NULL);
    lex_suffix(lexer, &numeral);
    token->kind = TOKEN_LITERAL;
    token->numeral = numeral;
}

static int roman_value(char c)
{
    static const char LETTERS[] = "IVXLCDM";
    static const int VALUES[] = {1, 5, 10, 50, 100, 500, 1000};
    return is_among(c, LETTERS) ? VALUES[strchr(LETTERS, c) - LETTERS] : 0;
}

static bool at_roman_numeral(const char *at)
{
    return at[0] == '0' && is_among(at[1], "rR") && roman_value(at[2]);
}

/* A letter that comes before a greater one is subtracted. */
static void lex_roman_numeral(Lexer *lexer, Token *token)
{
    uint64_t total = 0;
    for (lexer->at += 2; roman_value(*lexer->at);) {
        int value = roman_value(*lexer->at++);
        lexer->at += strspn(lexer->at, "_");
        total += (uint64_t)(value < roman_value(*lexer->at) ? -value : value);
    }
    token->kind = TOKEN_LITERAL;
    token->numeral = (AstNumeral){NUMERIC_TYPES, .magnitude = total, .real = (double)total};
    lex_suffix(lexer, &token->numeral);
}

/* ---- Characters and strings ---- */

static uint32_t lex_escape(Lexer *lexer)
{
    static const char LETTERS[] = "abfnrtv\\\"'";
    static const char MEANINGS[] = "\a\b\f\n\r\t\v\\\"'";
    const char *begin = lexer->at++;
    if (is_among(*lexer->at, LETTERS))
        return (uint32_t)MEANINGS[strchr(LETTERS, *lexer->at++) - LETTERS];
    int base = *lexer->at == 'x' ? 16 : *lexer->at == 'o' ? 8 : 10;
    lexer->at += base != 10;
    const char *digits = lexer->at;
    uint32_t code = 0;
    while (digit_value(*lexer->at) < base && code <= 0x10ffff)
        code = code * (uint32_t)base + (uint32_t)digit_value(*lexer->at++);
    if (lexer->at == digits || code > 0x10ffff)
        user_error(span_from(lexer, begin), "this is not an escape sequence");
    return code;
}

static void write_utf8(Text *text, uint32_t code)
{
    static const unsigned LEADERS[] = {0, 0xc0, 0xe0, 0xf0};
    int continuations = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int i = continuations; i >= 0; i--) {
        uint32_t bits = code >> 6 * i;
        char byte = (char)(i == continuations ? LEADERS[i] | bits : 0x80 | (bits & 0x3f));
        text_write(text, &byte, 1);
    }
}

/* One code point, escaped or in UTF-8. */
static uint32_t lex_character(Lexer *lexer)
{
    if (*lexer->at == '\\')
        return lex_escape(lexer);
    const char *begin = lexer->at;
    uint32_t code = (unsigned char)*lexer->at++;
    if (code < 0x80)
        return code;
    int continuations = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : code >= 0xc0;
    code &= 0x3fU >> continuations;
    while (continuations-- && (*lexer->at & 0xc0) == 0x80)
        code = code << 6 | (*lexer->at++ & 0x3f);
    Text proper = {0};
    write_utf8(&proper, code);
    if (code < 0x80 || !string_starts_with(begin, text_string(&proper)))
        user_error(span_from(lexer, begin), "this is not UTF-8; save the file in that encoding");
    return code;
}

static void lex_string(Lexer *lexer, Token *token)
{
    for (lexer->at++; *lexer->at != '"';) {
        if (!*lexer->at || *lexer->at == '\n')
            user_error(span_from(lexer, token->begin), "this string does not end on its line");
        write_utf8(&token->bytes, lex_character(lexer));
    }
    lexer->at++;
    token->kind = TOKEN_STRING;
    token->text = text_string(&token->bytes);
}

/* An apostrophe that no other closes starts a type parameter instead. */
static bool lex_character_literal(Lexer *lexer, Token *token)
{
    if (!lexer->at[1] || is_among(lexer->at[1], "'\n"))
        return false;
    lexer->at++;
    uint32_t code = lex_character(lexer);
    if (*lexer->at != '\'') {
        lexer->at = token->begin;
        return false;
    }
    lexer->at++;
    token->kind = TOKEN_LITERAL;
    token->numeral = (AstNumeral){NUMERIC_TYPES, .magnitude = code, .real = code};
    return true;
}

/* ---- Tokens ---- */

static _Noreturn void refuse_character(Lexer *lexer, const Token *token)
{
    uint32_t code = lex_character(lexer);
    Location location = span_from(lexer, token->begin);
    const KzStray *stray = kz_stray(token->begin);
    if (stray)
        user_error_with(location, detail_hint("%s", stray->remedy), "this is %s (U+%04X)",
                        stray->description, code);
    user_error(location, "this character has no meaning in Futhark");
}

static void lex_punctuation(Lexer *lexer, Token *token)
{
    for (int i = 0; i < COUNT_OF(PUNCTUATION); i++) {
        if (*lexer->at == *PUNCTUATION[i] && string_starts_with(lexer->at, PUNCTUATION[i])) {
            token->kind = TOKEN_FIXED;
            token->text = PUNCTUATION[i];
            lexer->at += strlen(token->text);
            return;
        }
    }
    refuse_character(lexer, token);
}

static bool expects_label(const Lexer *lexer)
{
    const Token *last = lexer->tokens.count ? &LAST(lexer->tokens) : NULL;
    return last && last->kind == TOKEN_FIXED &&
           (string_equal(last->text, ".") || string_equal(last->text, "with"));
}

static void lex_token(Lexer *lexer, Token *token)
{
    char c = *lexer->at;
    if (starts_name(c)) {
        lex_word(lexer, token);
    } else if (at_roman_numeral(lexer->at)) {
        lex_roman_numeral(lexer, token);
    } else if (isdigit((unsigned char)c)) {
        lex_number(lexer, token, expects_label(lexer));
    } else if (starts_operator(c)) {
        lex_operator(lexer, token);
    } else if (c == '"') {
        lex_string(lexer, token);
    } else if (c == '#' && starts_name(lexer->at[1])) {
        lexer->at++;
        token->kind = TOKEN_CONSTRUCTOR;
        token->text = take_until(lexer, name_end(lexer->at));
    } else if (c != '\'' || !lex_character_literal(lexer, token)) {
        lex_punctuation(lexer, token);
    }
}

static void lexer_finish(Lexer *lexer, Token token)
{
    token.end = lexer->at;
    token.location = span_from(lexer, token.begin);
    PUSH(lexer->tokens, token);
}

static void lex_rest(void *argument)
{
    Lexer *lexer = argument;
    do {
        const char *before = lexer->at;
        skip_layout(lexer);
        lexer->token = (Token){TOKEN_END, lexer->at != before, "", lexer->at, .gap = before};
        if (*lexer->at)
            lex_token(lexer, &lexer->token);
        lexer_finish(lexer, lexer->token);
    } while (LAST(lexer->tokens).kind != TOKEN_END);
}

const Token *lex(const Source *source)
{
    Lexer lexer = {source, source->text, source->text, 1, .path_end = source->text};
    for (Failure failure; (failure = attempt(lex_rest, &lexer)).status != STATUS_OK;) {
        if (failure.internal)
            fail_with(failure);
        Token invalid = {TOKEN_INVALID,     lexer.token.spaced,     "",
                         lexer.token.begin, .gap = lexer.token.gap, .error = failure.errors};
        lexer.at = invalid.begin + strcspn(invalid.begin, "\n");
        lexer_finish(&lexer, invalid);
    }
    return lexer.tokens.at;
}
