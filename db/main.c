/* db: builds databases and reports on them. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/commands/commands.h"

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    { "build", "merge measurements, or another tool's, into a database", command_build },
    { "info", "show what ran and how far the data can be trusted", command_info },
    { "report", "print a view as text, CSV or JSON", command_report },
    { "diff", "compare runs, largest change first", command_diff },
    { "export", "write a flame graph, a call graph, or another tool's format", command_export },
    { "check", "verify a database", command_check },
};

static int print_help(void)
{
    printf("Usage: %s COMMAND [OPTION]... [ARGUMENT]...\n"
           "Build a performance database from what '%s' recorded, and report on it.\n\n",
           cli_db, cli_measure);
    for (size_t i = 0; i < LENGTH(commands); i++)
        printf("  %-8s %s\n", commands[i].name, commands[i].summary);
    printf("\n  -h, --help     show this help; after a command, that command's\n"
           "      --version  show the version\n\n"
           "Examples:\n  %s build\n  %s report\n  %s report top-down --format csv\n",
           cli_db, cli_db, cli_db);
    return cli_finish(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    cli_start(cli_db);
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is reported */
    if (argc < 2)
        return cli_usage_error("name a command: build, info, report, diff, export or check");
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return print_help();
    if (strcmp(name, "--version") == 0)
        return cli_version();
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            cli_name_subcommand(commands[i].name);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (text_distance(name, commands[i].name) <= 2)
            return cli_usage_error("there is no command '%s'; did you mean %s?", name,
                                   commands[i].name);
    return cli_usage_error("there is no %s '%s'", *name == '-' ? "option" : "command", name);
}
