#include "measure/mpi/alone.h"

#include <stdlib.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/mpip_flags.h"
#include "measure/shared/settings.h"
#include "measure/support/alone.h"

static bool is_alone;

void alone_begin(bool is_known, int rank, int size)
{
    if (getenv(SETTING_FOLDER))
        return;
    cli_name_messages(cli_measure);
    if (!is_known) {
        cli_message("warning: MPI is not measured, since the library is of no known kind");
        return;
    }
    static struct mpip_flags flags;
    mpip_flags_parse(&flags, getenv(MPIP_VARIABLE));
    struct rank launched = rank_from_environment();
    launched.number = rank;
    launched.count = (uint32_t)size;
    const char *setting = getenv(SETTING_OUTPUT);
    char *output =
        setting && *setting ? memory_string(setting) : path_join(flags.folder, "measurements");
    char *events = memory_printf("mpip:depth=%u", flags.depth ? flags.depth : 1);
    struct error err;
    char *run = alone_start(output, &launched, events, &err);
    is_alone = run != NULL;
    if (!is_alone)
        cli_message("warning: MPI is not measured: %s", err.text);
    if (is_alone && !rank)
        cli_message("MPI is being measured into %s", run);
    if (is_alone && !rank && *flags.fault)
        cli_message("warning: " MPIP_VARIABLE
                    ": '%s' is not understood, and is left out; db(1) lists the flags",
                    flags.fault);
    free(run);
    free(events);
    free(output);
}

bool alone_is_so(void)
{
    return is_alone;
}
