#include "measure/mpi/alone.h"

#include <errno.h>
#include <stdlib.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/mpip_flags.h"
#include "measure/run.h"
#include "measure/runtime/process.h"
#include "measure/shared/settings.h"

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
    struct run run;
    struct error err;
    if (run_create(&run, output, &launched, (char *[]){ program_invocation_name, NULL }, "",
                   &err)) {
        run_leave(&run);
        is_alone = process_start_late(run.folder, events);
        if (is_alone && !rank)
            cli_message("MPI is being measured into %s", run.path);
        if (is_alone && !rank && *flags.fault)
            cli_message("warning: " MPIP_VARIABLE
                        ": '%s' is not understood, and is left out; db(1) lists the flags",
                        flags.fault);
        run_close(&run);
    } else {
        cli_message("warning: MPI is not measured: %s", err.text);
    }
    free(events);
    free(output);
}

bool alone_is_so(void)
{
    return is_alone;
}
