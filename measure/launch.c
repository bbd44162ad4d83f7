#include "measure/launch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure/shared/hush.h"
#include "measure/shared/settings.h"
#include "measure/summary.h"

bool launch_set_pause_signal(struct launch *launch, const char *name, struct error *err)
{
    const char *bare = strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;
    uint64_t number = strcasecmp(bare, "USR1") == 0   ? SIGUSR1
                      : strcasecmp(bare, "USR2") == 0 ? SIGUSR2
                                                      : 0;
    if (strncasecmp(bare, "RTMIN+", 6) == 0 && cli_number(bare + 6, 0, NSIG, &number))
        number += (uint64_t)SIGRTMIN;
    else if (!number && !cli_number(name, 1, NSIG, &number))
        number = 0;
    launch->pause_signal = (int)number;
    return number == SIGUSR1 || number == SIGUSR2 ||
           (launch->pause_signal >= SIGRTMIN && launch->pause_signal <= SIGRTMAX) ||
           error_set(err, "'%s' cannot be the pause signal; use USR1, USR2 or RTMIN+N", name);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_events(struct events *events, struct error *err)
{
    const bool ok =
        !setting(SETTING_EVENTS) || events_add_list(events, setting(SETTING_EVENTS), err);
    if (!ok)
        error_append(err, " (in " SETTING_EVENTS ")");
    return ok && (events->count || events_add(events, "usertime", err));
}

bool launch_read_environment(struct launch *launch, struct error *err)
{
    launch->trace |= setting_is_on(setting(SETTING_TRACE) ? SETTING_TRACE : "HPCRUN_TRACE");
    launch->quiet |= setting_is_on(SETTING_QUIET);
    launch->paused |= setting_is_on(SETTING_PAUSED);
    launch->events.strict |= setting_is_on(SETTING_STRICT);
    if (!launch->output)
        launch->output = setting(SETTING_OUTPUT);
    const char *signal = setting(SETTING_PAUSE_SIGNAL);
    return (launch->events.count || read_events(&launch->events, err)) &&
           (launch->pause_signal || !signal || launch_set_pause_signal(launch, signal, err));
}

static void export_number(const char *name, long number)
{
    char text[24] = "";
    if (number)
        snprintf(text, sizeof text, "%ld", number);
    setenv(name, text, 1);
}

static void warn_of_changes(struct launch *launch)
{
    for (char *rest = buffer_text(&launch->events.changes), *line; (line = strsep(&rest, "\n"));)
        if (*line)
            cli_message("warning: %s", line);
    if (launch->run.is_separated)
        cli_message("warning: the launcher gives no job identity, so each rank gets a run of its "
                    "own\nname all of them to '%s build'",
                    cli_db);
}

static bool create_run(struct launch *launch, struct error *err)
{
    const struct rank rank = rank_from_environment();
    launch->events.is_traced = launch->trace;
    const bool ok = events_check(&launch->events, err) &&
                    run_create(&launch->run, launch->output ? launch->output : "measurements",
                               &rank, launch->command, buffer_text(&launch->events.changes), err);
    if (ok && rank.number <= 0) /* one rank speaks for a parallel job */
        warn_of_changes(launch);
    events_free(&launch->events);
    return ok;
}

bool launch_begin(struct launch *launch, struct error *err)
{
    bool ok;
    HUSHED(ok = create_run(launch, err));
    if (!ok)
        return false;
    events_export(&launch->events);
    setenv(SETTING_FOLDER, launch->run.folder, 1);
    export_number(SETTING_TRACE, launch->trace || events_need_trace(&launch->events));
    export_number(SETTING_PAUSED, launch->paused);
    export_number(SETTING_PAUSE_SIGNAL, launch->pause_signal);
    export_number(SETTING_LAUNCHER, launch->is_alone ? getppid() : getpid());
    return true;
}

bool launch_goes_on_unmeasured(const struct launch *launch, const struct error *err)
{
    if (launch->run.lacks_room)
        HUSHED(cli_message("warning: the program runs unmeasured: %s", err->text));
    return launch->run.lacks_room;
}

void launch_summarise(const struct launch *launch)
{
    HUSHED(summary_print(&launch->run, &launch->events,
                         launch->run.record.rank <= 0 && !launch->quiet));
}
