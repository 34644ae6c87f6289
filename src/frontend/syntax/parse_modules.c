/* The grammar of declarations, modules and module types. */
#include "frontend/syntax/parser.h"

static const Signature *parse_signature(Parser *p);
static const ModuleTerm *parse_module(Parser *p);

static Strings parse_attributes(Parser *p)
{
    Strings attributes = {0};
    while (parser_accept(p, "#["))
        PUSH(attributes, parse_attribute(p));
    return attributes;
}

/* It may stand before any of the attributes and the like from `first` on, or before the keyword. */
static const char *doc_comment_since(const Parser *p, const Token *first)
{
    const char *doc = NULL;
    for (const Token *token = first; !doc && token <= p->next; token++)
        doc = token_doc_comment(token);
    return doc;
}

static void parse_declared_name(Parser *p, Declaration *declaration, DeclarationKind kind)
{
    declaration->kind = kind;
    declaration->location = p->next->location;
    declaration->name = parser_take(p, TOKEN_NAME, "a name");
}

/* What follows "type": ["^" | "~"] name parameter* ["=" type] */
static void parse_type_declaration(Parser *p, Declaration *declaration, bool may_be_abstract)
{
    const Token *keyword = p->next - 1;
    declaration->lift = parser_accept(p, "^") ? LIFT_FUNCTIONS : (Lift)parser_accept(p, "~");
    parse_declared_name(p, declaration, DECLARE_TYPE);
    declaration->parameters = parse_parameters(p);
    if (!may_be_abstract || parser_at(p, "=")) {
        parser_expect(p, "=");
        declaration->type = parse_type(p);
    }
    parser_mark(p, keyword, SYNTAX_TYPE_DECLARATION);
}

/* ---- Module types ---- */

static const Signature *signature_finish(const Parser *p, const Token *first, Signature signature)
{
    signature.location = parser_span(p, first);
    return duplicate(&signature, sizeof signature);
}

/* "val" binder parameter* ":" type | "type" ... | "module" name ":" signature
 * | "include" signature */
static const Declaration *parse_specification(Parser *p)
{
    const Token *start = p->next;
    Declaration *spec = NEW(Declaration, .attributes = parse_attributes(p));
    const Token *keyword = p->next;
    spec->doc = doc_comment_since(p, start);
    if (parser_accept(p, "val")) {
        const Token *first = p->next;
        spec->name = first->kind == TOKEN_OPERATOR ? p->next++->text : parse_binder(p);
        spec->location = parser_span(p, first);
        spec->parameters = parse_parameters(p);
        parser_expect(p, ":");
        spec->type = parse_type(p);
        parser_mark(p, keyword, SYNTAX_VALUE_SPEC);
    } else if (parser_accept(p, "type")) {
        parse_type_declaration(p, spec, true);
    } else if (parser_accept(p, "module")) {
        parse_declared_name(p, spec, DECLARE_MODULE);
        parser_expect(p, ":");
        spec->signature = parse_signature(p);
        parser_mark(p, keyword, SYNTAX_MODULE_SPEC);
    } else if (parser_accept(p, "include")) {
        spec->kind = DECLARE_OPEN;
        spec->signature = parse_signature(p);
        spec->location = spec->signature->location;
        parser_mark(p, keyword, SYNTAX_OPEN);
    } else {
        parser_fail(p, "`val`, `type`, `module`, `include` or `}`");
    }
    spec->extent = parser_span(p, start);
    parser_mark(p, start, SYNTAX_MEMBER);
    return spec;
}

/* "{" specification* "}" | "(" signature ")" | path */
static const Signature *parse_signature_atom(Parser *p)
{
    const Token *first = p->next;
    if (parser_accept(p, "(")) {
        const Signature *inner = parse_signature(p);
        parser_expect(p, ")");
        parser_mark(p, first, SYNTAX_PARENTHESES);
        return inner;
    }
    if (!parser_accept(p, "{"))
        return signature_finish(p, first, (Signature){SIGNATURE_NAME, .path = parse_path(p)});
    Signature signature = {SIGNATURE_MEMBERS};
    while (!parser_accept(p, "}"))
        PUSH(signature.members, parse_specification(p));
    parser_mark(p, first, SYNTAX_MEMBERS);
    return signature_finish(p, first, signature);
}

/* atom ("with" path parameter* "=" type)* */
static const Signature *parse_refined_signature(Parser *p)
{
    const Token *first = p->next;
    const Signature *signature = parse_signature_atom(p);
    while (parser_accept(p, "with")) {
        parser_descend(p);
        const Token *name = p->next;
        Strings path = parse_path(p);
        Declaration *refinement = NEW(Declaration, DECLARE_TYPE, parser_span(p, name), LAST(path),
                                      .lift = LIFT_FUNCTIONS);
        refinement->parameters = parse_parameters(p);
        parser_expect(p, "=");
        refinement->type = parse_type(p);
        parser_mark(p, name - 1, SYNTAX_WITH);
        Signature refined = {SIGNATURE_REFINE, .path = path, .refinement = refinement,
                             .base = signature};
        signature = signature_finish(p, first, refined);
        if (!parser_at(p, "with"))
            parser_mark(p, first, SYNTAX_REFINEMENT);
    }
    return signature;
}

/* "(" name ":" signature ")" */
static const Signature *parse_module_parameter(Parser *p, WrittenName *name)
{
    const Token *first = p->next++;
    name->location = p->next->location;
    name->text = parser_take(p, TOKEN_NAME, "a name");
    parser_expect(p, ":");
    const Signature *signature = parse_signature(p);
    parser_expect(p, ")");
    parser_mark(p, first, SYNTAX_NAMED_DOMAIN);
    return signature;
}

/* parameter "->" signature | refined ["->" signature] */
static const Signature *parse_signature(Parser *p)
{
    NEST(p);
    const Token *first = p->next;
    Signature functor = {SIGNATURE_FUNCTOR};
    if (token_is(first, "(") && first[1].kind == TOKEN_NAME && token_is(first + 2, ":")) {
        functor.base = parse_module_parameter(p, &functor.parameter);
    } else {
        functor.base = parse_refined_signature(p);
        if (!parser_at(p, "->"))
            return functor.base;
    }
    parser_expect(p, "->");
    functor.result = parse_signature(p);
    parser_mark(p, first, SYNTAX_SIGNATURE_ARROW);
    return signature_finish(p, first, functor);
}

/* ---- Modules ---- */

static const ModuleTerm *module_finish(const Parser *p, const Token *first, ModuleTerm module)
{
    module.location = parser_span(p, first);
    return duplicate(&module, sizeof module);
}

/* "import" string | "(" module ")" | "{" declaration* "}" | path */
static const ModuleTerm *parse_module_atom(Parser *p)
{
    const Token *first = p->next;
    ModuleTerm module = {MODULE_MEMBERS};
    if (parser_accept(p, "import")) {
        module = (ModuleTerm){MODULE_IMPORT, .text = parser_take(p, TOKEN_STRING, "a file name")};
        parser_mark(p, first, SYNTAX_IMPORT);
    } else if (parser_accept(p, "(")) {
        const ModuleTerm *inner = parse_module(p);
        parser_expect(p, ")");
        parser_mark(p, first, SYNTAX_MODULE_PARENTHESES);
        return inner;
    } else if (parser_accept(p, "{")) {
        module.members = parse_declarations(p, true);
        parser_mark(p, first, SYNTAX_MEMBERS);
    } else {
        module = (ModuleTerm){MODULE_NAME, .path = parse_path(p)};
    }
    return module_finish(p, first, module);
}

/* parameter* [":" signature] separator module */
static const ModuleTerm *parse_functor(Parser *p, const char *separator)
{
    NEST(p);
    const Token *first = p->next;
    ModuleTerm module = {MODULE_ASCRIBE};
    if (parser_at(p, "(")) {
        module.kind = MODULE_FUNCTOR;
        module.signature = parse_module_parameter(p, &module.parameter);
        module.body = parse_functor(p, separator);
        return module_finish(p, first, module);
    }
    if (parser_accept(p, ":"))
        module.signature =
            (string_equal(separator, "=") ? parse_signature : parse_signature_atom)(p);
    parser_mark(p, first, SYNTAX_ANNOTATION);
    parser_expect(p, separator);
    module.body = parse_module(p);
    return module.signature ? module_finish(p, first, module) : module.body;
}

/* "\" functor | atom+ (":" signature)* */
static const ModuleTerm *parse_module(Parser *p)
{
    NEST(p);
    const Token *first = p->next;
    if (parser_accept(p, "\\")) {
        const ModuleTerm *functor = parse_functor(p, "->");
        parser_mark(p, first, SYNTAX_MODULE_LAMBDA);
        return functor;
    }
    const ModuleTerm *module = parse_module_atom(p);
    while (p->next->kind == TOKEN_NAME || parser_at(p, "(") || parser_at(p, "{")) {
        parser_descend(p);
        ModuleTerm applied = {MODULE_APPLY, .body = module, .argument = parse_module_atom(p)};
        module = module_finish(p, first, applied);
        parser_mark(p, first, SYNTAX_MODULE_APPLICATION);
    }
    while (parser_accept(p, ":")) {
        parser_descend(p);
        ModuleTerm ascribed = {MODULE_ASCRIBE, .signature = parse_signature(p), .body = module};
        module = module_finish(p, first, ascribed);
        parser_mark(p, first, SYNTAX_MODULE_ASCRIPTION);
    }
    return module;
}

/* ---- Declarations ---- */

static bool at_prefix_heading(const Parser *p)
{
    return at_binder(p) && (p->next->kind != TOKEN_NAME || p->next[1].kind != TOKEN_OPERATOR);
}

/* (binder | pattern symbol) heading */
static Definition *parse_value_heading(Parser *p, Declaration *declaration)
{
    const Token *name = p->next;
    Patterns left = {0};
    if (at_prefix_heading(p)) {
        declaration->name = parse_binder(p);
    } else {
        if (!parser_at(p, "(") && !parser_at(p, "{") && !parser_at(p, "_") && !at_binder(p))
            parser_fail(p, "a name");
        PUSH(left, parse_pattern_atom(p));
        name = p->next;
        declaration->name = parser_take(p, TOKEN_OPERATOR, "an operator");
    }
    declaration->location = parser_span(p, name);
    Definition *function = parse_heading(p, declaration->name, declaration->location);
    function->patterns = CONCAT(left, function->patterns);
    return function;
}

static void parse_value_declaration(Parser *p, Declaration *declaration)
{
    const Token *keyword = p->next - 1;
    SyntaxKind kind = at_prefix_heading(p) ? SYNTAX_DEFINITION : SYNTAX_INFIX_DEFINITION;
    Definition *definition = parse_value_heading(p, declaration);
    if (strings_find(LIST(Strings, "&&", "||", "!"), definition->name) >= 0) {
        declaration->name = NULL;
        user_error(definition->location, "`%s` is built into the language, and cannot be defined",
                   definition->name);
    }
    definition->entry = token_is(keyword, "entry");
    definition->attributes = declaration->attributes;
    definition->doc = declaration->doc;
    declaration->definition = definition;
    definition->body = parse_term(p);
    parser_mark(p, keyword, kind);
}

/* What follows "module": "type" name "=" signature | name functor */
static void parse_module_declaration(Parser *p, Declaration *declaration)
{
    const Token *keyword = p->next - 1;
    if (parser_accept(p, "type")) {
        parse_declared_name(p, declaration, DECLARE_SIGNATURE);
        parser_expect(p, "=");
        declaration->signature = parse_signature(p);
        parser_mark(p, keyword, SYNTAX_MODULE_TYPE);
    } else {
        parse_declared_name(p, declaration, DECLARE_MODULE);
        declaration->module = parse_functor(p, "=");
        parser_mark(p, keyword, SYNTAX_MODULE);
    }
}

static void parse_declaration(Parser *p, Declaration *declaration)
{
    const Token *first = p->next;
    declaration->attributes = parse_attributes(p);
    while (parser_accept(p, "local")) {
        declaration->local = true;
        APPEND(declaration->attributes, parse_attributes(p));
    }
    const Token *keyword = p->next;
    declaration->doc = doc_comment_since(p, first);
    if (parser_accept(p, "def") || parser_accept(p, "entry") || parser_accept(p, "let")) {
        parse_value_declaration(p, declaration);
    } else if (parser_accept(p, "type")) {
        parse_type_declaration(p, declaration, false);
    } else if (parser_accept(p, "module")) {
        parse_module_declaration(p, declaration);
    } else if (parser_accept(p, "open") || parser_at(p, "import")) {
        declaration->kind = DECLARE_OPEN;
        declaration->local |= token_is(keyword, "import");
        declaration->module = parse_module(p);
        declaration->location = declaration->module->location;
        parser_mark(p, keyword, SYNTAX_OPEN);
    } else {
        parser_fail(p, "a declaration");
    }
    parser_mark(p, first, SYNTAX_MEMBER);
}

/* ---- Recovery ----
 * After a syntax error, parsing resumes at the next declaration that is indented no further than
 * the one at fault. That is kept as `broken`, if it has a name, so that its uses are no errors. */

/* The first few can stand nowhere in an expression or a type. */
static const char *const OPENERS[] = {"def",    "entry", "type", "module", "open",
                                      "import", "local", "let",  "#["};
enum { SURE_OPENERS = 7, ALL_OPENERS = COUNT_OF(OPENERS) };

static bool is_opener(const Token *token, int among)
{
    for (int i = 0; i < among; i++)
        if (token_is(token, OPENERS[i]))
            return true;
    return false;
}

/* Whether it starts a line, no further in than this column. */
static bool is_outdented(const Token *token, int column)
{
    return token->location.line > token[-1].location.line && token->location.column <= column;
}

static void skip_declaration(Parser *p, const Token *first, bool in_braces)
{
    int column = first->location.column, braces = 0;
    if (p->next != first && is_opener(p->next, SURE_OPENERS))
        return;
    p->next += p->next == first;
    for (const Token *token = first; token->kind != TOKEN_END; token++) {
        bool closes = in_braces && token_is(token, "}") &&
                      (braces == 0 || (token != first && is_outdented(token, column - 1)));
        if (token >= p->next &&
            (closes || (is_outdented(token, column) && is_opener(token, ALL_OPENERS))))
            return;
        braces += token_is(token, "{") - token_is(token, "}");
        p->next += token == p->next;
    }
}

typedef struct {
    Parser *parser;
    Declaration *declaration;
} DeclarationParse;

/* What trails a declaration on its own lines is taken for a fault in it. */
static void parse_whole_declaration(void *argument)
{
    DeclarationParse *parse = argument;
    Parser *p = parse->parser;
    int column = p->next->location.column;
    parse_declaration(p, parse->declaration);
    if (p->next->kind != TOKEN_END && !is_outdented(p->next, column) &&
        !is_opener(p->next, ALL_OPENERS) && !parser_at(p, "}"))
        parser_fail(p, "a declaration");
}

static const Declaration *parse_or_skip(Parser *p, bool in_braces)
{
    const Token *first = p->next;
    int depth = p->depth;
    Declaration *declaration = NEW_ARRAY(Declaration, 1);
    Failure failure = attempt(parse_whole_declaration, &(DeclarationParse){p, declaration});
    if (failure.internal)
        fail_with(failure);
    if (failure.status != STATUS_OK) {
        APPEND(p->errors, failure.errors);
        declaration->broken = true;
        p->depth = depth;
        skip_declaration(p, first, in_braces);
    }
    declaration->extent = parser_span(p, first);
    return declaration;
}

Declarations parse_declarations(Parser *p, bool in_braces)
{
    Declarations declarations = {0};
    while (!(in_braces && parser_accept(p, "}"))) {
        if (p->next->kind == TOKEN_END) {
            if (in_braces && p->errors.count == 0)
                PUSH(p->errors, parser_error_at_end(p, "`}`"));
            break;
        }
        const Declaration *declaration = parse_or_skip(p, in_braces);
        if (declaration->name || declaration->module)
            PUSH(declarations, declaration);
    }
    return declarations;
}

Declarations parse_recovering(const Source *source, Diagnostics *errors)
{
    Parser parser = {lex(source)};
    Declarations declarations = parse_declarations(&parser, false);
    APPEND(*errors, parser.errors);
    return declarations;
}

Declarations parse_file(const Source *source)
{
    Diagnostics errors = {0};
    Declarations declarations = parse_recovering(source, &errors);
    if (errors.count > 0)
        user_errors(errors);
    return declarations;
}

const Declaration *parse_expression(const Source *source, const char *name)
{
    Parser parser = {lex(source)};
    Location start = location_start(parser.next->location);
    if (parser.next->kind == TOKEN_END)
        user_error(start, "expected an expression");
    AstTerm *term = parse_term(&parser);
    if (parser.next->kind != TOKEN_END)
        parser_fail(&parser, "the expression to end");
    return NEW(Declaration, DECLARE_VALUE, start, name,
               .definition = NEW(Definition, name, start, .body = term), .extent = term->location);
}
