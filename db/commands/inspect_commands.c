/* db info and db check. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "db/commands/commands.h"
#include "db/report/report.h"

static int print_info_help(void)
{
    printf("Usage: %s info [OPTION]... [DB]\n"
           "Show what ran, what was measured, and the notes on how far to trust it.\n"
           "DB is a database, or anything that '%s build' reads (default: database).\n\n"
           "      --format=FORMAT  text or json\n"
           "      --all-metrics    also the imported metrics that are zero everywhere\n"
           "  -h, --help           show this help\n",
           cli_db, cli_db);
    return cli_finish(EXIT_SUCCESS);
}

int command_info(int argc, char **argv)
{
    static const struct option known[] = { { "format", required_argument, NULL, 'f' },
                                           { "all-metrics", no_argument, NULL, 'a' },
                                           { "help", no_argument, NULL, 'h' },
                                           { 0 } };
    bool as_json = false, all_metrics = false;
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (option == 'a') {
            all_metrics = true;
            continue;
        }
        if (option != 'f')
            return option == 'h' ? print_info_help() : cli_option_error(option, argv);
        as_json = strcmp(optarg, "json") == 0;
        if (!as_json && strcmp(optarg, "text") != 0)
            return cli_usage_error("--format: it is text or json, not '%s'", optarg);
    }
    int status;
    struct profile *profile = command_open(argc - optind, argv + optind, &status);
    if (!profile)
        return status;
    struct buffer out = { 0 };
    if (all_metrics)
        profile_show_all_metrics(profile);
    if (as_json)
        info_json(&out, profile);
    else
        info_text(&out, profile, cli_columns());
    return command_finish(profile, &out);
}

int command_check(int argc, char **argv)
{
    static const struct option known[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
    const int option = getopt_long(argc, argv, ":h", known, NULL);
    if (option == 'h') {
        printf("Usage: %s check [DB]\n"
               "Verify every checksum of a database (default: database), and that its profile,\n"
               "its sums and its trace agree.\n\n"
               "  -h, --help  show this help\n",
               cli_db);
        return cli_finish(EXIT_SUCCESS);
    }
    if (option != -1)
        return cli_option_error(option, argv);
    int status;
    struct profile *profile = command_open(argc - optind, argv + optind, &status);
    if (!profile)
        return status;
    struct buffer out = { 0 };
    profile_check(profile);
    buffer_printf(&out, "the database is intact\n");
    return command_finish(profile, &out);
}
