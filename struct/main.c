/* The struct command. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"
#include "struct/cache.h"
#include "struct/outline.h"
#include "struct/output.h"
#include "struct/print.h"
#include "struct/xml/xml.h"

enum { MOST_JOBS = 1024, KEEP_GOING = -1 };

struct options {
    const char *output;            /* NULL: named after each binary; "-": stdout */
    const struct listing *listing; /* NULL for XML */
    unsigned jobs;
    bool no_cache;
};

static int print_help(void)
{
    printf("Usage: %s [OPTION]... BINARY...\n"
           "Find the functions, loops, inlined calls and source lines of programs and\n"
           "shared libraries, and write them to NAME.struct for '%s build'.\n"
           "\n"
           "  -o, --output FILE    write to FILE instead; - is standard output\n"
           "      --format FORMAT  xml (the default), or text or csv on standard output\n"
           "  -j, --jobs N         use N threads (default: %u)\n"
           "      --no-cache       neither use nor keep a cached result\n"
           "  -h, --help           show this help\n"
           "      --version        show the version\n"
           "\n"
           "Examples:\n"
           "  %s ./app libsolver.so\n"
           "  %s --format text ./app | less\n",
           cli_struct, cli_db, cli_default_jobs(), cli_struct, cli_struct);
    return cli_finish(EXIT_SUCCESS);
}

/* Returns an exit status, or KEEP_GOING. */
static int read_options(int argc, char **argv, struct options *options)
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
            options->output = optarg;
            break;
        case 'j':
            if (!cli_number(optarg, 1, MOST_JOBS, &jobs))
                return cli_usage_error("-j needs a number from 1 to %d, not '%s'", MOST_JOBS,
                                       optarg);
            options->jobs = (unsigned)jobs;
            break;
        case OPTION_FORMAT:
            options->listing = listing_named(optarg);
            if (!options->listing && strcmp(optarg, "xml") != 0)
                return cli_usage_error("unknown format '%s'; use xml, text or csv", optarg);
            break;
        case OPTION_NO_CACHE:
            options->no_cache = true;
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
        return cli_usage_error("name a program or shared library, as in '%s ./app'", cli_struct);
    if (!options->listing && options->output && argc - optind > 1)
        return cli_usage_error(
            "a structure file describes one binary; leave out -o to get one each");
    if (options->listing && !options->output)
        options->output = "-";
    return KEEP_GOING;
}

static bool to_stdout(const struct options *options)
{
    return options->output && strcmp(options->output, "-") == 0;
}

static void show_progress(uint64_t done, uint64_t total)
{
    progress_show("analysing functions", done, total);
}

static void summarise(const char *binary, const struct outline *outline, bool cached,
                      const struct saved *saved)
{
    static const char *const nouns[] = {
        [OUTLINE_FUNCTION] = "function",
        [OUTLINE_INLINE] = "inlined call",
        [OUTLINE_LOOP] = "loop",
    };
    uint64_t counts[LENGTH(nouns)] = { 0 };
    for (size_t i = 0; i < outline->scope_count; i++)
        counts[outline->scopes[i].kind]++;
    struct buffer text = { 0 };
    for (size_t kind = 0; kind < LENGTH(nouns); kind++) {
        char digits[TEXT_COUNT_SIZE];
        buffer_printf(&text, "%s%s %s%s", kind ? ", " : "", text_count(digits, counts[kind]),
                      nouns[kind], text_plural(counts[kind]));
    }
    if (cached)
        buffer_printf(&text, " (cached)");
    if (saved->path)
        buffer_printf(&text, " -> %s", saved->path);
    if (saved->remark)
        buffer_printf(&text, "\n%s", saved->remark);
    if (!outline->has_debug_info)
        buffer_printf(&text, "\nno debug information: for source lines and inlined calls, compile "
                             "with -g\nor install its debug package");
    for (size_t i = 0; i < outline->warning_count; i++)
        buffer_printf(&text, "\nwarning: %s", outline->warnings[i]);
    cli_message("%s: %s", binary, buffer_text(&text));
    buffer_free(&text);
}

/* Writes the binary's structure file, or appends to `shared` what goes to a common output. */
static bool describe(const char *binary, const struct options *options, struct buffer *shared)
{
    const struct outline_request request = { .path = binary,
                                             .jobs = options->jobs,
                                             .progress = show_progress };
    struct error err;
    struct saved saved = { 0 };
    bool cached = false;
    struct outline *outline = options->no_cache ? outline_analyse(&request, &err)
                                                : cache_analyse(&request, &cached, &err);
    bool ok = outline != NULL;
    if (ok && options->listing)
        options->listing->print(outline, shared);
    else if (ok && to_stdout(options))
        ok = xml_write(outline, shared, &err);
    else if (ok)
        ok = output_structure(outline, binary, options->output, &saved, &err);
    if (ok)
        summarise(binary, outline, cached, &saved);
    else
        cli_message("%s", err.text);
    free(saved.path);
    free(saved.remark);
    outline_destroy(outline);
    return ok;
}

static bool finish(const struct options *options, const struct buffer *shared)
{
    struct error err;
    if (to_stdout(options)) {
        fwrite(shared->bytes, 1, shared->size, stdout);
    } else if (!options->listing) {
        cli_message("next: %s build", cli_db);
    } else if (output_listing(options->output, shared, options->listing->signature, &err)) {
        cli_message("wrote %s", options->output);
    } else {
        cli_message("%s", err.text);
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    cli_start(cli_struct);
    struct options options = { .jobs = cli_default_jobs() };
    const int status = read_options(argc, argv, &options);
    if (status != KEEP_GOING)
        return status;
    struct buffer shared = { 0 };
    int described = 0;
    for (int i = optind; i < argc; i++)
        described += describe(argv[i], &options, &shared);
    const bool ok = described && finish(&options, &shared) && described == argc - optind;
    buffer_free(&shared);
    return cli_finish(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}
