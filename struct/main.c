/* The struct command. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "struct/describe.h"
#include "struct/output.h"

enum { MOST_JOBS = 1024, KEEP_GOING = -1 };

static int print_help(void)
{
    printf("Usage: %s [OPTION]... BINARY|RUN...\n"
           "Find the functions, loops, inlined calls and source lines of programs and\n"
           "shared libraries, and write them to NAME.struct for '%s build'. For a\n"
           "measured run, do so for all its modules, in its own folder: it can then be\n"
           "moved to a machine that lacks them.\n"
           "\n"
           "  -o, --output=FILE    write to FILE instead; - is standard output\n"
           "      --format=FORMAT  xml (default), text or csv; the last two are printed\n"
           "  -j, --jobs=N         use N threads (default: one for each CPU, up to 8)\n"
           "      --no-cache       neither use nor keep a cached result\n"
           "  -h, --help           show this help\n"
           "      --version        show the version\n"
           "\n"
           "Examples:\n"
           "  %s ./app libsolver.so\n"
           "  %s measurements/\n"
           "  %s --format text ./app | less\n",
           cli_struct, cli_db, cli_struct, cli_struct, cli_struct);
    return cli_finish(EXIT_SUCCESS);
}

/* Returns an exit status, or KEEP_GOING. */
static int read_options(int argc, char **argv, struct job *job)
{
    enum { OPTION_FORMAT = 256, OPTION_NO_CACHE, OPTION_VERSION };
    static const struct option known[] = {
        { "output", required_argument, NULL, 'o' },
        { "jobs", required_argument, NULL, 'j' },
        { "format", required_argument, NULL, OPTION_FORMAT },
        { "no-cache", no_argument, NULL, OPTION_NO_CACHE },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, OPTION_VERSION },
        { 0 },
    };
    uint64_t jobs;
    for (int option; (option = getopt_long(argc, argv, ":o:j:h", known, NULL)) != -1;) {
        switch (option) {
        case 'o':
            if (!*optarg)
                return cli_usage_error("-o needs a file name, or - for standard output");
            job->output = optarg;
            break;
        case 'j':
            if (!cli_number(optarg, 1, MOST_JOBS, &jobs))
                return cli_usage_error("-j takes a number from 1 to %d, not '%s'", MOST_JOBS,
                                       optarg);
            job->jobs = (unsigned)jobs;
            break;
        case OPTION_FORMAT:
            job->printer = printer_named(optarg);
            if (!job->printer && strcmp(optarg, "xml") != 0)
                return cli_usage_error("--format: it is xml, text or csv, not '%s'", optarg);
            break;
        case OPTION_NO_CACHE:
            job->no_cache = true;
            break;
        case 'h':
            return print_help();
        case OPTION_VERSION:
            return cli_version();
        default:
            return cli_option_error(option, argv);
        }
    }
    if (optind == argc)
        return cli_usage_error("name a program, a shared library or a run, as in '%s ./app'",
                               cli_struct);
    if (!job->printer && job->output && (argc - optind > 1 || run_is_at(argv[optind])))
        return cli_usage_error(
            "a structure file describes one binary; leave out -o to get one each");
    if (job->printer && !job->output)
        job->output = "-";
    return KEEP_GOING;
}

static bool finish(const struct job *job)
{
    const struct buffer *shared = &job->shared;
    struct error err;
    if (job_to_stdout(job)) {
        fwrite(shared->bytes, 1, shared->size, stdout);
    } else if (!job->printer) {
        struct buffer run = { 0 };
        if (job->run) {
            buffer_add(&run, " ", 1);
            text_shell(&run, job->run);
        }
        cli_message("next: %s build%s", cli_db, buffer_text(&run));
        buffer_free(&run);
    } else if (output_printed(job->output, shared, job->printer->signature, &err)) {
        cli_message("wrote %s", job->output);
    } else {
        cli_message("%s", err.text);
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    cli_start(cli_struct);
    struct job job = { .jobs = cli_default_jobs() };
    const int status = read_options(argc, argv, &job);
    if (status != KEEP_GOING)
        return status;
    bool ok = true;
    for (int i = optind; i < argc; i++)
        ok &= (run_is_at(argv[i]) ? describe_run : describe_binary)(&job, argv[i]);
    ok &= job.described && finish(&job);
    buffer_free(&job.shared);
    return cli_finish(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}
