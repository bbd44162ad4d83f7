#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "db/commands/commands.h"
#include "db/commands/narrowing.h"
#include "db/report/report.h"

enum { OPTION_FORMAT = NARROWING_OPTIONS_END, OPTION_SORT };

struct request {
    const struct view_type *type;
    void (*exact)(struct buffer *out, struct view *view); /* NULL for text */
    struct narrowing narrowing;
    const char *sort;
};

static int print_help(void)
{
    printf("Usage: %s report VIEW [OPTION]... [DB]\n"
           "Print a view of a database (default: database), or of anything '%s build' reads.\n"
           "\nViews:\n",
           cli_db, cli_db);
    for (size_t i = 0; i < view_type_count; i++)
        printf("  %-11s %s\n", view_types[i]->name, view_types[i]->summary);
    puts("\nOptions:\n"
         "      --format=FORMAT  text (the rows that matter), or csv or json (all, "
         "exactly)\n" NARROWING_HELP
         "      --metric=NAME    sort by this metric (default: the first)\n"
         "      --sort=COST      by its inclusive or exclusive cost\n"
         "      --min-percent=P  in text, leave out rows under P% of the total (default: 1)\n"
         "  -h, --help           show this help");
    return cli_finish(EXIT_SUCCESS);
}

static bool take_option(struct request *request, int option, const char *value, struct error *err)
{
    if (option == OPTION_FORMAT) {
        request->exact = strcmp(value, "csv") == 0    ? report_csv
                         : strcmp(value, "json") == 0 ? report_json
                                                      : NULL;
        return request->exact || strcmp(value, "text") == 0 ||
               error_set(err, "it is text, csv or json, not '%s'", value);
    }
    if (option != OPTION_SORT)
        return narrowing_take(&request->narrowing, option, value, err);
    request->sort = value;
    return strcmp(value, "inclusive") == 0 || strcmp(value, "exclusive") == 0 ||
           error_set(err, "it is inclusive or exclusive, not '%s'", value);
}

static int unknown_view(const char *name)
{
    struct string_table names = { 0 };
    for (size_t i = 0; i < view_type_count; i++)
        string_table_add(&names, view_types[i]->name);
    return command_unknown("view", name, &names);
}

/* Unless it sets `type`, returns the exit status. */
static int parse_options(struct request *request, int argc, char **argv)
{
    static const struct option known[] = { NARROWING_OPTIONS,
                                           { "format", required_argument, NULL, OPTION_FORMAT },
                                           { "sort", required_argument, NULL, OPTION_SORT },
                                           { "help", no_argument, NULL, 'h' },
                                           { 0 } };
    struct error err;
    for (int option, index = 0; (option = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (option < NARROWING_OPTIONS_START)
            return option == 'h' ? print_help() : cli_option_error(option, argv);
        if (!take_option(request, option, optarg, &err))
            return cli_usage_error("--%s: %s", known[index].name, err.text);
    }
    if (optind == argc || !(request->type = view_type_named(argv[optind])))
        return unknown_view(argv[optind]);
    optind++;
    return EXIT_SUCCESS;
}

static int report(struct request *request, struct profile *profile)
{
    struct narrowing *narrowing = &request->narrowing;
    struct sort sort = { .cost = request->type->first_sort };
    if (request->sort)
        sort.cost = *request->sort == 'i' ? INCLUSIVE : EXCLUSIVE;
    if (!narrowing_apply(narrowing, profile, &sort.metric)) {
        profile_close(profile);
        return EXIT_FAILURE;
    }
    struct view *view = view_create(request->type, profile);
    struct buffer out = { 0 };
    view_sort(view, sort);
    if (request->exact)
        request->exact(&out, view);
    else
        report_text(&out, view,
                    &(struct text_layout){ cli_columns(), narrowing->least_percent,
                                           buffer_text(&narrowing->words) });
    view_destroy(view);
    return command_finish(profile, &out);
}

int command_report(int argc, char **argv)
{
    struct request request = { .narrowing.least_percent = 1 };
    int status = parse_options(&request, argc, argv);
    struct profile *profile =
        request.type ? command_open(argc - optind, argv + optind, &status) : NULL;
    if (profile)
        status = report(&request, profile);
    narrowing_free(&request.narrowing);
    return status;
}
