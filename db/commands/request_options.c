#include "db/commands/request_options.h"

#include <stdlib.h>

#include "common/cli.h"
#include "db/commands/commands.h"

void request_options_list(struct option *options)
{
    lens_options_list(options);
    for (int i = 0; i < REQUEST_OPTIONS; i++)
        options[LENS_OPTION_COUNT + i] =
            (struct option){ request_option_name(i),
                             request_option_is_flag(i) ? no_argument : required_argument, NULL,
                             LENS_OPTIONS_END + i };
}

bool request_options_take(struct request *request, struct lens_options *lens, int code,
                          const char *value, struct error *err)
{
    return code < LENS_OPTIONS_END ? lens_options_take(lens, code, value, err)
                                   : request_take(request, code - LENS_OPTIONS_END, value, err);
}

int command_run_request(const struct request *request, struct profile *profile,
                        const struct lens *lens)
{
    struct buffer out = { 0 };
    struct error err;
    const bool ok = request_run(request, profile, lens, cli_columns(), &out, &err);
    if (ok && *err.text)
        cli_message("%s: %s", request->type->name, err.text);
    if (ok || profile_damage(profile))
        return command_finish(profile, &out);
    cli_message("%s", err.text);
    buffer_free(&out);
    profile_close(profile);
    return EXIT_FAILURE;
}
