/* tview: explores a database in the terminal. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/compare/comparison.h"
#include "db/query/lens_file.h"
#include "db/report/lens_options.h"
#include "db/report/report.h"
#include "db/sources/live.h"
#include "viewer/app.h"

enum {
    OPTION_VERSION = LENS_OPTIONS_END,
    OPTION_ROFF_KEYS,
    OPTION_NO_SETTINGS,
    OPTION_PANE,
    GO_ON = -1
};

struct options {
    struct lens_options lens;
    char *settings_file; /* NULL for none */
    bool names_settings;
    size_t pane;
};

static int print_keys_as_roff(void)
{
    struct buffer keys = { 0 };
    keys_as_roff(&keys);
    fputs(buffer_text(&keys), stdout);
    buffer_free(&keys);
    return EXIT_SUCCESS;
}

static int print_help(void)
{
    struct buffer panes = { 0 }, option = { 0 };
    buffer_printf(&panes, "where to start: ");
    app_list_panes(&panes);
    report_paragraph(&option, "      --pane=NAME      ", buffer_text(&panes), 79);
    printf("Usage: %s [OPTION]... [DB]...\n"
           "Explore a database in the terminal (default: database). DB may also be a\n"
           "measured run, an HPCToolkit database, perf.data, perf script output or folded\n"
           "stacks, and HOST:PATH fetches any of these through ssh. Several are compared,\n"
           "and a running job is followed. Without a terminal it prints the top-down view.\n"
           "In the viewer, ? lists the keys and q quits.\n\n"
           "%s" LENS_HELP LENS_VIEW_HELP
           "      --no-settings    ignore the filters, formulas and layout that W has kept\n"
           "  -h, --help           show this help\n"
           "      --version        show the version\n",
           cli_tview, buffer_text(&option));
    buffer_free(&panes);
    buffer_free(&option);
    return EXIT_SUCCESS;
}

/* What the command line says overrides the file, and so comes after it. */
static bool add_saved_settings(struct options *options, struct error *err)
{
    struct lens *given = &options->lens.lens, all = { 0 };
    bool ok = !options->settings_file || !file_exists(options->settings_file) ||
              lens_file_read(&all, options->settings_file, err);
    for (size_t i = 0; ok && i < given->count; i++)
        ok = lens_add(&all, given->settings[i].kind, given->settings[i].value, err);
    lens_free(given);
    *given = all;
    return ok;
}

static int parse(int argc, char **argv, struct options *options)
{
    struct option known[LENS_OPTION_COUNT + 6] = {
        [LENS_OPTION_COUNT] = { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, OPTION_VERSION },
        { "keys-as-roff", no_argument, NULL, OPTION_ROFF_KEYS },
        { "no-settings", no_argument, NULL, OPTION_NO_SETTINGS },
        { "pane", required_argument, NULL, OPTION_PANE },
    };
    lens_options_list(known);
    struct error err;
    app_find_pane("summary", &options->pane, &err);
    for (int option, index; (option = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (option == LENS_OPTION_SETTINGS || option == OPTION_NO_SETTINGS) {
            options->names_settings = option == LENS_OPTION_SETTINGS;
            free(options->settings_file);
            options->settings_file = option == OPTION_NO_SETTINGS ? NULL : memory_string(optarg);
        } else if (option == OPTION_PANE) {
            if (!app_find_pane(optarg, &options->pane, &err))
                return cli_usage_error("--pane: %s", err.text);
        } else if (option < LENS_OPTIONS_START || option >= LENS_OPTIONS_END) {
            return option == 'h'                ? print_help()
                   : option == OPTION_VERSION   ? cli_version()
                   : option == OPTION_ROFF_KEYS ? print_keys_as_roff()
                                                : cli_option_error(option, argv);
        } else if (!lens_options_take(&options->lens, option, optarg, &err)) {
            return cli_usage_error("--%s: %s", known[index].name, err.text);
        }
    }
    if (add_saved_settings(options, &err))
        return GO_ON;
    if (options->names_settings)
        return cli_usage_error("--settings: %s", err.text);
    cli_message("%s\n--no-settings starts without that file", err.text);
    return EXIT_FAILURE;
}

static bool print_report(const struct workspace *workspace, struct error *err)
{
    struct request request = { .type = view_type_named("top-down") };
    struct buffer out = { 0 };
    bool ok = request_run(&request, workspace->profile, &workspace->lens, cli_columns(), &out, err);
    if (profile_damage(workspace->profile))
        ok = error_set(err, "%s", profile_damage(workspace->profile)->text);
    if (ok)
        fputs(buffer_text(&out), stdout);
    buffer_free(&out);
    return ok;
}

static bool show(struct workspace *workspaces, size_t count, const struct options *options,
                 struct error *err)
{
    bool ok = true;
    if (terminal_is_present()) {
        ok = terminal_open(err) &&
             app_run(workspaces, count, options->pane, options->settings_file, err);
        terminal_close();
        return ok;
    }
    if (*workspaces->message)
        cli_message("warning: %s", workspaces->message);
    for (size_t i = 0; ok && i < (workspaces->operands ? 1 : count); i++)
        ok = print_report(&workspaces[i], err);
    return ok;
}

static bool open_run(struct workspace *workspace, const char *path, bool may_follow,
                     const struct options *options, struct lens_fault *fault, struct error *err)
{
    workspace->path = path;
    workspace->all_metrics = options->lens.all_metrics;
    workspace->live = may_follow ? live_start(path) : NULL;
    struct profile *profile = workspace->live ? profile_of_database(live_take(workspace->live, err))
                                              : profile_open(path, err);
    return profile && workspace_open(workspace, profile, &options->lens.lens, fault, err);
}

/* Of the workspaces that follow it. Formulas are of their metrics, which it does not have. */
static bool open_comparison(struct workspace *workspace, char *const *paths, size_t count,
                            const struct options *options, struct buffer *title,
                            struct buffer *operands, struct error *err)
{
    struct profile *originals[MOST_COMPARED];
    struct lens lens = lens_copy(&options->lens.lens), selection = lens_selection(&lens);
    lens_options(&selection, true, operands);
    buffer_printf(operands, " --");
    for (size_t i = 0; i < count; i++) {
        originals[i] = workspace[1 + i].original;
        buffer_printf(title, "%s%c %s", i ? "  " : "", (char)('A' + i), paths[i]);
        buffer_printf(operands, " ");
        text_shell(operands, paths[i]);
    }
    buffer_printf(title, "  ");
    lens_describe(&selection, title);
    *workspace = (struct workspace){ buffer_text(title), buffer_text(operands) + 1,
                                     .all_metrics = options->lens.all_metrics };
    struct profile *profile = comparison_open(originals, paths, count, &lens, err);
    lens_remove_selection(&lens);
    lens_remove_all(&lens, SET_FORMULA);
    lens_remove_all(&lens, SET_BELOW);
    const bool ok =
        profile && workspace_open(workspace, profile, &lens, &(struct lens_fault){ 0 }, err);
    lens_free(&lens);
    lens_free(&selection);
    return ok;
}

static int run(char *const *paths, size_t count, const struct options *options)
{
    if (count > MOST_COMPARED)
        return cli_usage_error("at most %d runs can be compared; to merge more use '%s build'",
                               MOST_COMPARED, cli_db);
    struct workspace *all = memory_new(1 + count, sizeof *all), *workspaces = all + 1;
    struct buffer title = { 0 }, operands = { 0 };
    struct lens_fault fault = { 0 };
    struct error err;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = open_run(&workspaces[i], paths[i], count == 1 && terminal_is_present(), options,
                      &fault, &err);
    if (ok && count > 1 && open_comparison(all, paths, count, options, &title, &operands, &err))
        workspaces = all;
    else if (ok && count > 1)
        workspace_say(workspaces, "Not compared: %.*s", (int)strcspn(err.text, ";\n"), err.text);
    if (options->names_settings && !file_exists(options->settings_file))
        workspace_say(workspaces, "%s does not exist yet; W creates it", options->settings_file);
    ok = ok && show(workspaces, count + (workspaces == all), options, &err);
    lens_fault_show(&fault, &err);
    if (!ok)
        cli_message("%s", err.text);
    for (size_t i = 0; i <= count; i++)
        workspace_close(&all[i]);
    buffer_free(&title);
    buffer_free(&operands);
    free(all);
    return ok ? EXIT_SUCCESS : fault.formula ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    cli_start(cli_tview);
    struct options options = { .settings_file = lens_file_default() };
    int status = parse(argc, argv, &options);
    if (status == GO_ON)
        status = optind < argc ? run(argv + optind, (size_t)(argc - optind), &options)
                               : run((char *[]){ "database" }, 1, &options);
    lens_free(&options.lens.lens);
    free(options.settings_file);
    return cli_finish(status);
}
