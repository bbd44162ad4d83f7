/* measure: runs a program under collectors. */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure/events.h"
#include "measure/program.h"
#include "measure/run.h"
#include "measure/shared/settings.h"
#include "measure/summary.h"
#include "measure/supervise.h"

enum { OPTION_STRICT = 256, OPTION_LIST, OPTION_VERSION };

struct options {
    struct events events;
    const char *output; /* NULL for the default */
    bool trace, quiet;
    char **command;
};

static int print_help(void)
{
    printf("Usage: %s [OPTION]... [--] COMMAND [ARG]...\n"
           "Run a program and record where it spends its time.\n\n"
           "  -e, --event=COLLECTOR[:ARGS][@RATE]\n"
           "                    what to measure; may be repeated (default: usertime@1000)\n"
           "                      usertime@HZ      call stacks on CPU time\n"
           "                      hwc:EVENT        on a PAPI event, 1000 times a second\n"
           "                      hwc:EVENT@500Hz  500 times a second\n"
           "                      hwc:EVENT@N      at every Nth event\n"
           "  -t, --trace       also record when each sample was taken, for the timeline\n"
           "  -o, --output=DIR  put the run inside DIR (default: measurements)\n"
           "  -q, --quiet       print only warnings\n"
           "      --strict      refuse to measure CPU time in place of cycles\n"
           "      --list        show the collectors and events that work here\n"
           "  -h, --help        show this help\n"
           "      --version     show the version\n\n"
           "Examples:\n"
           "  %s -t ./app input.dat\n"
           "  mpirun -n 64 %s -e hwc:PAPI_TOT_CYC ./app\n\n"
           "Then run '%s build' and '%s'.\n",
           cli_measure, cli_measure, cli_measure, cli_db, cli_tview);
    return cli_finish(EXIT_SUCCESS);
}

/* Unless it sets `command`, returns the exit status. */
static int parse_options(struct options *options, int argc, char **argv)
{
    static const struct option known[] = { { "event", required_argument, NULL, 'e' },
                                           { "trace", no_argument, NULL, 't' },
                                           { "output", required_argument, NULL, 'o' },
                                           { "quiet", no_argument, NULL, 'q' },
                                           { "strict", no_argument, NULL, OPTION_STRICT },
                                           { "list", no_argument, NULL, OPTION_LIST },
                                           { "help", no_argument, NULL, 'h' },
                                           { "version", no_argument, NULL, OPTION_VERSION },
                                           { 0 } };
    struct error err;
    for (int option; (option = getopt_long(argc, argv, "+:e:to:qh", known, NULL)) != -1;) {
        switch (option) {
        case 'e':
            if (events_add(&options->events, optarg, &err))
                break;
            cli_message("%s", err.text);
            return EXIT_MEASURE_FAILED;
        case 't':
            options->trace = true;
            break;
        case 'o':
            options->output = optarg;
            break;
        case 'q':
            options->quiet = true;
            break;
        case OPTION_STRICT:
            options->events.strict = true;
            break;
        case OPTION_LIST:
            events_list();
            return cli_finish(EXIT_SUCCESS);
        case 'h':
            return print_help();
        case OPTION_VERSION:
            return cli_version();
        default:
            return cli_option_error(option, argv);
        }
    }
    if (optind == argc)
        return cli_usage_error("name the program to measure, as in: %s ./app", cli_measure);
    if (!options->events.count)
        events_add(&options->events, "usertime", &err);
    options->command = argv + optind;
    return EXIT_SUCCESS;
}

/* Our files must not land on a standard stream that the caller closed; the program gets it closed.
 */
static void occupy_standard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return;
}

static void export_settings(const struct options *options, const struct run *run)
{
    char *events = events_text(&options->events), pid[24];
    snprintf(pid, sizeof pid, "%ld", (long)getpid());
    setenv(SETTING_EVENTS, events, 1);
    setenv(SETTING_TRACE, options->trace ? "1" : "0", 1);
    setenv(SETTING_FOLDER, run->folder, 1);
    setenv(SETTING_LAUNCHER, pid, 1);
    free(events);
}

static void warn_of_changes(struct events *events, const struct run *run)
{
    for (char *rest = buffer_text(&events->changes), *line; (line = strsep(&rest, "\n"));)
        if (*line)
            cli_message("warning: %s", line);
    if (run->is_separated)
        cli_message("warning: the launcher gives no job identity, so each rank gets a run of its "
                    "own\nname all of them to '%s build'",
                    cli_db);
}

/* Returns 0 once the program has ended, or measure's own exit status. */
static int measure(struct options *options, const char *path, int *wait_status, struct error *err)
{
    const struct rank rank = rank_from_environment();
    const bool speaks = rank.number <= 0; /* one rank speaks for a parallel job */
    struct run run;
    if (!program_can_be_measured(path, err) || !events_check(&options->events, err) ||
        !program_preload_runtime(err) ||
        !run_create(&run, options->output ? options->output : "measurements", &rank,
                    options->command, buffer_text(&options->events.changes), err))
        return EXIT_MEASURE_FAILED;
    if (speaks)
        warn_of_changes(&options->events, &run);
    export_settings(options, &run);
    char **arguments = program_arguments(path, options->command);
    const int status = supervise(&run, path, arguments, err);
    free(arguments);
    if (status)
        run_discard(&run);
    else
        summary_print(&run, &options->events, options->output, speaks && !options->quiet);
    *wait_status = (int)run.record.wait_status;
    run_close(&run);
    return status;
}

int main(int argc, char **argv)
{
    cli_start(cli_measure);
    struct options options = { 0 };
    int status = parse_options(&options, argc, argv), wait_status = 0;
    if (!options.command)
        return status;
    occupy_standard_streams();
    struct error err;
    char *path;
    status = program_find(*options.command, &path, &err);
    if (!status)
        status = measure(&options, path, &wait_status, &err);
    free(path);
    buffer_free(&options.events.changes);
    if (!status)
        supervise_exit(wait_status);
    cli_message("%s", err.text);
    return status;
}
