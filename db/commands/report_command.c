#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/text.h"
#include "db/commands/commands.h"
#include "db/report/report.h"

enum {
    OPTION_FORMAT = 256,
    OPTION_RANK,
    OPTION_THREAD,
    OPTION_TIME,
    OPTION_METRIC,
    OPTION_SORT,
    OPTION_MIN_PERCENT,
};

struct request {
    const struct view_type *type;
    void (*exact)(struct buffer *out, struct view *view); /* NULL for text */
    struct selection selection;
    struct buffer selection_words;
    const char *metric, *sort;
    double least_percent;
};

static int print_help(void)
{
    printf("Usage: %s report VIEW [OPTION]... [DB]\n"
           "Print a view of a database or a measured run (default: database).\n\nViews:\n",
           cli_db);
    for (size_t i = 0; i < view_type_count; i++)
        printf("  %-11s %s\n", view_types[i]->name, view_types[i]->summary);
    puts("\nOptions:\n"
         "      --format=FORMAT  text (the rows that matter), or csv or json (all, exactly)\n"
         "      --rank=LIST      only these ranks, as in 0,4-7\n"
         "      --thread=LIST    only these threads of each process\n"
         "      --time=FROM:TO   only these seconds of a traced run\n"
         "      --metric=NAME    sort by this metric (default: the first)\n"
         "      --sort=COST      by its inclusive or exclusive cost\n"
         "      --min-percent=P  in text, leave out rows under P% of the total (default: 1)\n"
         "  -h, --help           show this help");
    return cli_finish(EXIT_SUCCESS);
}

static bool take_option(struct request *request, int option, const char *value, struct error *err)
{
    char *end;
    switch (option) {
    case OPTION_FORMAT:
        request->exact = strcmp(value, "csv") == 0    ? report_csv
                         : strcmp(value, "json") == 0 ? report_json
                                                      : NULL;
        return request->exact || strcmp(value, "text") == 0 ||
               error_set(err, "it is text, csv or json, not '%s'", value);
    case OPTION_RANK:
        return number_set_parse(&request->selection.ranks, value, err);
    case OPTION_THREAD:
        return number_set_parse(&request->selection.threads, value, err);
    case OPTION_TIME:
        return selection_parse_time(&request->selection, value, err);
    case OPTION_METRIC:
        request->metric = value;
        return true;
    case OPTION_SORT:
        request->sort = value;
        return strcmp(value, "inclusive") == 0 || strcmp(value, "exclusive") == 0 ||
               error_set(err, "it is inclusive or exclusive, not '%s'", value);
    default:
        request->least_percent = strtod(value, &end);
        return (*value && !*end && request->least_percent >= 0 && request->least_percent <= 100) ||
               error_set(err, "it is a number from 0 to 100, not '%s'", value);
    }
}

static int unknown_view(const char *name)
{
    struct error err;
    if (name)
        error_format(&err, "there is no view '%s'; ", name);
    else
        error_format(&err, "name a view; ");
    for (size_t i = 0; name && i < view_type_count; i++)
        if (text_distance(name, view_types[i]->name) <= 2)
            return cli_usage_error("%sdid you mean %s?", err.text, view_types[i]->name);
    for (size_t i = 0; i < view_type_count; i++)
        error_append(&err, "%s%s", i ? ", " : "the views are:\n", view_types[i]->name);
    return cli_usage_error("%s", err.text);
}

/* Unless it sets `type`, returns the exit status. */
static int parse_options(struct request *request, int argc, char **argv)
{
    static const struct option known[] = { { "format", required_argument, NULL, OPTION_FORMAT },
                                           { "rank", required_argument, NULL, OPTION_RANK },
                                           { "thread", required_argument, NULL, OPTION_THREAD },
                                           { "time", required_argument, NULL, OPTION_TIME },
                                           { "metric", required_argument, NULL, OPTION_METRIC },
                                           { "sort", required_argument, NULL, OPTION_SORT },
                                           { "min-percent", required_argument, NULL,
                                             OPTION_MIN_PERCENT },
                                           { "help", no_argument, NULL, 'h' },
                                           { 0 } };
    struct error err;
    for (int option, index = 0; (option = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (option < OPTION_FORMAT)
            return option == 'h' ? print_help() : cli_option_error(option, argv);
        if (!take_option(request, option, optarg, &err))
            return cli_usage_error("--%s: %s", known[index].name, err.text);
        if (option >= OPTION_RANK && option <= OPTION_TIME)
            buffer_printf(&request->selection_words, "%s%s %s",
                          request->selection_words.size ? ", " : "", known[index].name, optarg);
    }
    if (optind == argc || !(request->type = view_type_named(argv[optind])))
        return unknown_view(argv[optind]);
    optind++;
    return EXIT_SUCCESS;
}

static bool choose_sort(const struct request *request, const struct overview *overview,
                        struct sort *sort, struct error *err)
{
    *sort = (struct sort){ .cost = request->type->first_sort };
    if (request->sort)
        sort->cost = *request->sort == 'i' ? INCLUSIVE : EXCLUSIVE;
    for (; sort->metric < overview->metric_count; sort->metric++)
        if (!request->metric ||
            strcasecmp(request->metric, overview->metrics[sort->metric].name) == 0)
            return true;
    error_format(err, "there is no metric '%s'; the run has", request->metric);
    for (size_t i = 0; i < overview->metric_count; i++)
        error_append(err, "%s '%s'", i ? "," : "", overview->metrics[i].name);
    return false;
}

static int report(struct request *request, struct profile *profile)
{
    struct error err;
    struct sort sort;
    if (!choose_sort(request, profile_overview(profile), &sort, &err) ||
        !profile_select(profile, &request->selection, &err)) {
        cli_message("%s", (profile_damage(profile) ? profile_damage(profile) : &err)->text);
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
                    &(struct text_layout){ cli_columns(), request->least_percent,
                                           buffer_text(&request->selection_words) });
    view_destroy(view);
    return command_finish(profile, &out);
}

int command_report(int argc, char **argv)
{
    struct request request = { .least_percent = 1 };
    int status = parse_options(&request, argc, argv);
    struct profile *profile =
        request.type ? command_open(argc - optind, argv + optind, &status) : NULL;
    if (profile)
        status = report(&request, profile);
    selection_free(&request.selection);
    buffer_free(&request.selection_words);
    return status;
}
