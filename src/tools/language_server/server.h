/* The language server. It has one workspace, over which the editor's buffers are laid, and checks a
 * buffer again when no message is waiting or a request needs it. Whatever may take long, such as
 * running the passes, is done in a copy of the process, which the next edit stops.
 *
 * This header is what its files share. A request that cannot be met leaves by fatal_error. */
#pragma once

#include "backends/backend.h"
#include "driver/workspace.h"
#include "frontend/syntax/lexer.h"
#include "frontend/types/checked.h"
#include "frontend/types/index.h"
#include "support/process.h"
#include "tools/language_server/language_server.h"
#include "tools/language_server/places.h"

/* An open document. */
typedef struct {
    const char *uri;
    json_t *version;
    const char *text;       /* as the editor has it */
    const Source *source;   /* with the same positions, and fit for the lexer */
    const Checked *checked; /* null if that is out of date */
    bool is_published;      /* its diagnostics are */
    bool has_remarks;       /* they have been asked for, since the last change */
    json_t *remarks;        /* diagnostics, by the real path of the file that they are about */
} Buffer;

typedef struct LanguageServer LanguageServer;

typedef struct BackgroundJob {
    Process *process; /* null if there is no job */
    Buffer *buffer;
    double deadline;
    void (*finish)(LanguageServer *server, struct BackgroundJob job);
    int line; /* of the comment that it evaluates; 0 if it finds remarks */
} BackgroundJob;

struct LanguageServer {
    Connection connection;
    Workspace *workspace;
    VEC(Buffer *) buffers; /* the one that changed last comes last */
    Strings folders;       /* of the editor's project */
    json_t *capabilities;  /* the client's; null until it has initialised */
    bool is_shut_down;
    bool wants_remarks;
    Backend backend; /* that they are for */
    BackgroundJob job;
    double last_change;
};

/* A request about a document. */
typedef struct {
    LanguageServer *server;
    json_t *params;
    Buffer *buffer;
    const Checked *checked;
    Location cursor; /* the `position` or `range`, if it has one */
} EditorRequest;

/* ---- buffers.c ---- */

Buffer *buffer_named(const LanguageServer *server, json_t *params);
const Checked *buffer_checked(LanguageServer *server, Buffer *buffer);

/* The notifications. */
void buffer_open(LanguageServer *server, json_t *params);
void buffer_change(LanguageServer *server, json_t *params);
void buffer_close(LanguageServer *server, json_t *params);
void buffers_reconsider(LanguageServer *server, json_t *params);

/* Starts afresh, with a new workspace. */
void buffers_reset(LanguageServer *server);

/* What the checker would say of the file after these edits. */
const Checked *check_edited(LanguageServer *server, const Checked *checked, TextEdits edits);
int error_count(const Checked *checked);

json_t *location_json(const LanguageServer *server, Location location);
json_t *workspace_edit(const LanguageServer *server, TextEdits edits);

/* ---- diagnostics.c ---- */

json_t *diagnostic_json(const LanguageServer *server, Diagnostic diagnostic);
void diagnostics_publish(LanguageServer *server, Buffer *buffer);

/* ---- jobs.c ---- */

void job_start(LanguageServer *server, BackgroundJob job, void (*work)(void *), void *argument);
void job_finish(LanguageServer *server);
void remarks_start(LanguageServer *server, Buffer *buffer);

/* Stops the job if it is for this buffer, and says so if the user had asked for it. */
void job_cancel(LanguageServer *server, const Buffer *buffer);

/* ---- syntax.c ---- */

typedef struct {
    const Token *at;
    int count;
    Bools in_braces; /* whether the innermost bracket around each is one */
} TokenList;

/* Without the TOKEN_END that follows them. */
TokenList source_tokens(const Source *source);

/* The first that ends after the start of the location, or else TOKEN_END. */
const Token *token_at(TokenList tokens, Location location);

/* 1 for an opening bracket, and -1 for a closing one. */
int nesting_change(const Token *token);

/* Gives the term-level name at this place another, and keeps the label of a field in `{x}`. */
TextEdit renaming_edit(TokenList tokens, Location name, const char *new_name);

/* All of a definition, each node before its parts. Its local functions follow itself. */
typedef struct {
    AstTerms terms;
    Patterns patterns;
    Definitions functions;
} DefinitionNodes;

/* Empty unless it is a definition whose names have been resolved. It may be null. */
DefinitionNodes declared_nodes(const Declared *declared);

/* The sizes in a definition that failed may mean nothing. */
bool declared_has_sizes(const Declared *declared);

/* Those that a `let`, a `match` or a loop binds. */
Patterns term_patterns(const AstTerm *term);

/* The declaration that starts last at or before the location, or null. */
const Declared *declared_at(const Checked *checked, Location location);

/* The use or binding of a name there, or null. */
const NameOccurrence *occurrence_at(const Checked *checked, Location location);

/* ---- hover.c ---- */

/* A type that the program leaves out, and where it would be written. */
typedef struct {
    Location subject; /* a pattern, or the place of a function's result */
    Ty *ty;
    const Definition *function; /* whose heading it is in, or null */
    bool needs_parentheses;
    const Declared *declared; /* that it is in */
} Inference;

typedef VEC(Inference) Inferences;

Inferences inferences_within(const Checked *checked, Location range);
const char *inference_text(Inference inference, bool with_sizes);

/* ---- project.c ---- */

typedef VEC(const Source *) Sources;

/* The open files, and those in the project's folders or, without any, beside the open ones. */
Sources project_sources(const LanguageServer *server);

/* ---- references.c ---- */

typedef VEC(const NameOccurrence *) NameOccurrences;

/* With the document checked again, since its imports may have changed on disk without notice. */
EditorRequest request_refreshed(EditorRequest request);

/* Whether it is bound inside a definition. */
bool binding_is_local(const Binding *binding);

/* The document, and then the project's other files that may bear on the binding. */
Sources programs_for(EditorRequest request, const Binding *binding);

/* They and all that they import. The first comes first. */
CheckedFiles check_programs(Loader *loader, Sources programs);

/* Every place in these files that names one of the binding's family, in order. */
NameOccurrences family_occurrences(CheckedFiles files, const Binding *binding);

/* ---- The requests ---- */

json_t *answer_hover(EditorRequest request);
json_t *answer_inlay_hints(EditorRequest request);
json_t *answer_definition(EditorRequest request);
json_t *answer_references(EditorRequest request);
json_t *answer_highlights(EditorRequest request);
json_t *answer_prepare_rename(EditorRequest request);
json_t *answer_rename(EditorRequest request);
json_t *answer_completion(EditorRequest request);
json_t *answer_symbols(EditorRequest request);
json_t *answer_code_actions(EditorRequest request);
json_t *answer_formatting(EditorRequest request);
json_t *answer_code_lenses(EditorRequest request);
json_t *answer_workspace_symbols(LanguageServer *server, json_t *params);
json_t *answer_command(LanguageServer *server, json_t *params);
