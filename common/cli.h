/* What the four commands share at their top level. */
#ifndef COMMON_CLI_H
#define COMMON_CLI_H

#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* The installed names, which --program-prefix may have changed. */
extern const char cli_measure[], cli_struct[], cli_db[], cli_tview[];

/* Call first. `name`, one of the above, starts every message. */
void cli_start(const char *name);
/* Instead, inside another program, whose locale must stay as it is. */
void cli_name_messages(const char *name);
/* From now on it is this one's --help that is pointed to. */
void cli_name_subcommand(const char *name);
/* One message on stderr, safe for a terminal. Newlines in it continue the message, indented. */
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A message with a pointer to --help. Returns EXIT_USAGE. */
int cli_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Reports the '?' or ':' of a getopt_long whose options start with ':'. Returns EXIT_USAGE. */
int cli_option_error(int result, char *const *argv);
/* Prints the --version line. Returns the exit status. */
int cli_version(void);
/* Flushes stdout. Returns `status`, or 1 with a message if the results could not be written. */
int cli_finish(int status);

/* Parses all of `text` as a decimal number from `least` to `most`. */
bool cli_number(const char *text, uint64_t least, uint64_t most, uint64_t *number);
/* The width of stdout's terminal, else $COLUMNS, else 100. */
unsigned cli_columns(void);
enum { CLI_USUAL_COLUMNS = 100 }; /* without a terminal or COLUMNS */
/* How many threads to use without -j: the CPUs this process may run on, at most 8. */
unsigned cli_default_jobs(void);

#endif
