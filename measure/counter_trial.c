#include "measure/counter_trial.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log_format.h"
#include "common/memory.h"
#include "config.h"

#ifdef HAVE_PAPI
#include "measure/shared/papi.h"

enum { TRIAL_THRESHOLD = 100000, TRIAL_LIMIT_NS = 50 * 1000 * 1000 };

struct question {
    const char *const *names;
    size_t count;
};

static struct papi papi;
static volatile sig_atomic_t overflowed;

static void on_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)event_set, (void)address, (void)vector, (void)context;
    overflowed = 1;
}

static struct trial verdict(enum trial_verdict kind, const char *cause, const char *detail)
{
    struct trial trial = { .verdict = kind };
    snprintf(trial.cause, sizeof trial.cause, "%.100s%s%.150s", cause, detail ? ": " : "",
             detail ? detail : "");
    return trial;
}

/* These occur only inside the kernel, which sampling leaves out. */
static bool is_kernel_only(const char *name)
{
    return strcasestr(name, "SWITCHES") || strcasestr(name, "MIGRATIONS") ||
           strcasecmp(name, "perf::CS") == 0 || strcasecmp(name, "CS") == 0;
}

static struct trial add_event(int set, const char *name, int *code)
{
    PAPI_event_info_t info;
    if (papi.event_name_to_code(name, code) != PAPI_OK) {
        const PAPI_component_info_t *cpu = papi.get_component_info(0);
        if (cpu && cpu->disabled && strncmp(name, "PAPI_", 5) != 0)
            return verdict(TRIAL_UNAVAILABLE, "PAPI counts nothing here", cpu->disabled_reason);
        return verdict(TRIAL_UNKNOWN, "PAPI knows no such event", NULL);
    }
    if (is_kernel_only(name))
        return verdict(TRIAL_FAILED, "it occurs only in the kernel, where hwc does not sample",
                       NULL);
    const int result = papi.add_event(set, *code);
    if (result != PAPI_OK)
        return verdict(TRIAL_UNAVAILABLE, "PAPI cannot count it here", papi.strerror(result));
    if (papi.get_event_component(*code) != 0)
        return verdict(TRIAL_FAILED, "it is no CPU event, so it cannot interrupt a thread", NULL);
    if (papi.get_event_info(*code, &info) == PAPI_OK && IS_PRESET(*code) && info.count > 1)
        return verdict(TRIAL_FAILED,
                       "PAPI computes it from several counters, so it cannot overflow", NULL);
    return verdict(TRIAL_WORKS, "", NULL);
}

/* An event that any busy loop causes must be seen to overflow; a rare one need only start. */
static struct trial sample(int set, const char *first_name)
{
    const int result = papi.start(set);
    if (result != PAPI_OK)
        return verdict(TRIAL_UNAVAILABLE, "PAPI cannot start it", papi.strerror(result));
    const bool steady = papi_is_clock(first_name) || strcasestr(first_name, "TOT_CYC") ||
                        strcasestr(first_name, "TOT_INS");
    overflowed = 0;
    const uint64_t limit = clock_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_LIMIT_NS;
    while (steady && !overflowed && clock_ns(CLOCK_THREAD_CPUTIME_ID) < limit)
        for (volatile int spin = 0; spin < 10000; spin++) {
        }
    long long values[LOG_MAX_EVENTS];
    papi.stop(set, values);
    if (steady && !overflowed)
        return verdict(TRIAL_UNAVAILABLE, "its counter never overflowed in a trial", NULL);
    return verdict(TRIAL_WORKS, "", NULL);
}

static struct trial try_events(const struct question *question)
{
    int set = PAPI_NULL, codes[LOG_MAX_EVENTS];
    struct trial trial = verdict(TRIAL_WORKS, "", NULL);
    if (papi.create_eventset(&set) != PAPI_OK)
        return verdict(TRIAL_UNAVAILABLE, "PAPI cannot create an event set", NULL);
    for (size_t i = 0; i < question->count && trial.verdict == TRIAL_WORKS; i++)
        trial = add_event(set, question->names[i], &codes[i]);
    for (size_t i = 0; i < question->count && trial.verdict == TRIAL_WORKS; i++) {
        const int result = papi.overflow(set, codes[i], TRIAL_THRESHOLD, 0, on_overflow);
        if (result != PAPI_OK)
            trial = verdict(TRIAL_UNAVAILABLE, "PAPI cannot sample it", papi.strerror(result));
    }
    if (trial.verdict == TRIAL_WORKS)
        trial = sample(set, question->names[0]);
    papi.cleanup_eventset(set);
    papi.destroy_eventset(&set);
    trial.is_clock = papi_is_clock(question->names[0]);
    return trial;
}

static void answer_trial(const struct question *question, struct buffer *answer)
{
    const char *failure = papi_load(&papi);
    const struct trial trial =
        failure ? verdict(TRIAL_FAILED, "PAPI cannot be loaded", failure) : try_events(question);
    buffer_add(answer, &trial, sizeof trial);
}

static void answer_catalogue(const struct question *unused, struct buffer *answer)
{
    (void)unused;
    static const int families[] = { PAPI_PRESET_MASK, PAPI_NATIVE_MASK };
    if (papi_load(&papi))
        return;
    for (size_t i = 0; i < LENGTH(families); i++) {
        int code = families[i];
        for (int more = papi.enum_event(&code, PAPI_ENUM_FIRST); more == PAPI_OK;
             more = papi.enum_event(&code, PAPI_ENUM_EVENTS)) {
            char name[PAPI_HUGE_STR_LEN];
            if (papi.event_code_to_name(code, name) != PAPI_OK)
                continue;
            const struct question question = { (const char *[]){ name }, 1 };
            buffer_printf(answer, "%c%s\n",
                          try_events(&question).verdict == TRIAL_WORKS ? '+' : '-', name);
        }
    }
}

/* What the child answered; empty if it died. */
static struct buffer ask_child(void (*respond)(const struct question *, struct buffer *),
                               const struct question *question)
{
    struct buffer answer = { 0 };
    int ends[2];
    if (pipe(ends) != 0)
        return answer;
    const pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        respond(question, &answer);
        _exit(!file_write_all(ends[1], answer.bytes, answer.size));
    }
    close(ends[1]);
    for (ssize_t got; (got = read(ends[0], buffer_room(&answer, BUFSIZ), BUFSIZ)) > 0;)
        answer.size += (size_t)got;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return answer;
}

struct trial trial_run(const char *const *names, size_t count)
{
    struct buffer answer = ask_child(answer_trial, &(struct question){ names, count });
    struct trial trial = verdict(TRIAL_FAILED, "PAPI crashed when it was tried", NULL);
    if (answer.size == sizeof trial)
        memcpy(&trial, answer.bytes, sizeof trial);
    buffer_free(&answer);
    return trial;
}

char *trial_catalogue(void)
{
    struct buffer answer = ask_child(answer_catalogue, NULL);
    return buffer_text(&answer);
}

#else

struct trial trial_run(const char *const *names, size_t count)
{
    (void)names, (void)count;
    return (struct trial){ .cause = "this installation was built without PAPI" };
}

char *trial_catalogue(void)
{
    return memory_string("");
}

#endif
