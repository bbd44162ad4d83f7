#include "viewer/editor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/memory.h"

/* The path comes from a database, so it is kept from reading as an option or a command. */
static void run(struct workspace *workspace, const char *path, size_t line)
{
    const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");
    editor = visual && *visual ? visual : editor && *editor ? editor : "vi";
    char *words[] = { "sh",
                      "-c",
                      memory_printf("%s \"$@\"", editor),
                      "sh",
                      memory_printf("+%zu", line),
                      memory_printf("%s%s", *path == '/' ? "" : "./", path),
                      NULL };
    const int status = terminal_lend(words);
    if (status)
        workspace_say(workspace, "The editor '%s' %s; EDITOR names another", editor,
                      status == 127 ? "was not found" : "failed");
    free(words[2]);
    free(words[4]);
    free(words[5]);
}

static bool write_copy(const char *path, const struct source_text *source, struct error *err)
{
    struct buffer text = { 0 };
    for (uint32_t i = 0; i < source->line_count; i++)
        buffer_printf(&text, "%s\n", source->lines[i]);
    const bool ok = file_replace(path, text.bytes, text.size, err);
    buffer_free(&text);
    return ok;
}

void editor_open(struct workspace *workspace, const struct source_text *source,
                 const char *measured, size_t line)
{
    if (source->path_here && file_exists(source->path_here)) {
        run(workspace, source->path_here, line);
        return;
    }
    struct error err;
    char *folder = path_join(path_temporary(), "tview-XXXXXX");
    const bool has_folder = mkdtemp(folder) || error_set(&err, "%s: %s", folder, strerror(errno));
    char *path = path_join(folder, path_base(measured));
    struct stat before, after;
    bool was_changed = false;
    if (has_folder && write_copy(path, source, &err)) {
        chmod(path, S_IRUSR);
        stat(path, &before);
        workspace_say(workspace, "That was the database's copy; P says where the file is now");
        run(workspace, path, line);
        was_changed = stat(path, &after) == 0 &&
                      (after.st_size != before.st_size || after.st_mtime != before.st_mtime);
    } else {
        workspace_say(workspace, "%.500s", err.text);
    }
    if (was_changed)
        workspace_say(workspace, "Your changes are in a copy: %s", path);
    else if (has_folder)
        file_remove_tree(folder);
    free(path);
    free(folder);
}
