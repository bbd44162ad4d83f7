#include "measure/plugin_check.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/loadable.h"

struct verdict {
    bool is_given;
    struct tview_event event;
    struct error fault;
};

static bool examine(const char *path, struct tview_event *event, struct error *err)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return error_set(err, "it cannot be loaded: %s", dlerror());
    const struct tview_collector *collector = dlsym(library, "tview_collector");
    if (!collector)
        return error_set(err, "it does not define tview_collector; see tview/collector.h");
    if (collector->version != TVIEW_COLLECTOR_VERSION)
        return error_set(err,
                         "it is for version %u of the interface for collectors, and this is "
                         "version %d\nbuild it again with this installation's tview/collector.h",
                         collector->version, TVIEW_COLLECTOR_VERSION);
    const char *name = collector->name;
    if (!name || !*name || name[strspn(name, letters)] || strlen(name) >= sizeof event->collector)
        return error_set(err,
                         "its tview_collector needs a name of up to 23 letters, digits, - and _");
    if (!collector->start)
        return error_set(err, "its tview_collector has no start function");
    memcpy(event->collector, name, strlen(name) + 1);
    const char *fault = collector->check ? collector->check(event) : NULL;
    return !fault || error_set(err, "%s", fault);
}

/* In a child, since loading it runs its code. */
static bool examine_apart(const char *path, struct tview_event *event, struct error *err)
{
    struct verdict *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child < 0)
        return error_set(err, "it cannot be examined: %s", strerror(errno));
    if (!child) {
        shared->event = *event;
        examine(path, &shared->event, &shared->fault);
        shared->is_given = true;
        _exit(0);
    }
    waitpid(child, NULL, 0);
    const struct verdict verdict = *shared;
    munmap(shared, sizeof *shared);
    *event = verdict.event;
    *err = verdict.fault;
    return verdict.is_given ? !*verdict.fault.text
                            : error_set(err, "it crashed or exited when it was loaded");
}

char *plugin_check(const char *given, struct tview_event *event, struct error *err)
{
    char *real = realpath(given, NULL);
    if (!real) {
        error_format(err, "%s", strerror(errno));
        return NULL;
    }
    char *path = loadable_path(real, err);
    free(real);
    if (path && examine_apart(path, event, err))
        return path;
    free(path);
    return NULL;
}
