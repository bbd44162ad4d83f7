/* What `db report` and `db diff` share: the options of a request and of its lens, and printing it.
 */
#ifndef DB_COMMANDS_REQUEST_OPTIONS_H
#define DB_COMMANDS_REQUEST_OPTIONS_H

#include "db/report/lens_options.h"
#include "db/report/request.h"

/* For getopt_long. A command's own codes start at REQUEST_OPTIONS_END. */
enum {
    REQUEST_OPTION_COUNT = LENS_OPTION_COUNT + REQUEST_OPTIONS,
    REQUEST_OPTIONS_END = LENS_OPTIONS_END + REQUEST_OPTIONS,
};

/* Fills in the first REQUEST_OPTION_COUNT. */
void request_options_list(struct option *options);
bool request_options_take(struct request *request, struct lens_options *lens, int code,
                          const char *value, struct error *err);
/* Closes the profile, and returns the exit status. */
int command_run_request(const struct request *request, struct profile *profile,
                        const struct lens *lens);

#endif
