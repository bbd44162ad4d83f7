#include "measure/lookout/threads.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/seen_format.h"
#include "measure/lookout/walk.h"
#include "measure/process_status.h"
#include "measure/shared/usage.h"

enum { MOST_NODES = 8192 };

struct look {
    struct watched_threads *threads;
    pid_t pid;
    uint64_t time;
    struct remote *remote; /* once a stack is to be walked */
    struct buffer rows;
};

void threads_free(struct watched_threads *threads)
{
    key_table_free(&threads->ids);
    key_table_free(&threads->nodes);
    string_table_free(&threads->modules);
    buffer_free(&threads->definitions);
    free(threads->list);
    *threads = (struct watched_threads){ .process_start = threads->process_start };
}

static void define(struct watched_threads *threads, enum log_definition type, struct buffer *fields)
{
    buffer_varint(&threads->definitions, type);
    buffer_varint(&threads->definitions, fields->size);
    buffer_add(&threads->definitions, fields->bytes, fields->size);
    buffer_free(fields);
}

static uint64_t module_number(struct watched_threads *threads, const struct remote_module *module)
{
    const uint32_t known = threads->modules.count,
                   number = string_table_add(&threads->modules, module->id);
    struct buffer fields = { 0 };
    if (number == known) {
        buffer_varint(&fields, LOG_FIRST_MODULE + number);
        buffer_string(&fields, module->id);
        buffer_string(&fields, module->path);
        define(threads, LOG_MODULE, &fields);
    }
    return LOG_FIRST_MODULE + number;
}

static uint32_t child_of(struct watched_threads *threads, uint32_t parent, uint64_t module,
                         uint64_t offset)
{
    const uint64_t key[] = { parent, module, offset };
    const uint32_t known = threads->nodes.count, number = key_table_add(&threads->nodes, key);
    struct buffer fields = { 0 };
    for (size_t i = 0; number == known && i < LENGTH(key); i++)
        buffer_varint(&fields, key[i]);
    if (number == known)
        define(threads, LOG_NODE, &fields);
    return number + 1;
}

/* The kernel's line is a call's number and arguments, if it is in one, and the two registers. */
static uint32_t find_node(struct look *look, const char *folder)
{
    char line[256];
    struct walked stack;
    usage_read(folder, "syscall", line, sizeof line);
    char *pc = strrchr(line, ' '), *sp = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    if (!sp)
        return 0;
    look->remote = look->remote ? look->remote : remote_open(look->pid);
    walk_stack(look->remote, strtoul(pc, NULL, 16) + (*line == '-'), strtoul(sp, NULL, 16), &stack);
    if (!remote_module_at(look->remote, *stack.addresses))
        return 0;
    uint32_t node =
        stack.is_whole ? 0 : child_of(look->threads, 0, LOG_MARKER_MODULE, LOG_PARTIAL_STACK);
    while (stack.depth--) {
        const uintptr_t address = stack.addresses[stack.depth];
        const struct remote_module *module = remote_module_at(look->remote, address);
        if (!module)
            node = child_of(look->threads, node, LOG_ANONYMOUS_MODULE, 0);
        else if (strncmp(path_base(module->path), "libtview-", strlen("libtview-")) != 0)
            node = child_of(look->threads, node, module_number(look->threads, module),
                            address - module->bias);
    }
    return node;
}

/* Its letter, and how often it has left a CPU. */
static char read_state(const char *folder, uint64_t *switches)
{
    char text[8192];
    usage_read(folder, "status", text, sizeof text);
    *switches = usage_number(usage_field(text, "\nvoluntary_ctxt_switches:")) +
                usage_number(usage_field(text, "\nnonvoluntary_ctxt_switches:"));
    return *usage_field(text, "\nState:");
}

static uint64_t cpu_time_of(const char *folder)
{
    struct process_status status;
    return process_status_read(folder, &status) ? status.cpu_time : UINT64_MAX;
}

/*
 * A stack counts only if its thread has not stirred while it was read. One that was woken but has
 * had no CPU yet, as after the signal that kills it, is still where it was.
 */
static void look_at_thread(struct look *look, const char *folder)
{
    struct watched_threads *threads = look->threads;
    const uint32_t id = (uint32_t)usage_number(path_base(folder)),
                   number = key_table_add(&threads->ids, &id);
    uint64_t switches, later;
    char state = read_state(folder, &switches);
    threads->list =
        memory_grow(threads->list, &threads->capacity, number + 1, sizeof *threads->list);
    struct watched_thread *thread = &threads->list[number];
    if (!state || state == 'Z' || state == 'X')
        return;
    bool is_still = thread->since && switches == thread->switches &&
                    (state != 'R' || cpu_time_of(folder) == thread->cpu_time);
    if (!is_still && state != 'R') {
        *thread = (struct watched_thread){ switches, cpu_time_of(folder), look->time,
                                           find_node(look, folder), state == 'T' || state == 't' };
        is_still = read_state(folder, &later) == state && later == switches;
    }
    if (!is_still)
        *thread = (struct watched_thread){ 0 };
    buffer_varint(&look->rows, id);
    buffer_varint(&look->rows, !is_still            ? THREAD_RUNS
                               : thread->is_stopped ? THREAD_STOPPED
                                                    : THREAD_BLOCKED);
    buffer_varint(&look->rows, thread->since);
    buffer_varint(&look->rows, thread->node);
}

bool threads_look(struct watched_threads *threads, const struct log_header *log,
                  struct buffer *section)
{
    char *folder = memory_printf("/proc/%u", log->pid), *tasks = path_join(folder, "task");
    struct look look = { threads, (pid_t)log->pid,
                         .time = clock_ns(CLOCK_MONOTONIC) - log->start_monotonic };
    struct process_status status;
    struct file_list all = { 0 };
    if (threads->nodes.count > MOST_NODES || threads->ids.count > MOST_NODES)
        threads_free(threads);
    threads->ids.key_size = sizeof(uint32_t);
    threads->nodes.key_size = 3 * sizeof(uint64_t);
    if (process_status_read(folder, &status) &&
        (!threads->process_start || threads->process_start == status.start)) {
        threads->process_start = status.start;
        file_list(&all, tasks, &(struct error){ 0 });
    }
    for (size_t i = 0; i < all.count; i++)
        look_at_thread(&look, all.paths[i]);
    /* One that is being killed has woken all its threads. */
    const bool exists =
        look.rows.size && process_status_read(folder, &status) && !status.is_exiting;
    if (exists) {
        section->size = 0;
        buffer_varint(section, look.time);
        buffer_varint(section, log->cpu_time);
        buffer_varint(section, threads->definitions.size);
        buffer_add(section, threads->definitions.bytes, threads->definitions.size);
        buffer_add(section, look.rows.bytes, look.rows.size);
    }
    const bool is_there = all.count;
    remote_close(look.remote);
    buffer_free(&look.rows);
    file_list_free(&all);
    free(tasks);
    free(folder);
    return is_there;
}
