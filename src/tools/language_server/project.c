/* The files of the editor's project. Those that cannot be read are passed over. */
#include "support/file.h"
#include "tools/language_server/server.h"

typedef struct {
    const char *folder;
    bool is_deep;
    Strings paths;
} FolderListing;

static void list_folder(void *argument)
{
    FolderListing *listing = argument;
    if (listing->is_deep)
        APPEND(listing->paths, files_under(listing->folder, ".fut"));
    else
        EACH (name, directory_list(listing->folder))
            if (string_ends_with(name, ".fut"))
                PUSH(listing->paths, normal_path(format("%s/%s", listing->folder, name)));
}

static Strings project_paths(const LanguageServer *server)
{
    Strings folders = server->folders, paths = {0};
    FolderListing listing = {.is_deep = folders.count > 0};
    EACH (buffer, server->buffers) {
        PUSH(listing.paths, buffer->source->path);
        if (!listing.is_deep && *buffer->source->path == '/')
            PUSH(folders, path_beside(buffer->source->path, "."));
    }
    EACH (folder, folders) {
        listing.folder = folder;
        attempt(list_folder, &listing);
    }
    StringMap seen = {0};
    EACH (path, listing.paths) {
        if (!string_map_get(&seen, path))
            PUSH(paths, path);
        string_map_put(&seen, path, path);
    }
    return paths;
}

typedef struct {
    Loader *loader;
    const char *path;
    Sources sources;
} SourceReading;

static void read_source(void *argument)
{
    SourceReading *reading = argument;
    PUSH(reading->sources, loader_read(reading->loader, reading->path));
}

Sources project_sources(const LanguageServer *server)
{
    SourceReading reading = {server->workspace->loader};
    EACH (path, project_paths(server)) {
        reading.path = path;
        attempt(read_source, &reading);
    }
    return reading.sources;
}
