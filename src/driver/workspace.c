#include "driver/workspace.h"

#include "frontend/files.h"
#include "frontend/types/checked.h"
#include "ir/check.h"
#include "ir/text.h"
#include "support/file.h"

Workspace *workspace_new(WorkspaceOptions options)
{
    return NEW(Workspace, options, {options.warnings}, loader_new(options.indexes));
}

void workspace_enter(Workspace *workspace)
{
    ambient = &workspace->ambient;
}

const Checked *workspace_check(Workspace *workspace, const char *path)
{
    workspace_enter(workspace);
    return loader_check(workspace->loader, loader_read(workspace->loader, path));
}

static void require_entry(const Program *program, const char *path, const char *name)
{
    EACH (function, program->functions)
        if (function->entry && string_equal(function->entry->name, name))
            return;
    fatal_error("%s defines no `%s` to make an entry point of", path, name);
}

const Program *workspace_lower(Workspace *workspace, const Checked *checked, Strings entry_points)
{
    workspace_enter(workspace);
    LowerOptions options = workspace->options.lowering;
    APPEND(options.entry_points, entry_points);
    const Program *program = frontend_lower(checked_require(checked), options);
    EACH (name, workspace->options.lowering.entry_points)
        require_entry(program, checked->source->path, name);
    return program;
}

static const Program *load_ir(Workspace *workspace, const char *path)
{
    workspace_enter(workspace);
    workspace->paths = LIST(Strings, path);
    const Program *program = program_parse(source_require(path), vocabulary_standard());
    program_check(program);
    return program;
}

const Program *workspace_load(Workspace *workspace, const char *path, Strings entry_points)
{
    if (string_ends_with(path, ".kir"))
        return load_ir(workspace, path);
    const Checked *checked = workspace_check(workspace, path);
    workspace->paths = LIST(Strings, path);
    EACH (file, checked_files(checked))
        if (file != checked && !path_in_prelude(file->source->path))
            PUSH(workspace->paths, file->source->path);
    return workspace_lower(workspace, checked, entry_points);
}

void workspace_validate(Workspace *workspace, const char *path)
{
    if (string_ends_with(path, ".kir"))
        load_ir(workspace, path);
    else
        checked_require(workspace_check(workspace, path));
}

Strings entry_points_for(const char *name)
{
    return string_equal(name, "main") ? (Strings){0} : LIST(Strings, name);
}
