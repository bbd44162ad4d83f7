/* measure: runs a program under collectors. */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/memory.h"
#include "measure/finale.h"
#include "measure/launch.h"
#include "measure/program.h"
#include "measure/shared/settings.h"
#include "measure/supervise.h"

enum {
    OPTION_STRICT = 256,
    OPTION_PAUSED,
    OPTION_PAUSE_SIGNAL,
    OPTION_REPORT,
    OPTION_VIEW,
    OPTION_LIST,
    OPTION_VERSION
};

static int print_help(void)
{
    printf("Usage: %s [OPTION]... [--] COMMAND [ARG]...\n"
           "Run a program and record where it spends its time.\n\n"
           "  -e, --event=COLLECTOR[:ARGS][@RATE]\n"
           "                    what to measure; may be repeated (default: usertime@1000)\n"
           "                      usertime@HZ      call stacks on CPU time\n"
           "                      walltime@HZ      on elapsed time, blocked and asleep too\n"
           "                      pcsamp@HZ        CPU time without callers, at the least cost\n"
           "                      hwcsamp:EVENT,.. up to six PAPI events read on a timer\n"
           "                      hwc:EVENT        on a PAPI event, 1000 times a second\n"
           "                      hwc:EVENT@500Hz  500 times a second\n"
           "                      hwc:EVENT@N      at every Nth event\n"
           "                      mpip[:depth=N]   MPI's time, calls and bytes by call path\n"
           "                      mpi              also each call, for the timeline\n"
           "                      mpit             also each message, to see who waits for whom\n"
           "                      omptp            OpenMP's regions, work and waits by thread\n"
           "                      cuda             CUDA's kernels and copies\n"
           "                      mem[:sampled]    allocations, leaks and the high-water mark\n"
           "                      iop              I/O by call path and by file\n"
           "                      io               also each call, for the timeline\n"
           "                      iot              also each call's file, offset and result\n"
           "                      pthreads         waits for locks, and who held them\n"
           "                      sysmon[@HZ]      memory, load and other processes of each host\n"
           "                      ./NAME.so        a collector of your own\n"
           "  -t, --trace       also record when each sample was taken, for the timeline\n"
           "  -o, --output=DIR  put the run inside DIR (default: measurements)\n"
           "  -q, --quiet       print only warnings\n"
           "      --report      at the end, print the run's summary\n"
           "      --view        at the end, open the run in the viewer\n"
           "      --strict      refuse to measure CPU time in place of cycles\n"
           "      --paused      start with measuring paused\n"
           "      --pause-signal=SIGNAL\n"
           "                    pause or resume whenever this signal arrives, such as USR1\n"
           "      --list        show the collectors and events that work here\n"
           "  -h, --help        show this help\n"
           "      --version     show the version\n\n"
           "Variables stand in for options: MEASURE_EVENTS, MEASURE_TRACE, MEASURE_OUTPUT,\n"
           "MEASURE_QUIET, MEASURE_STRICT, MEASURE_PAUSED and MEASURE_PAUSE_SIGNAL.\n\n"
           "Examples:\n"
           "  %s -t ./app input.dat\n"
           "  mpirun -n 64 %s -e hwc:PAPI_TOT_CYC ./app\n\n"
           "Then run '%s build' and '%s'.\n",
           cli_measure, cli_measure, cli_measure, cli_db, cli_tview);
    return cli_finish(EXIT_SUCCESS);
}

/* Unless it sets `command`, returns the exit status. */
static int parse_options(struct launch *launch, struct finale *finale, int argc, char **argv)
{
    static const struct option known[] = { { "event", required_argument, NULL, 'e' },
                                           { "trace", no_argument, NULL, 't' },
                                           { "output", required_argument, NULL, 'o' },
                                           { "quiet", no_argument, NULL, 'q' },
                                           { "strict", no_argument, NULL, OPTION_STRICT },
                                           { "paused", no_argument, NULL, OPTION_PAUSED },
                                           { "pause-signal", required_argument, NULL,
                                             OPTION_PAUSE_SIGNAL },
                                           { "report", no_argument, NULL, OPTION_REPORT },
                                           { "view", no_argument, NULL, OPTION_VIEW },
                                           { "list", no_argument, NULL, OPTION_LIST },
                                           { "help", no_argument, NULL, 'h' },
                                           { "version", no_argument, NULL, OPTION_VERSION },
                                           { 0 } };
    struct error err;
    for (int option; (option = getopt_long(argc, argv, "+:e:to:qh", known, NULL)) != -1;) {
        switch (option) {
        case 'e':
            if (events_add(&launch->events, optarg, &err))
                break;
            cli_message("%s", err.text);
            return EXIT_MEASURE_FAILED;
        case 't':
            launch->trace = true;
            break;
        case 'o':
            if (!*optarg)
                return cli_usage_error("-o needs the name of a folder");
            launch->output = optarg;
            break;
        case 'q':
            launch->quiet = true;
            break;
        case OPTION_STRICT:
            launch->events.strict = true;
            break;
        case OPTION_PAUSED:
            launch->paused = true;
            break;
        case OPTION_PAUSE_SIGNAL:
            if (!launch_set_pause_signal(launch, optarg, &err))
                return cli_usage_error("%s", err.text);
            break;
        case OPTION_REPORT:
        case OPTION_VIEW:
            finale->kind = option == OPTION_VIEW ? FINALE_VIEW : FINALE_REPORT;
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
    launch->command = argv + optind;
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

static const char *runtime_for(const struct events *events)
{
    if (events_find(events, "omptp"))
        return events_find_mpi(events) ? RUNTIME_LIBRARY_WITH_BOTH : RUNTIME_LIBRARY_WITH_OPENMP;
    if (events_find_mpi(events))
        return RUNTIME_LIBRARY_WITH_MPI;
    return events_find(events, "walltime") || events_find(events, "cuda") ||
                   events_find(events, "hwc") || timers_can_interrupt()
               ? RUNTIME_LIBRARY_WITH_WAITS
               : RUNTIME_LIBRARY;
}

/* The caller frees the list. */
static char **copy_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = memory_new(count + 1, sizeof *copy);
    while (count--)
        copy[count] = environ[count];
    return copy;
}

static bool preload(const struct events *events, struct error *err)
{
    bool ok = program_preload_runtime(runtime_for(events), events_find(events, "cuda"), err);
    for (unsigned i = events->library_count; ok && i-- > 0;)
        ok = program_preload_collector(events->libraries[i], err);
    return ok;
}

/* Where there is no room for a run, this becomes the program, with nothing of ours preloaded. */
static bool begin(struct launch *launch, const char *path, struct error *err)
{
    char **inherited = copy_environment();
    const bool ok = preload(&launch->events, err) && launch_begin(launch, err);
    if (!ok && launch_goes_on_unmeasured(launch, err))
        execvpe(path, launch->command, inherited);
    free(inherited);
    return ok;
}

/* Returns 0 once the program has ended, or measure's own exit status. */
static int measure(struct launch *launch, struct finale *finale, const char *path,
                   struct error *err)
{
    if (!launch_read_environment(launch, err) || !program_can_be_measured(path, err) ||
        !begin(launch, path, err))
        return EXIT_MEASURE_FAILED;
    char **arguments = program_arguments(path, launch->command);
    const struct tview_event *sysmon = events_find(&launch->events, "sysmon");
    struct monitor *monitor = sysmon ? monitor_create(&launch->run, sysmon->rate) : NULL;
    const int status =
        supervise(&launch->run, monitor, launch->pause_signal, finale->kind, path, arguments, err);
    monitor_destroy(monitor);
    free(arguments);
    if (status) {
        run_discard(&launch->run);
    } else {
        launch_summarise(launch);
        finale_show(finale, &launch->run);
    }
    run_close(&launch->run);
    return status;
}

int main(int argc, char **argv)
{
    static struct launch launch;
    static struct finale finale;
    cli_start(cli_measure);
    int status = parse_options(&launch, &finale, argc, argv);
    if (!launch.command)
        return status;
    occupy_standard_streams();
    finale_prepare(&finale);
    struct error err;
    char *path;
    status = program_find(*launch.command, &path, &err);
    if (!status)
        status = measure(&launch, &finale, path, &err);
    free(path);
    if (!status)
        supervise_exit((int)launch.run.record.wait_status);
    cli_message("%s", err.text);
    return status;
}
