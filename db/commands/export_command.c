#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/file.h"
#include "db/commands/commands.h"
#include "db/commands/narrowing.h"
#include "db/export/export.h"

enum { OPTION_LOOPS = NARROWING_OPTIONS_END };

struct request {
    const struct exporter *exporter;
    const char *output;
    struct narrowing narrowing;
    bool with_loops;
};

static int print_help(void)
{
    printf("Usage: %s export FORMAT [OPTION]... [DB]\n"
           "Write a database (default: database), or anything '%s build' reads, for another tool.\n"
           "\nFormats:\n",
           cli_db, cli_db);
    for (size_t i = 0; i < exporter_count; i++)
        printf("  %-11s %s\n", exporters[i]->name, exporters[i]->summary);
    puts("\nOptions:\n"
         "  -o, --output=FILE    where to write (default: standard output; for hpctoolkit,\n"
         "                       the new folder hpctoolkit-database)\n" NARROWING_HELP
         "      --metric=NAME    the metric of folded, flamegraph and dot (default: the first)\n"
         "      --min-percent=P  leave out what is under P% (flamegraph: 0.02, dot: 1)\n"
         "      --loops          show loops as frames, in folded, flamegraph and perfetto\n"
         "  -h, --help           show this help");
    return cli_finish(EXIT_SUCCESS);
}

static int choose_exporter(struct request *request, const char *name)
{
    for (size_t i = 0; name && i < exporter_count; i++)
        if (strcmp(exporters[i]->name, name) == 0)
            request->exporter = exporters[i];
    if (request->exporter)
        return EXIT_SUCCESS;
    struct string_table names = { 0 };
    for (size_t i = 0; i < exporter_count; i++)
        string_table_add(&names, exporters[i]->name);
    return command_unknown("format", name, &names);
}

/* An option that would be ignored, or NULL. */
static const char *useless_option(const struct request *request)
{
    const struct exporter *exporter = request->exporter;
    if (request->narrowing.metric && !exporter->has_one_metric)
        return "--metric";
    if (request->narrowing.least_percent >= 0 && exporter->least_percent == 0)
        return "--min-percent";
    if (request->with_loops && !exporter->can_show_loops)
        return "--loops";
    return exporter->folder && request->output && strcmp(request->output, "-") == 0 ? "-o -" : NULL;
}

/* Unless it sets `exporter`, returns the exit status. */
static int parse_options(struct request *request, int argc, char **argv)
{
    static const struct option known[] = { NARROWING_OPTIONS,
                                           { "output", required_argument, NULL, 'o' },
                                           { "loops", no_argument, NULL, OPTION_LOOPS },
                                           { "help", no_argument, NULL, 'h' },
                                           { 0 } };
    struct error err;
    for (int option, index = 0; (option = getopt_long(argc, argv, ":o:h", known, &index)) != -1;) {
        if (option == 'o' && !*(request->output = optarg))
            return cli_usage_error("-o needs a name");
        if (option == 'o' || option == OPTION_LOOPS)
            request->with_loops |= option == OPTION_LOOPS;
        else if (option < NARROWING_OPTIONS_START)
            return option == 'h' ? print_help() : cli_option_error(option, argv);
        else if (!narrowing_take(&request->narrowing, option, optarg, &err))
            return cli_usage_error("--%s: %s", known[index].name, err.text);
    }
    const int status = choose_exporter(request, argv[optind++]);
    const char *useless = request->exporter ? useless_option(request) : NULL;
    if (!useless)
        return status;
    const char *name = request->exporter->name;
    request->exporter = NULL;
    return cli_usage_error("%s does not apply to %s", useless, name);
}

static int write_export(struct request *request, struct profile *profile, const char *input)
{
    const struct exporter *exporter = request->exporter;
    struct narrowing *narrowing = &request->narrowing;
    struct export export = { .profile = profile,
                             .selection = buffer_text(&narrowing->words),
                             .with_loops = request->with_loops,
                             .least_percent = narrowing->least_percent < 0
                                                  ? exporter->least_percent
                                                  : narrowing->least_percent };
    const char *output = request->output ? request->output : exporter->folder;
    struct error err;
    if (!narrowing_apply(narrowing, profile, &export.metric))
        return EXIT_FAILURE;
    const bool ok = output && path_is_inside(output, input) && !file_is_folder(output)
                        ? error_set(&err,
                                    "%s: is the input or a part of it, so it is left alone; "
                                    "choose another name with -o",
                                    output)
                        : export_write(&export, exporter, output, &err);
    if (!ok)
        cli_message("%s", err.text);
    if (ok && *export.remark.text)
        cli_message("%s", export.remark.text);
    if (ok && !request->output && output)
        cli_message("wrote %s", output);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_export(int argc, char **argv)
{
    struct request request = { .narrowing.least_percent = -1 };
    int status = parse_options(&request, argc, argv);
    struct profile *profile =
        request.exporter ? command_open(argc - optind, argv + optind, &status) : NULL;
    if (profile)
        status = write_export(&request, profile, optind < argc ? argv[optind] : "database");
    profile_close(profile);
    narrowing_free(&request.narrowing);
    return status;
}
