#include "frontend/files.h"

#include "frontend/syntax/lexer.h"
#include "support/file.h"
#include "support/map.h"

#include <errno.h>
#include <md5.h>
#include <string.h>

/* ---- Paths ---- */

bool path_in_prelude(const char *path)
{
    return string_starts_with(path, "/prelude/");
}

const char *import_path(const ModuleTerm *import)
{
    return normal_path(path_beside(import->location.source->path, format("%s.fut", import->text)));
}

const Source *source_find(const char *path)
{
    if (!path_in_prelude(path))
        return source_read(path);
    const char *text = embedded_file(path + 1);
    errno = ENOENT;
    return text ? NEW(Source, path, text) : NULL;
}

const Source *source_imported(const char *path, Location importer)
{
    const Source *source = source_find(path);
    if (!source && importer.source)
        user_error(importer, "cannot read `%s`: %s", path, strerror(errno));
    if (!source)
        fatal_error("cannot read %s: %s", path, strerror(errno));
    return source;
}

/* ---- Contents ---- */

typedef struct {
    Declarations definitions;
    Imports imports;
} FileContents;

static void list_declarations(FileContents *contents, Declarations declarations);

static void list_module(FileContents *contents, const ModuleTerm *module)
{
    if (!module)
        return;
    if (module->kind == MODULE_IMPORT)
        PUSH(contents->imports, module);
    list_declarations(contents, module->members);
    list_module(contents, module->body);
    list_module(contents, module->argument);
}

static void list_declarations(FileContents *contents, Declarations declarations)
{
    EACH (declaration, declarations) {
        if (declaration->kind == DECLARE_VALUE || declaration->kind == DECLARE_TYPE)
            PUSH(contents->definitions, declaration);
        list_module(contents, declaration->module);
    }
}

static FileContents contents_of(ParsedFile file)
{
    FileContents contents = {0};
    list_declarations(&contents, file.declarations);
    return contents;
}

Declarations file_definitions(ParsedFile file)
{
    return contents_of(file).definitions;
}

Imports file_imports(ParsedFile file)
{
    return contents_of(file).imports;
}

static void parse_with_imports(ParsedFiles *files, StringMap *seen, const char *path,
                               Location importer)
{
    if (string_map_get(seen, normal_path(path)) || (importer.source && path_in_prelude(path)))
        return;
    string_map_put(seen, normal_path(path), path);
    bool is_stdin = !importer.source && string_equal(path, "-");
    ParsedFile file = {is_stdin ? NEW(Source, path, source_require("/dev/stdin")->text)
                                : source_imported(path, importer)};
    file.declarations = parse_file(file.source);
    EACH (import, file_imports(file))
        parse_with_imports(files, seen, import_path(import), import->location);
    PUSH(*files, file);
}

ParsedFiles files_parse(const char *path)
{
    ParsedFiles files = {0};
    parse_with_imports(&files, &(StringMap){0}, path, (Location){0});
    return files;
}

/* Whether a blank before it could change the meaning, as in `f [i]` and `f[i]`. */
static bool heeds_spacing(const Token *token)
{
    bool follows_operand = token[-1].kind != TOKEN_OPERATOR &&
                           (token[-1].kind != TOKEN_FIXED || strchr(")]}", *token[-1].begin));
    return follows_operand && token->kind == TOKEN_FIXED &&
           (string_equal(token->text, "[") || string_equal(token->text, "."));
}

const char *files_hash(ParsedFiles files)
{
    Text words = {0};
    EACH (file, files) {
        for (const Token *first = lex(file.source), *token = first; token->kind != TOKEN_END;
             token++) {
            bool is_apart = token != first && token->spaced && heeds_spacing(token);
            text_format(&words, "%s%.*s\n", is_apart ? " " : "", (int)(token->end - token->begin),
                        token->begin);
        }
        text_put(&words, "\n");
    }
    return MD5Data((const uint8_t *)words.bytes, words.length,
                   allocate_plain(MD5_DIGEST_STRING_LENGTH));
}
