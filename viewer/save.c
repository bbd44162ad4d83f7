#include "viewer/save.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/report/report.h"

enum { NARROWEST_COMMAND = 30 }; /* the widest character fits, with quotes */

void saver_free(struct saver *saver)
{
    request_free(&saver->request);
    lens_free(&saver->lens);
    buffer_free(&saver->path);
    buffer_free(&saver->command);
    *saver = (struct saver){ 0 };
}

static bool make_report(struct saver *saver, struct buffer *out, struct error *err)
{
    const struct workspace *workspace = saver->workspace;
    struct profile *profile =
        lens_agrees(&saver->lens, &workspace->lens, SET_RANK, SET_REMAP)
            ? profile_hold(workspace->profile)
            : lens_select(&saver->lens, workspace->whole, &(struct lens_fault){ 0 }, err);
    bool ok =
        profile && request_run(&saver->request, profile, &saver->lens, CLI_USUAL_COLUMNS, out, err);
    if (profile_damage(workspace->profile))
        ok = error_set(err, "%s", profile_damage(workspace->profile)->text);
    if (progress_was_cancelled())
        ok = error_set(err, "cancelled; nothing was written");
    workspace_begin_work();
    profile_close(profile);
    return ok;
}

static void make_command(struct saver *saver)
{
    const char *path = saver->workspace->path;
    const char *operands = saver->workspace->operands;
    buffer_printf(&saver->command, "%s %s", cli_db, operands ? "diff --view" : "report");
    request_words(&saver->request, &saver->command);
    lens_options(&saver->lens, true, &saver->command);
    buffer_printf(&saver->command, "%s %s", saver->workspace->all_metrics ? " --all-metrics" : "",
                  operands       ? operands
                  : *path == '-' ? "-- "
                                 : "");
    if (!operands)
        text_shell(&saver->command, path);
}

static bool answer(void *opaque, const struct prompt *prompt, size_t *position, struct error *err)
{
    struct saver *saver = opaque;
    const char *name = prompt->text, *home = getenv("HOME");
    const bool is_at_home = home && strncmp(name, "~/", 2) == 0;
    *position = strlen(name);
    saver->path.size = 0;
    buffer_printf(&saver->path, "%s%s", is_at_home ? home : "", name + is_at_home);
    const char *path = buffer_text(&saver->path);
    struct stat status;
    if (!*name)
        return error_set(err, "type the name of a file");
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, "%s is there, and is no plain file", path);
    if (file_exists(path) && !prompt->is_repeated)
        return error_set(err, "%s exists; Enter again replaces it", path);
    saver->request.values[ASK_FORMAT] = path_has_suffix(path, ".csv")    ? "csv"
                                        : path_has_suffix(path, ".json") ? "json"
                                                                         : NULL;
    struct buffer out = { 0 };
    saver->is_done = make_report(saver, &out, err) && file_replace(path, out.bytes, out.size, err);
    buffer_free(&out);
    if (saver->is_done)
        make_command(saver);
    return saver->is_done;
}

void saver_ask(struct saver *saver, struct workspace *workspace, const struct pane_type *type,
               void *pane)
{
    saver_free(saver);
    saver->workspace = workspace;
    saver->lens = lens_copy(&workspace->lens);
    type->describe(pane, &saver->request, &saver->lens);
    if (!saver->request.type) {
        workspace_say(workspace, "There is nothing here to write");
        return;
    }
    char *name = memory_printf("%s.txt", saver->request.type->name);
    prompt_open(&workspace->prompt,
                &(struct question){ .label = " Write to: ", .state = saver, .answer = answer },
                name,
                "A name that ends in .csv or .json gives every row exactly; any other gives text.");
    free(name);
}

/* One that the terminal cannot show is within quotes, and gets those in which `\xNN` is a byte. */
static size_t put_character(struct buffer *out, const char *start, const char *end)
{
    struct buffer shown = { 0 };
    char *character = memory_printf("%.*s", (int)(end - start), start);
    text_printable(&shown, character);
    buffer_printf(out, strcmp(buffer_text(&shown), character) == 0 ? "%s" : "'$'%s''",
                  buffer_text(&shown));
    buffer_free(&shown);
    free(character);
    return text_width(buffer_text(out));
}

/*
 * Between words where that will do, and else in the midst of one, outside its quotes. A line must
 * be drawn exactly as it is: one that was cut would lose a quote, and a name would become code.
 */
static void break_command(const char *command, struct buffer *out, size_t width)
{
    struct buffer shown = { 0 };
    bool is_quoted = false;
    size_t used = 0;
    for (const char *c = command, *next; *c; c = next, shown.size = 0) {
        for (next = c + 1; (*next & 0xc0) == 0x80;)
            next++;
        const size_t columns = put_character(&shown, c, next);
        const bool may_break = used > 1 && (is_quoted || c[-1] != '\\');
        const size_t needed =
            may_break && !is_quoted && c[-1] == ' ' ? strcspn(c, " ") + 1 : columns + 1;
        if (may_break && used + needed + 3 > width) {
            buffer_printf(out, "%s", is_quoted ? "'\\\n'" : "\\\n");
            used = is_quoted;
        }
        is_quoted ^= *c == '\'' && (is_quoted || c == command || c[-1] != '\\');
        buffer_add(out, shown.bytes, shown.size);
        used += columns;
    }
    buffer_free(&shown);
}

void saver_tell(struct saver *saver, struct buffer *out, unsigned width)
{
    char *line =
        memory_printf("Wrote %s. This command prints the same:", buffer_text(&saver->path));
    report_paragraph(out, "", line, width);
    buffer_printf(out, "\n");
    if (width < NARROWEST_COMMAND)
        report_paragraph(out, "", "(Widen the window to see it.)", width);
    else
        break_command(buffer_text(&saver->command), out, width);
    buffer_printf(out, "\n");
    free(line);
}
