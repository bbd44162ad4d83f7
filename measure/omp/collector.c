#include "measure/omp/collector.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "measure/omp/record.h"
#include "measure/omp/stacks.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/shared/hush.h"
#include "measure/shared/settings.h"
#include "measure/support/alone.h"

static bool is_wanted;
static atomic_flag has_begun = ATOMIC_FLAG_INIT;

/* Without `measure`. */
static struct {
    pid_t pid;
    char *logs, *scratch; /* the latter is NULL if the run is to be kept */
} alone;

static void print_table(int status, void *unused)
{
    (void)status, (void)unused;
    if (getpid() != alone.pid)
        return;
    if (alone.logs && log_header->calls[LOG_OPENMP] &&
        !alone_report("omp", alone.logs, NULL, STDERR_FILENO))
        HUSHED(
            cli_message("warning: there is no table of OpenMP regions, since %s failed", cli_db));
    if (alone.scratch)
        file_remove_tree(alone.scratch);
}

static void start_alone(void)
{
    const char *kept = getenv(SETTING_OUTPUT), *temporary = getenv("TMPDIR");
    if (is_wanted || getenv(SETTING_FOLDER))
        return;
    cli_name_messages(cli_measure);
    if (!kept || !*kept) {
        char *name = path_join(temporary && *temporary == '/' ? temporary : "/tmp", "tview-XXXXXX");
        if (!(kept = alone.scratch = mkdtemp(name))) {
            cli_message("warning: OpenMP is not measured: %s: %s", name, strerror(errno));
            free(name);
            return;
        }
    }
    alone.pid = getpid();
    on_exit(print_table, NULL); /* before the runtime's, so that it follows the log's end */
    const struct rank rank =
        alone.scratch ? (struct rank){ .number = LOG_NO_RANK } : rank_from_environment();
    struct error err;
    char *run = alone_start(kept, &rank, "omptp", &err);
    if (run && is_wanted)
        alone.logs = memory_string(log_folder());
    else if (!run)
        cli_message("warning: OpenMP is not measured: %s", err.text);
    free(run);
}

static void begin_alone(void)
{
    HUSHED(start_alone());
}

bool omp_is_wanted(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_wanted) {
        process_start(); /* a library's constructor may run before ours */
        pthread_once(&once, begin_alone);
    }
    return is_wanted;
}

struct omp_thread *omp_thread_enter(void)
{
    struct omp_thread *own = omp_thread_self();
    if (own || !omp_is_wanted() || !process_is_measured())
        return own;
    struct thread *thread = thread_self ? thread_self : thread_adopt();
    if (!thread || thread->busy)
        return NULL;
    if (!(own = thread->omp ? thread->omp : system_allocate(sizeof *own))) {
        process_note_uncounted();
        return NULL;
    }
    own->thread = thread;
    own->watch.may_estimate = true;
    own->visit = NULL;
    own->next_body = own->return_address = NULL;
    own->device_line = 0;
    own->task_wait_depth = 0;
    own->rest_share = NULL;
    own->awaited = WORKING;
    omp_record_begin_thread(own, !atomic_flag_test_and_set(&has_begun));
    log_has_calls(LOG_OPENMP);
    own->number_plus_one = thread->number + 1;
    return thread->omp = own;
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)host, (void)event;
    omp_record_declare();
    sample_shape_with(&omp_stack_shaper);
    stopwatch_use_cycles();
    log_header->wants_calls |= 1 << LOG_OPENMP;
    is_wanted = true;
    return NULL;
}

static void disown(struct thread *thread)
{
    thread->omp = NULL;
    atomic_flag_clear(&has_begun);
}

static void forked(void)
{
    thread_visit_all(disown);
}

const struct tview_collector omp_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "omptp",
    .start = start,
    .forked = forked,
};
