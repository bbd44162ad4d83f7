/* tview: explores a database in the terminal. */
#include <stdio.h>
#include <stdlib.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "db/query/lens_file.h"
#include "db/report/lens_options.h"
#include "viewer/app.h"

enum { OPTION_VERSION = LENS_OPTIONS_END, OPTION_ROFF_KEYS, OPTION_NO_SETTINGS, GO_ON = -1 };

struct options {
    struct lens_options lens;
    char *settings_file; /* NULL for none */
    bool names_settings;
};

static int print_keys(bool as_roff)
{
    struct buffer keys = { 0 };
    if (as_roff)
        keys_as_roff(&keys);
    else
        keys_as_text(&keys, KEYS_EVERYWHERE);
    fputs(buffer_text(&keys), stdout);
    buffer_free(&keys);
    return EXIT_SUCCESS;
}

static int print_help(void)
{
    printf("Usage: %s [OPTION]... [DB]...\n"
           "Explore a database in the terminal (default: database). DB may also be a measured\n"
           "run, an HPCToolkit database, perf.data, perf script output or folded stacks, and\n"
           "HOST:PATH fetches any of these through ssh. Without a terminal it prints the\n"
           "top-down view.\n\n" LENS_HELP LENS_VIEW_HELP
           "      --no-settings    ignore the filters, formulas and layout that W has kept\n"
           "  -h, --help           show this help\n"
           "      --version        show the version\n\n",
           cli_tview);
    return print_keys(false);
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
    struct option known[LENS_OPTION_COUNT + 5] = {
        [LENS_OPTION_COUNT] = { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, OPTION_VERSION },
        { "keys-as-roff", no_argument, NULL, OPTION_ROFF_KEYS },
        { "no-settings", no_argument, NULL, OPTION_NO_SETTINGS },
    };
    lens_options_list(known);
    struct error err;
    for (int option, index; (option = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (option == LENS_OPTION_SETTINGS || option == OPTION_NO_SETTINGS) {
            options->names_settings = option == LENS_OPTION_SETTINGS;
            free(options->settings_file);
            options->settings_file = option == OPTION_NO_SETTINGS ? NULL : memory_string(optarg);
        } else if (option < LENS_OPTIONS_START || option >= LENS_OPTIONS_END) {
            return option == 'h'                ? print_help()
                   : option == OPTION_VERSION   ? cli_version()
                   : option == OPTION_ROFF_KEYS ? print_keys(true)
                                                : cli_option_error(option, argv);
        } else if (!lens_options_take(&options->lens, option, optarg, &err)) {
            return cli_usage_error("--%s: %s", known[index].name, err.text);
        }
    }
    if (add_saved_settings(options, &err))
        return GO_ON;
    cli_message("%s", err.text);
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
        ok = terminal_open(err) && app_run(workspaces, count, options->settings_file, err);
        terminal_close();
        return ok;
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = print_report(&workspaces[i], err);
    return ok;
}

static int run(char *const *paths, size_t count, const struct options *options)
{
    struct workspace *workspaces = memory_new(count, sizeof *workspaces);
    struct lens_fault fault = { 0 };
    struct error err;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        workspaces[i].path = paths[i];
        workspaces[i].all_metrics = options->lens.all_metrics;
        struct profile *profile = profile_open(paths[i], &err);
        ok = profile && workspace_open(&workspaces[i], profile, &options->lens.lens, &fault, &err);
    }
    if (options->names_settings && !file_exists(options->settings_file))
        workspace_say(workspaces, "%s does not exist yet; W creates it", options->settings_file);
    ok = ok && show(workspaces, count, options, &err);
    lens_fault_show(&fault, &err);
    if (!ok)
        cli_message("%s", err.text);
    for (size_t i = 0; i < count; i++)
        workspace_close(&workspaces[i]);
    free(workspaces);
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
