#include "common/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/progress.h"
#include "common/text.h"
#include "config.h"

const char cli_measure[] = NAME_MEASURE, cli_struct[] = NAME_STRUCT, cli_db[] = NAME_DB,
           cli_tview[] = NAME_TVIEW;

static const char *program = PACKAGE_NAME, *subcommand = "";

void cli_name_messages(const char *name)
{
    program = name;
}

void cli_name_subcommand(const char *name)
{
    subcommand = name;
}

void cli_start(const char *name)
{
    cli_name_messages(name);
    setlocale(LC_CTYPE, ""); /* numbers stay in the C locale */
    opterr = 0;
}

static void print_message(const char *format, va_list arguments)
{
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    /* On the stack and large enough for every byte escaped: this also reports lack of memory. */
    uint8_t storage[sizeof text * 12];
    struct buffer out = { storage, 0, sizeof storage };
    buffer_printf(&out, "%.100s: ", program);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        text_printable(&out, line);
        buffer_printf(&out, "%s", rest ? "\n  " : "\n");
    }
    progress_clear();
    fputs(buffer_text(&out), stderr);
}

void cli_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

int cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s%s%s --help'.\n", program, *subcommand ? " " : "", subcommand);
    return EXIT_USAGE;
}

int cli_option_error(int result, char *const *argv)
{
    const char *word = argv[optind - 1];
    if (result == ':')
        return cli_usage_error("option '%s' needs a value", word);
    /* Within a cluster of short options, `word` is still the one before. */
    const char *next = argv[optind];
    const bool is_letter = optopt > 0 && optopt < 128;
    if (is_letter && (strncmp(word, "--", 2) != 0 ||
                      (next && next[0] == '-' && next[1] != '-' && strchr(next, optopt))))
        return cli_usage_error("unknown option '-%c'", optopt);
    if (optopt && strchr(word, '='))
        return cli_usage_error("option '%.*s' takes no value", (int)strcspn(word, "="), word);
    return cli_usage_error("unknown option '%s'", word);
}

int cli_version(void)
{
    printf("%s (%s) %s\n", program, PACKAGE_NAME, PACKAGE_VERSION);
    return cli_finish(EXIT_SUCCESS);
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cli_message("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}

bool cli_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((uint8_t)*text) && !*end && !errno && *number >= least && *number <= most;
}

unsigned cli_columns(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    const char *setting = getenv("COLUMNS");
    uint64_t columns;
    return setting && cli_number(setting, 1, 10000, &columns) ? (unsigned)columns
                                                              : CLI_USUAL_COLUMNS;
}

unsigned cli_default_jobs(void)
{
    cpu_set_t allowed;
    const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 8;
    return count > 8 ? 8 : (unsigned)count;
}
