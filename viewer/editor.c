#include "viewer/editor.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/memory.h"

enum { LONGEST_NAME = 60 /* characters, of up to four bytes */ };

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

/* An editor may print the text as it is, so it is cleaned, but for its tabs and page breaks. */
static bool write_copy(const char *path, const struct source_text *source, struct error *err)
{
    struct buffer text = { 0 }, piece = { 0 };
    for (uint32_t i = 0; i < source->line_count; i++) {
        for (const char *at = source->lines[i]; *at; piece.size = 0) {
            const size_t length = strcspn(at, "\t\f"), blanks = strspn(at + length, "\t\f");
            buffer_add(&piece, at, length);
            text_clean(&text, buffer_text(&piece));
            buffer_add(&text, at + length, blanks);
            at += length + blanks;
        }
        buffer_printf(&text, "\n");
    }
    const bool ok = file_create(path, text.bytes, text.size, false, err);
    buffer_free(&text);
    buffer_free(&piece);
    return ok;
}

/* Named like the original, but never like a file of settings, and with nothing for a shell. */
static char *path_of_copy(const char *folder, const char *measured)
{
    struct buffer name = { 0 };
    text_clip(&name, path_base(measured), LONGEST_NAME);
    for (size_t i = 0; i < name.size; i++)
        if (isascii(name.bytes[i]) && !isalnum(name.bytes[i]) &&
            !(i && strchr(".-+", name.bytes[i])))
            name.bytes[i] = '_';
    char *path = path_join(folder, name.size ? buffer_text(&name) : "_");
    buffer_free(&name);
    return path;
}

static void open_copy(struct workspace *workspace, const struct source_text *source,
                      const char *measured, size_t line)
{
    struct error err;
    char *cache = path_cache("edited"),
         *folder = path_join(cache ? cache : path_temporary(), "tview-XXXXXX");
    const bool has_folder = mkdtemp(folder) || error_set(&err, "%s: %s", folder, strerror(errno));
    char *path = path_of_copy(folder, measured);
    struct stat before, after;
    bool was_changed = false;
    if (has_folder && write_copy(path, source, &err)) {
        chmod(path, S_IRUSR);
        stat(path, &before);
        workspace_say(workspace, "That was a copy; P says where the file is now");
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
    free(cache);
}

void editor_open(struct workspace *workspace, const struct source_text *source,
                 const char *measured, size_t line)
{
    struct buffer clean = { 0 };
    const char *here = source->path_here ? source->path_here : "";
    text_clean(&clean, here);
    if (strcmp(buffer_text(&clean), here) == 0 && file_exists(here))
        run(workspace, here, line);
    else
        open_copy(workspace, source, measured, line);
    buffer_free(&clean);
}
