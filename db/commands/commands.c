#include "db/commands/commands.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/cli.h"
#include "common/progress.h"
#include "common/text.h"

int command_unknown(const char *noun, const char *name, struct string_table *names)
{
    struct error err;
    if (name)
        error_format(&err, "there is no %s '%s'; ", noun, name);
    else
        error_format(&err, "name a %s; ", noun);
    uint32_t near = 0;
    while (name && near < names->count && text_distance(name, names->texts[near]) > 2)
        near++;
    if (name && near < names->count) {
        error_append(&err, "did you mean %s?", names->texts[near]);
    } else {
        error_append(&err, "the %ss are:", noun);
        for (uint32_t i = 0; i < names->count; i++)
            error_append(&err, "%s%s", i ? ", " : "\n", names->texts[i]);
    }
    string_table_free(names);
    return cli_usage_error("%s", err.text);
}

struct profile *command_open(int count, char **operands, int *status)
{
    if (count > 1) {
        *status = cli_usage_error("'%s' is one database too many; to merge runs use '%s build'",
                                  operands[1], cli_db);
        return NULL;
    }
    struct error err;
    struct profile *profile = profile_open(count ? operands[0] : "database", &err);
    if (!profile)
        cli_message("%s", err.text);
    *status = EXIT_FAILURE;
    return profile;
}

int command_finish(struct profile *profile, struct buffer *out)
{
    const struct error *damage = profile_damage(profile);
    const int status = damage ? EXIT_FAILURE : EXIT_SUCCESS;
    progress_clear();
    if (damage)
        cli_message("%s", damage->text);
    else
        fwrite(buffer_text(out), 1, out->size, stdout);
    buffer_free(out);
    profile_close(profile);
    return cli_finish(status);
}
