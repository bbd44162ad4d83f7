/* The subcommands of `db`. Each gets the words from its own name on, and returns the exit status.
 */
#ifndef DB_COMMANDS_COMMANDS_H
#define DB_COMMANDS_COMMANDS_H

#include "common/buffer.h"
#include "common/intern.h"
#include "db/query/profile.h"

int command_build(int argc, char **argv);
int command_info(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_check(int argc, char **argv);

/* For a `name` that is NULL or none of `names`, which it frees. Returns the exit status. */
int command_unknown(const char *noun, const char *name, struct string_table *names);
/* Opens the one optional [DB] operand. NULL after a message, with the exit status in `status`. */
struct profile *command_open(int count, char **operands, int *status);
/* Prints `out`, unless making it met damage; frees it and the profile. Returns the exit status. */
int command_finish(struct profile *profile, struct buffer *out);

#endif
