#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/progress.h"
#include "db/commands/commands.h"
#include "db/export/export.h"
#include "db/report/lens_options.h"
#include "db/report/request.h"

enum { OPTION_LOOPS = LENS_OPTIONS_END, OPTION_METRIC, OPTION_MIN_PERCENT };

struct order {
    const struct exporter *exporter;
    const char *output;
    struct lens_options lens;
    struct request request; /* for the metric and the least percentage */
    bool with_loops;
};

static int print_help(void)
{
    printf("Usage: %s export FORMAT [OPTION]... [DB]\n"
           "Write a database (default: database) for another tool. DB may also be anything\n"
           "that '%s build' reads.\n"
           "\nFormats:\n",
           cli_db, cli_db);
    for (size_t i = 0; i < exporter_count; i++)
        printf("  %-11s %s\n", exporters[i]->name, exporters[i]->summary);
    puts("\nOptions:\n"
         "  -o, --output=FILE    where to write (default: standard output; for hpctoolkit,\n"
         "                       the new folder hpctoolkit-database)\n" LENS_HELP
         "      --metric=NAME    for folded, flamegraph and dot (default: the first)\n"
         "      --min-percent=P  leave out what is under P% (flamegraph: 0.02, dot: 1)\n"
         "      --loops          show loops as frames, in folded, flamegraph and perfetto\n"
         "  -h, --help           show this help");
    return cli_finish(EXIT_SUCCESS);
}

static int choose_exporter(struct order *order, const char *name)
{
    for (size_t i = 0; name && i < exporter_count; i++)
        if (strcmp(exporters[i]->name, name) == 0)
            order->exporter = exporters[i];
    if (order->exporter)
        return EXIT_SUCCESS;
    struct string_table names = { 0 };
    for (size_t i = 0; i < exporter_count; i++)
        string_table_add(&names, exporters[i]->name);
    return command_unknown("format", name, &names);
}

/* An option that would be ignored, or NULL. */
static const char *useless_option(const struct order *order)
{
    const struct exporter *exporter = order->exporter;
    if (order->request.values[ASK_METRIC] && !exporter->has_one_metric)
        return "--metric";
    if (order->request.values[ASK_MIN_PERCENT] && exporter->least_percent == 0)
        return "--min-percent";
    if (order->with_loops && !exporter->can_show_loops)
        return "--loops";
    return exporter->folder && order->output && strcmp(order->output, "-") == 0 ? "-o -" : NULL;
}

static bool take_option(struct order *order, int option, const char *value, struct error *err)
{
    if (option == 'o')
        return *(order->output = value) || error_set(err, "it needs a name");
    if (option == OPTION_LOOPS)
        return order->with_loops = true;
    if (option >= LENS_OPTIONS_START + SET_FORMULA && option <= LENS_OPTIONS_START + SET_REMAP)
        return error_set(err, "it applies to no export");
    if (option < LENS_OPTIONS_END)
        return lens_options_take(&order->lens, option, value, err);
    return request_take(&order->request, option == OPTION_METRIC ? ASK_METRIC : ASK_MIN_PERCENT,
                        value, err);
}

/* Unless it sets `exporter`, returns the exit status. */
static int parse_options(struct order *order, int argc, char **argv)
{
    struct option known[] = { [LENS_OPTION_COUNT] = { "output", required_argument, NULL, 'o' },
                              { "metric", required_argument, NULL, OPTION_METRIC },
                              { "min-percent", required_argument, NULL, OPTION_MIN_PERCENT },
                              { "loops", no_argument, NULL, OPTION_LOOPS },
                              { "help", no_argument, NULL, 'h' },
                              { 0 } };
    lens_options_list(known);
    struct error err;
    for (int option, index = 0; (option = getopt_long(argc, argv, ":o:h", known, &index)) != -1;) {
        if (option < LENS_OPTIONS_START && option != 'o')
            return option == 'h' ? print_help() : cli_option_error(option, argv);
        if (!take_option(order, option, optarg, &err))
            return cli_usage_error("--%s: %s", option == 'o' ? "output" : known[index].name,
                                   err.text);
    }
    const int status = choose_exporter(order, argv[optind++]);
    const char *useless = order->exporter ? useless_option(order) : NULL;
    if (!useless)
        return status;
    const char *name = order->exporter->name;
    order->exporter = NULL;
    return cli_usage_error("%s does not apply to %s", useless, name);
}

static bool check_output(const char *output, const char *input, struct error *err)
{
    return !output || !path_is_inside(output, input) || file_is_folder(output) ||
           error_set(
               err,
               "%s: is the input or a part of it, so it is left alone; choose another name with -o",
               output);
}

static int write_export(const struct order *order, struct profile *profile, const char *input)
{
    const char *least = order->request.values[ASK_MIN_PERCENT];
    const char *output = order->output ? order->output : order->exporter->folder;
    struct buffer words = { 0 };
    lens_describe(&order->lens.lens, &words);
    struct export export = { .profile = profile,
                             .selection = buffer_text(&words),
                             .with_loops = order->with_loops,
                             .least_percent =
                                 least ? strtod(least, NULL) : order->exporter->least_percent };
    struct error err;
    const bool ok =
        request_find_metric(profile, order->request.values[ASK_METRIC], &export.metric, &err) &&
        check_output(output, input, &err) && export_write(&export, order->exporter, output, &err);
    progress_clear();
    if (!ok)
        cli_message("%s", err.text);
    if (ok && *export.remark.text)
        cli_message("%s", export.remark.text);
    if (ok && !order->output && output)
        cli_message("wrote %s", output);
    buffer_free(&words);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_export(int argc, char **argv)
{
    struct order order = { 0 };
    int status = parse_options(&order, argc, argv);
    struct profile *profile =
        order.exporter ? command_open(argc - optind, argv + optind, &status) : NULL;
    if (profile && (profile = lens_options_apply(&order.lens, profile, &status)))
        status = write_export(&order, profile, optind < argc ? argv[optind] : "database");
    profile_close(profile);
    request_free(&order.request);
    lens_free(&order.lens.lens);
    return status;
}
