/* The exec family. libc's members call one another directly, so each needs a wrapper. */
#include "measure/runtime/exec.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signal_mask.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/settings.h"

static bool keeps_runtime(char *const *environment)
{
    bool preloaded = false, configured = false;
    for (; environment && *environment; environment++) {
        const char *entry = *environment;
        preloaded |= strncmp(entry, "LD_PRELOAD=", 11) == 0 && names_runtime(entry);
        configured |= strncmp(entry, SETTING_FOLDER "=", sizeof SETTING_FOLDER) == 0;
    }
    return preloaded && configured;
}

uint64_t exec_prepare(const char *program, char *const *environment)
{
    if (linkage_needs_preload && !keeps_runtime(environment))
        process_note("a program was started with an environment that turns measuring off", program);
    process_end(LOG_REPLACED_BY_EXEC);
    /* The new image inherits the mask that the program believes in. */
    uint64_t blocked = process_is_measured() ? mask_believed_now() : 0, mask = 0;
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof mask);
    signals_before_exec();
    return mask;
}

int exec_failed(int result, uint64_t prepared)
{
    signals_after_failed_exec();
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &prepared, NULL, sizeof prepared);
    if (process_is_measured())
        log_end(LOG_OPEN, true);
    return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    const uint64_t mask = exec_prepare(path, environment);
    return exec_failed(NEXT(execve)(path, arguments, environment), mask);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    const uint64_t mask = exec_prepare(name, environment);
    return exec_failed(NEXT(execvpe)(name, arguments, environment), mask);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    const uint64_t mask = exec_prepare(NULL, environment);
    return exec_failed(NEXT(fexecve)(fd, arguments, environment), mask);
}

#if __GLIBC_PREREQ(2, 34)
EXPORTED int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
                      int flags)
{
    const uint64_t mask = exec_prepare(path, environment);
    return exec_failed(NEXT(execveat)(fd, path, arguments, environment, flags), mask);
}
#endif

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return execvpe(name, arguments, environ);
}

static int exec_list(__typeof__(&execve) exec, const char *program, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    char *const *environment = has_environment ? va_arg(counting, char *const *) : environ;
    va_end(counting);
    char **arguments = alloca((count + 1) * sizeof *arguments); /* a vfork child cannot allocate */
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(program, arguments, environment);
}

#define LIST_WRAPPER(name, exec, has_environment)                                                  \
    EXPORTED int name(const char *program, const char *first, ...)                                 \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = exec_list(exec, program, first, rest, has_environment);                 \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_WRAPPER(execl, execve, false)
LIST_WRAPPER(execle, execve, true)
LIST_WRAPPER(execlp, execvpe, false)
