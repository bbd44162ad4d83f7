#include "measure/counter_trial.h"

#include <papi.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log_format.h"
#include "common/memory.h"
#include "config.h"
#include "measure/papi_formula.h"
#include "measure/shared/library.h"

enum { TRIAL_THRESHOLD = 100000, TRIAL_LIMIT_NS = 50 * 1000 * 1000 };

/* clang-format off */
#define PAPI_FUNCTIONS(X)                                                                          \
    X(library_init) X(strerror) X(event_name_to_code) X(event_code_to_name) X(get_event_info)      \
    X(enum_event) X(get_event_component) X(get_component_info) X(create_eventset)                  \
    X(destroy_eventset) X(cleanup_eventset) X(add_event) X(overflow) X(start) X(stop)
/* clang-format on */

static struct {
#define X(name) __typeof__(&PAPI_##name) name; /* NOLINT(bugprone-macro-parentheses) */
    PAPI_FUNCTIONS(X)
#undef X
} papi;

struct question {
    const char *const *names;
    size_t count;
    bool on_overflow;
};

static volatile sig_atomic_t overflowed;
static struct encoding opened; /* the counters of PAPI's latest event set */

/* Stands in front of libc's, since PAPI has no call that tells how it encodes an event. Like
 * libc's it takes six arguments however many were given: the sixth may be any word of the stack. */
__attribute__((no_sanitize_address)) long syscall(long number, ...)
{
    long a[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < LENGTH(a); i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    long (*const next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    const long result = next(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (number != SYS_perf_event_open || result < 0)
        return result;
    if ((int)a[3] == -1) /* no group leader: PAPI opens the whole set anew after each change */
        opened = (struct encoding){ 0 };
    const struct perf_event_attr *attributes = (const struct perf_event_attr *)a[0];
    if (attributes->type != PERF_TYPE_SOFTWARE && attributes->type != PERF_TYPE_HARDWARE)
        opened.processor = encoding_this_processor();
    if (opened.term_count < MAX_TERMS)
        opened.terms[opened.term_count++] = term_from_attributes(attributes);
    return result;
}

/* Returns NULL, or why it could not. */
static const char *load_papi(void)
{
    void *library = library_open(PAPI_LIBRARY);
    if (!library)
        return dlerror();
#define X(name)                                                                                    \
    if (!(papi.name = (__typeof__(papi.name))dlsym(library, "PAPI_" #name)))                       \
        return dlerror();
    PAPI_FUNCTIONS(X)
#undef X
    return papi.library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? NULL
                                                                   : "PAPI_library_init failed";
}

static void note_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)event_set, (void)address, (void)vector, (void)context;
    overflowed = 1;
}

static struct trial verdict(enum trial_verdict kind, const char *cause, const char *detail)
{
    struct trial trial = { .verdict = kind, .encoding = opened };
    snprintf(trial.cause, sizeof trial.cause, "%.100s%s%.150s", cause, detail ? ": " : "",
             detail ? detail : "");
    return trial;
}

static bool is_kernel_only(const struct term *term)
{
    enum { CGROUP_SWITCHES = 11 };
    return term->type == PERF_TYPE_SOFTWARE
               ? term->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                     term->config == PERF_COUNT_SW_CPU_MIGRATIONS || term->config == CGROUP_SWITCHES
               : term->type == PERF_TYPE_TRACEPOINT || term_attributes(term, 0).exclude_user;
}

/* For the only event of a set. */
static struct trial examine(int code, bool on_overflow)
{
    static PAPI_event_info_t info;
    if (papi.get_event_component(code) != 0)
        return verdict(TRIAL_FAILED, "it is no CPU event, so it cannot be counted by thread", NULL);
    const bool is_derived = !IS_NATIVE(code) && papi.get_event_info(code, &info) == PAPI_OK;
    if (opened.term_count != (is_derived ? info.count : 1) ||
        (is_derived && !papi_formula_apply(&opened, info.derived, info.postfix)))
        return verdict(TRIAL_FAILED, "PAPI computes it in a way that is no plain sum of counters",
                       NULL);
    if (on_overflow && (opened.term_count > 1 || opened.terms[0].factor != 1))
        return verdict(TRIAL_FAILED,
                       "PAPI computes it from other counters, so it cannot overflow; "
                       "hwcsamp can read it",
                       NULL);
    if (is_kernel_only(opened.terms))
        return verdict(TRIAL_FAILED, ONLY_IN_KERNEL, NULL);
    return verdict(TRIAL_WORKS, "", NULL);
}

static struct trial add_event(int set, const char *name, int *code)
{
    if (papi.event_name_to_code(name, code) != PAPI_OK) {
        const PAPI_component_info_t *cpu = papi.get_component_info(0);
        if (cpu && cpu->disabled && strncasecmp(name, "perf::", strlen("perf::")) == 0)
            return verdict(TRIAL_UNKNOWN,
                           "there is no such event without PAPI, which counts nothing here",
                           cpu->disabled_reason);
        if (cpu && cpu->disabled && strncmp(name, "PAPI_", 5) != 0)
            return verdict(TRIAL_UNAVAILABLE, "PAPI counts nothing here", cpu->disabled_reason);
        return verdict(TRIAL_UNKNOWN, "PAPI knows no such event", NULL);
    }
    const int result = papi.add_event(set, *code);
    return result == PAPI_OK
               ? verdict(TRIAL_WORKS, "", NULL)
               : verdict(TRIAL_UNAVAILABLE, "PAPI cannot count it here", papi.strerror(result));
}

/* An event that any busy loop causes must be seen to overflow; a rare one need only start. */
static struct trial count(int set, struct trial trial, bool must_overflow)
{
    const int result = papi.start(set);
    if (result != PAPI_OK)
        return verdict(TRIAL_UNAVAILABLE, "PAPI cannot start it", papi.strerror(result));
    overflowed = 0;
    const uint64_t limit = clock_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_LIMIT_NS;
    while (must_overflow && !overflowed && clock_ns(CLOCK_THREAD_CPUTIME_ID) < limit)
        for (volatile int spin = 0; spin < 10000; spin++) {
        }
    long long values[LOG_MAX_EVENTS];
    papi.stop(set, values);
    if (must_overflow && !overflowed)
        return verdict(TRIAL_UNAVAILABLE, "its counter never overflowed in a trial", NULL);
    return trial;
}

static struct trial try_events(const struct question *question)
{
    int set = PAPI_NULL, code = 0;
    const char *name = question->names[0];
    opened = (struct encoding){ 0 };
    struct trial trial = verdict(TRIAL_WORKS, "", NULL);
    if (papi.create_eventset(&set) != PAPI_OK)
        return verdict(TRIAL_UNAVAILABLE, "PAPI cannot create an event set", NULL);
    for (size_t i = 0; i < question->count && trial.verdict == TRIAL_WORKS; i++)
        trial = add_event(set, question->names[i], &code);
    if (trial.verdict == TRIAL_WORKS && question->count == 1)
        trial = examine(code, question->on_overflow);
    if (trial.verdict == TRIAL_WORKS && question->on_overflow) {
        const int result = papi.overflow(set, code, TRIAL_THRESHOLD, 0, note_overflow);
        if (result != PAPI_OK)
            trial = verdict(TRIAL_UNAVAILABLE, "PAPI cannot sample it", papi.strerror(result));
    }
    if (trial.verdict == TRIAL_WORKS)
        trial =
            count(set, trial,
                  question->on_overflow && (encoding_is_clock(&trial.encoding) ||
                                            strstr(name, "TOT_CYC") || strstr(name, "TOT_INS")));
    papi.cleanup_eventset(set);
    papi.destroy_eventset(&set);
    return trial;
}

static void answer_trial(const struct question *question, struct buffer *answer)
{
    const char *failure = load_papi();
    const struct trial trial =
        failure ? verdict(TRIAL_FAILED, "PAPI cannot be loaded", failure) : try_events(question);
    buffer_add(answer, &trial, sizeof trial);
}

static bool works(const char *name, bool on_overflow)
{
    return try_events(&(struct question){ &name, 1, on_overflow }).verdict == TRIAL_WORKS;
}

static void answer_catalogue(const struct question *unused, struct buffer *answer)
{
    (void)unused;
    static const int families[] = { PAPI_PRESET_MASK, PAPI_NATIVE_MASK };
    if (load_papi())
        return;
    for (size_t i = 0; i < LENGTH(families); i++) {
        int code = families[i];
        for (int more = papi.enum_event(&code, PAPI_ENUM_FIRST); more == PAPI_OK;
             more = papi.enum_event(&code, PAPI_ENUM_EVENTS)) {
            char name[PAPI_HUGE_STR_LEN];
            if (papi.event_code_to_name(code, name) == PAPI_OK)
                buffer_printf(answer, "%c%s\n",
                              works(name, true)    ? '+'
                              : works(name, false) ? '='
                                                   : '-',
                              name);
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

struct trial trial_run(const char *const *names, size_t count, bool on_overflow)
{
    struct buffer answer = ask_child(answer_trial, &(struct question){ names, count, on_overflow });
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
