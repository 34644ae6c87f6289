/* The compiler as a library. */
#include "driver/workspace.h"
#include "frontend/types/checked.h"
#include "unit.h"

static Workspace *workspace_of(const char *library, const char *program)
{
    Workspace *workspace = workspace_new((WorkspaceOptions){WARNINGS_HIDDEN});
    loader_overlay(workspace->loader, NEW(Source, "library.fut", library));
    loader_overlay(workspace->loader, NEW(Source, "program.fut", program));
    return workspace;
}

static const Checked *library_of(Workspace *workspace)
{
    return LAST(workspace_check(workspace, "program.fut")->imports);
}

UNIT(workspace, an_import_is_checked_again_only_if_it_has_changed)
{
    Workspace *workspace = workspace_of("def one = 1i8", "import \"library\"");
    const Checked *first = library_of(workspace);
    loader_overlay(workspace->loader, NEW(Source, "program.fut", "import \"library\" def x = one"));
    cr_expect_eq(library_of(workspace), first);
    loader_overlay(workspace->loader, NEW(Source, "library.fut", "def one = 2i8"));
    cr_expect_neq(library_of(workspace), first);
}

UNIT(workspace, two_keep_their_diagnostics_apart)
{
    Workspace *right = workspace_of("def one = 1i8", "import \"library\" def main (x: i8) = one");
    Workspace *wrong = workspace_of("def ones = 1i8", "import \"library\" def main = one");
    const Checked *passed = workspace_check(right, "program.fut");
    const Checked *failed = workspace_check(wrong, "program.fut");
    cr_assert(passed->passed && passed->diagnostics.count == 1);
    cr_expect(passed->diagnostics.at[0].is_warning);
    cr_assert(!failed->passed && failed->diagnostics.count == 1);
    Diagnostic error = failed->diagnostics.at[0];
    cr_expect_str_eq(location_quote(error.location), "one");
    cr_expect_eq(LAST(error.details).kind, FIX_RENAME);
    cr_expect_str_eq(LAST(error.details).text, "ones");
    cr_expect_eq(workspace_lower(right, passed, (Strings){0})->functions.count, 1);
}
