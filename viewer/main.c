/* tview: explores a database in the terminal. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cli.h"
#include "common/memory.h"
#include "db/report/report.h"
#include "viewer/app.h"
#include "viewer/terminal.h"

enum { OPTION_VERSION = 256, OPTION_ROFF_KEYS };

static int print_keys(bool as_roff)
{
    struct buffer keys = { 0 };
    if (as_roff)
        keys_as_roff(&keys);
    else
        keys_as_text(&keys, KEYS_EVERYWHERE);
    fputs(buffer_text(&keys), stdout);
    buffer_free(&keys);
    return cli_finish(EXIT_SUCCESS);
}

static int print_help(void)
{
    printf("Usage: %s [DB]...\n"
           "Explore a database in the terminal (default: database). DB may also be a measured\n"
           "run, an HPCToolkit database, perf.data, perf script output or folded stacks.\n"
           "Without a terminal it prints the top-down view.\n\n"
           "  -h, --help     show this help\n"
           "      --version  show the version\n\n",
           cli_tview);
    return print_keys(false);
}

static bool print_report(const struct workspace *workspace, struct error *err)
{
    struct view *view = view_create(view_type_named("top-down"), workspace->profile);
    struct buffer out = { 0 };
    report_text(&out, view, &(struct text_layout){ cli_columns(), 1, "" });
    const struct error *damage = profile_damage(workspace->profile);
    if (!damage)
        fputs(buffer_text(&out), stdout);
    buffer_free(&out);
    view_destroy(view);
    return !damage || error_set(err, "%s", damage->text);
}

static bool show(struct workspace *workspaces, size_t count, struct error *err)
{
    bool ok = true;
    if (terminal_is_present()) {
        ok = terminal_open(err) && app_run(workspaces, count, err);
        terminal_close();
        return ok;
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = print_report(&workspaces[i], err);
    return ok;
}

int main(int argc, char **argv)
{
    static const struct option known[] = { { "help", no_argument, NULL, 'h' },
                                           { "version", no_argument, NULL, OPTION_VERSION },
                                           { "keys-as-roff", no_argument, NULL, OPTION_ROFF_KEYS },
                                           { 0 } };
    cli_start(cli_tview);
    const int option = getopt_long(argc, argv, ":h", known, NULL);
    if (option != -1)
        return option == 'h'                ? print_help()
               : option == OPTION_VERSION   ? cli_version()
               : option == OPTION_ROFF_KEYS ? print_keys(true)
                                            : cli_option_error(option, argv);
    const size_t count = optind < argc ? (size_t)(argc - optind) : 1;
    struct workspace *workspaces = memory_new(count, sizeof *workspaces);
    struct error err;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        workspaces[i].path = optind < argc ? argv[optind + (int)i] : "database";
        ok = (workspaces[i].profile = profile_open(workspaces[i].path, &err)) != NULL;
    }
    ok = ok && show(workspaces, count, &err);
    if (!ok)
        cli_message("%s", err.text);
    for (size_t i = 0; i < count; i++)
        profile_close(workspaces[i].profile);
    free(workspaces);
    return cli_finish(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}
