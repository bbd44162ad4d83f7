#include <stdio.h>
#include <stdlib.h>

#include "common/cli.h"
#include "db/commands/commands.h"
#include "db/commands/request_options.h"
#include "db/query/compare/comparison.h"
#include "db/query/format.h"

enum { EXIT_REGRESSION = 3, OPTION_VIEW = REQUEST_OPTIONS_END, OPTION_FAIL_ABOVE, GO_ON = -1 };

struct options {
    struct request request;
    struct lens_options lens;
    double most_percent; /* negative for no limit */
};

static int print_help(void)
{
    printf("Usage: %s diff [OPTION]... BEFORE AFTER...\n"
           "Compare up to %d runs with the first, largest change first. Each is a database,\n"
           "or anything that '%s build' reads. Code is matched by name and structure.\n\n"
           "      --format=FORMAT  text (the rows that matter), csv or json (all, exact)\n"
           "      --fail-above=PERCENT\n"
           "                       exit with 3 if a total grew by more, and beyond noise\n"
           "      --view=VIEW      functions (default), loops, lines, modules, top-down,\n"
           "                       bottom-up, flat or butterfly\n"
           "      --metric=NAME    compare this metric (default: the first); 'NAME B' sorts\n"
           "                       by run B\n"
           "      --sort=KEY       change (default), ratio, strong, weak, inclusive,\n"
           "                       exclusive, name, or for loops body\n"
           "      --cost=COST      inclusive or exclusive; without it, loops are compared\n"
           "                       by their own lines and what is inlined there\n"
           "  -h, --help           show this help\n\n"
           "--rank, --thread and --time narrow each run. These and the other options for\n"
           "views of code are those of '%s report'.\n",
           cli_db, MOST_COMPARED, cli_db, cli_db);
    return cli_finish(EXIT_SUCCESS);
}

static bool parse_percent(const char *text, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    return end > text && !end[*end == '%'] && *percent >= 0 && *percent < 1e12;
}

static int parse(struct options *options, int argc, char **argv)
{
    struct option known[REQUEST_OPTION_COUNT + 4] = {
        [REQUEST_OPTION_COUNT] = { "help", no_argument, NULL, 'h' },
        { "view", required_argument, NULL, OPTION_VIEW },
        { "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
    };
    struct request *request = &options->request;
    struct error err;
    request_options_list(known);
    for (int option, index = 0; (option = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (option < LENS_OPTIONS_START)
            return option == 'h' ? print_help() : cli_option_error(option, argv);
        if (option == OPTION_VIEW &&
            !((request->type = view_type_named(optarg)) && view_type_compares(request->type)))
            return cli_usage_error("--view: '%s' is none of functions, loops, lines, modules, "
                                   "top-down, bottom-up, flat and butterfly",
                                   optarg);
        if (option == OPTION_FAIL_ABOVE && !parse_percent(optarg, &options->most_percent))
            return cli_usage_error("--fail-above: '%s' is no percentage, such as 5 or 2.5", optarg);
        if (option < REQUEST_OPTIONS_END &&
            !request_options_take(request, &options->lens, option, optarg, &err))
            return cli_usage_error("--%s: %s", known[index].name, err.text);
    }
    if (argc - optind < 2 || argc - optind > MOST_COMPARED)
        return cli_usage_error("name 2 to %d runs, as in: %s diff before after", MOST_COMPARED,
                               cli_db);
    if (request->values[ASK_STATS] || request->values[ASK_PLOT])
        return cli_usage_error("--stats and --plot are of one run; use '%s report'", cli_db);
    return request_check(request, &err) ? GO_ON : cli_usage_error("%s", err.text);
}

static struct profile *open_all(struct lens_options *lens, char *const *paths, size_t count)
{
    struct profile *originals[MOST_COMPARED] = { 0 }, *profile = NULL;
    struct error err;
    size_t opened = 0;
    while (opened < count && (originals[opened] = profile_open(paths[opened], &err)))
        if (opened++, lens->all_metrics)
            profile_show_all_metrics(originals[opened - 1]);
    if (opened == count)
        profile = comparison_open(originals, paths, count, &lens->lens, &err);
    if (!profile)
        cli_message("%s", err.text);
    while (opened)
        profile_close(originals[--opened]);
    lens_remove_selection(&lens->lens);
    return profile;
}

static bool has_regressed(const struct options *options, struct profile *profile)
{
    const struct comparison *comparison = comparison_of(profile);
    struct view *view = view_create(view_type_named("top-down"), profile);
    uint32_t chosen = 0;
    bool has = false;
    request_find_metric(profile, options->request.values[ASK_METRIC], &chosen,
                        &(struct error){ 0 });
    for (uint32_t run = 1; run < comparison->run_count; run++) {
        const struct change change =
            change_of(view, view->root, comparison_baseline(comparison, chosen) + run, INCLUSIVE);
        char percent[FORMAT_SIZE];
        if (change.after < change.before || change.verdict <= VERDICT_NOISE ||
            100 * (double)change.size <= options->most_percent * (double)change.before)
            continue;
        cli_message("%s grew by %s in %s, which is more than %g%%",
                    comparison->kinds[chosen / comparison->run_count],
                    change.before ? format_percent(percent, change.size, change.before)
                                  : "all of it",
                    comparison->runs[run].path, options->most_percent);
        has = true;
    }
    view_destroy(view);
    return has;
}

static bool can_judge(const struct comparison *comparison)
{
    for (uint32_t run = 0; run < comparison->run_count; run++) {
        if (comparison->runs[run].is_incomplete) {
            cli_message(
                "--fail-above: %s was killed or is still running, so its total proves nothing",
                comparison->runs[run].path);
            return false;
        }
    }
    return true;
}

int command_diff(int argc, char **argv)
{
    struct options options = { .request.type = view_type_named("functions"), .most_percent = -1 };
    int status = parse(&options, argc, argv);
    struct profile *profile = NULL;
    if (status == GO_ON) {
        status = EXIT_FAILURE;
        profile = open_all(&options.lens, argv + optind, (size_t)(argc - optind));
    }
    if (profile && (profile = lens_options_apply(&options.lens, profile, &status))) {
        status = command_run_request(&options.request, profile_hold(profile), &options.lens.lens);
        if (!status && options.most_percent >= 0)
            status = !can_judge(comparison_of(profile)) ? EXIT_FAILURE
                     : has_regressed(&options, profile) ? EXIT_REGRESSION
                                                        : EXIT_SUCCESS;
        profile_close(profile);
    }
    request_free(&options.request);
    lens_free(&options.lens.lens);
    return status;
}
