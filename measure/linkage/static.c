/* The runtime as an archive in a statically linked program, which may run without a launcher. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure/launch.h"
#include "measure/program.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/settings.h"

enum { MAX_MODULES = 256 };

const bool linkage_needs_preload = false;

#define X(name, ...) void __real_##name(void);
ALL_WRAPPED(X)
#undef X

void *wrap_next(enum wrapped function)
{
    static void (*const next[WRAPPED_COUNT])(void) = {
#define X(name, ...) __real_##name,
        ALL_WRAPPED(X)
#undef X
    };
    return next[function];
}

void wrap_resolve_all(void)
{
}

const struct tview_collector *linkage_find_collector(const char *name)
{
    (void)name;
    return NULL;
}

const char *linkage_libunwind(struct libunwind *unwind)
{
#define X(name) unwind->name = unw_##name;
    LIBUNWIND_FUNCTIONS(X)
#undef X
    return NULL;
}

bool linkage_is_libc(const void *function)
{
    (void)function;
    return true;
}

/*
 * Once any of these is linked, libgfortran and libstdc++ call all of them through weak references,
 * which pull nothing out of libc's archive.
 */
__attribute__((used)) static const void *const thread_functions[] = {
    pthread_once,
    pthread_getspecific,
    pthread_setspecific,
    pthread_key_create,
    pthread_key_delete,
    pthread_self,
    pthread_equal,
    pthread_detach,
    pthread_cancel,
    pthread_exit,
    sched_yield,
    pthread_mutex_init,
    pthread_mutex_destroy,
    pthread_mutex_trylock,
    pthread_mutex_unlock,
    pthread_mutexattr_init,
    pthread_mutexattr_settype,
    pthread_mutexattr_destroy,
    pthread_cond_init,
    pthread_cond_destroy,
    pthread_cond_signal,
    pthread_cond_broadcast,
    pthread_rwlock_init,
    pthread_rwlock_destroy,
    pthread_rwlock_tryrdlock,
    pthread_rwlock_trywrlock,
    pthread_rwlock_unlock,
    pthread_attr_init,
    pthread_attr_destroy,
    pthread_attr_setdetachstate,
};

/* A static program has no loader to keep such a list. */
static struct link_map link_maps[MAX_MODULES];

static int add_link_map(struct dl_phdr_info *info, size_t size, void *opaque)
{
    (void)size;
    size_t *count = opaque;
    link_maps[*count] =
        (struct link_map){ .l_addr = info->dlpi_addr, .l_name = (char *)info->dlpi_name };
    if (*count)
        link_maps[*count - 1].l_next = &link_maps[*count];
    return ++*count == MAX_MODULES;
}

const struct link_map *linkage_link_maps(void)
{
    dl_iterate_phdr(add_link_map, &(size_t){ 0 });
    return link_maps;
}

void *linkage_find_object(void)
{
    return NULL;
}

static struct launch launch;
static pid_t launching_process;

static void print_summary(int status, void *unused)
{
    (void)status, (void)unused;
    if (getpid() == launching_process)
        launch_summarise(&launch);
}

bool linkage_prepare(void)
{
    static const volatile char mark[] = RUNTIME_MARK;
    const char *preloaded = getenv("LD_PRELOAD"), *events = getenv(SETTING_EVENTS);
    if (!mark[0] || getauxval(AT_SECURE) || (events && strcmp(events, "none") == 0) ||
        (getauxval(AT_BASE) && preloaded && names_runtime(preloaded)))
        return false;
    if (getenv(SETTING_FOLDER))
        return true;
    struct error err;
    cli_name_messages(cli_measure);
    launch.command = (char *[]){ program_invocation_name, NULL };
    launch.events.is_static = launch.is_alone = true;
    if (!launch_read_environment(&launch, &err) || !launch_begin(&launch, &err)) {
        if (launch_goes_on_unmeasured(&launch, &err))
            return false;
        cli_message("%s", err.text);
        _exit(EXIT_MEASURE_FAILED);
    }
    launch.command = NULL;
    run_leave(&launch.run);
    launching_process = getpid();
    on_exit(print_summary, NULL);
    return true;
}
