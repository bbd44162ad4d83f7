#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "db/commands/commands.h"
#include "db/commands/request_options.h"

static int print_help(void)
{
    printf("Usage: %s report [VIEW] [OPTION]... [DB]\n"
           "Print a view of a database (default: database), or of anything '%s build' reads.\n"
           "\nViews (default: summary):\n",
           cli_db, cli_db);
    for (size_t i = 0; i < view_type_count; i++)
        printf("  %-14s %s\n", view_types[i]->name, view_types[i]->summary);
    printf(
        "\nOptions:\n"
        "      --format=FORMAT  text (the rows that matter), csv or json (all, exact)\n" LENS_HELP
            LENS_VIEW_HELP "      --metric=NAME    sort by this metric, and in text show it alone\n"
        "      --sort=KEY       inclusive, exclusive, name, a statistic, a formula,\n"
        "                       or a table's column\n"
        "      --cost=COST      inclusive or exclusive, for statistics, plots, formulas\n"
        "      --reverse        sort the other way\n"
        "      --stats          min, mean, max and imbalance over ranks or threads\n"
        "      --zoom=ROW       start at the row of that name, or at a position: 1.2\n"
        "      --depth=N        in a tree or flame, no rows over N levels below the\n"
        "                       first; in the timeline, the depth of the stacks\n"
        "      --flatten=N      in flat, take away the N outermost levels\n"
        "      --plot=KIND      the top row by rank: ordered, sorted or histogram\n"
        "      --function=NAME  the subject of butterfly, source and assembly\n"
        "      --table=NAME     the subject of table\n"
        "      --pair=FROM:TO   the ranks of mpi-pair, as in 3:5 or 0-7:8-15\n"
        "      --rows=FILTER, --row-range=FROM-TO, --all-threads\n"
        "                       the part of the timeline to add up\n"
        "      --mark=NAME      in the timeline, that function against all else\n"
        "      --min-percent=P  in text, leave out rows under P%% of all (default: 1)\n"
        "  -h, --help           show this help\n");
    return cli_finish(EXIT_SUCCESS);
}

static int unknown_view(const char *name)
{
    struct string_table names = { 0 };
    for (size_t i = 0; i < view_type_count; i++)
        string_table_add(&names, view_types[i]->name);
    return command_unknown("view", name, &names);
}

/* Unless it sets `type`, returns the exit status. */
static int parse_options(struct request *request, struct lens_options *lens, int argc, char **argv)
{
    struct option known[REQUEST_OPTION_COUNT + 2] = { [REQUEST_OPTION_COUNT] = {
                                                          "help", no_argument, NULL, 'h' } };
    request_options_list(known);
    struct error err;
    for (int option, index = 0; (option = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (option < LENS_OPTIONS_START)
            return option == 'h' ? print_help() : cli_option_error(option, argv);
        if (!request_options_take(request, lens, option, optarg, &err))
            return cli_usage_error("--%s: %s", known[index].name, err.text);
    }
    const char *name = argv[optind];
    request->type = name ? view_type_named(name) : NULL;
    if (request->type)
        optind++;
    else if (!name || (optind + 1 == argc &&
                       (file_exists(name) || strpbrk(name, "/:") || strcmp(name, "-") == 0)))
        request->type = view_type_named("summary");
    else if (file_exists(name) && view_type_named(argv[optind + 1]))
        return cli_usage_error("the view comes first: %s report %s %s", cli_db, argv[optind + 1],
                               name);
    else if (file_exists(name) && file_exists(argv[optind + 1]))
        return cli_usage_error("'%s' is no view; to compare runs, use '%s diff'", name, cli_db);
    else
        return unknown_view(name);
    if (request_check(request, &err))
        return EXIT_SUCCESS;
    request->type = NULL;
    return cli_usage_error("%s", err.text);
}

int command_report(int argc, char **argv)
{
    struct request request = { 0 };
    struct lens_options lens = { 0 };
    int status = parse_options(&request, &lens, argc, argv);
    struct profile *profile =
        request.type ? command_open(argc - optind, argv + optind, &status) : NULL;
    if (profile && (profile = lens_options_apply(&lens, profile, &status)))
        status = command_run_request(&request, profile, &lens.lens);
    request_free(&request);
    lens_free(&lens.lens);
    return status;
}
