/*
 * A new thread takes any lane that is free, so lanes tell how many ran at once, but not which
 * thread takes over whose job. Where threads come in steps that fill all reused lanes, the order of
 * their creation tells that.
 */
#include "db/query/workers.h"

#include <stdlib.h>

#include "common/memory.h"
#include "db/query/collected.h"
#include "db/query/pile.h"

enum { HELPER_RATIO = 20 };

struct lane {
    uint32_t first, threads, selected;
    uint32_t step; /* the latest that had it, from 1 */
    uint64_t cost;
};

struct process {
    struct profile *profile;
    uint32_t metric;
    struct pile lanes;
    uint32_t *team; /* the threads of the reused lanes that matter, in order */
    size_t count, width;
};

static struct lane *lane_of(struct process *process, uint32_t thread)
{
    const struct thread own = database_thread(profile_database(process->profile), thread);
    const uint32_t lane = own.is_gpu_stream ? 0 : own.lane;
    return pile_get(&process->lanes, (uint32_t[4]){ lane, lane ? 0 : thread });
}

static uint64_t cost_of(const struct process *process, uint32_t thread)
{
    return profile_has_thread(process->profile, thread)
               ? profile_thread_total(process->profile, thread, process->metric)
               : 0;
}

static void follow_lanes(struct process *process, struct range threads, struct workers *workers)
{
    uint64_t most = 0;
    for (uint32_t i = (uint32_t)threads.start; i < threads.end; i++) {
        struct lane *lane = lane_of(process, i);
        const bool is_selected = profile_has_thread(process->profile, i);
        lane->first = is_selected && !lane->selected++ ? i : lane->first;
        lane->threads++;
        lane->cost += cost_of(process, i);
        most = lane->cost > most ? lane->cost : most;
        workers->first[i] = is_selected ? lane->first : i;
    }
    for (uint32_t i = (uint32_t)threads.start; i < threads.end; i++) {
        const struct lane *lane = lane_of(process, i);
        if (lane->threads < 2 || lane->cost < most / HELPER_RATIO || !lane->selected)
            continue;
        process->team[process->count++] = i;
        process->width += i == lane->first;
        workers->has_successors |= lane->selected > 1 && lane->cost;
    }
}

/* A short thread may be over before its neighbour starts, so not every step need fill the lanes. */
static bool has_steps(struct process *process, uint64_t length)
{
    const size_t steps = process->count / process->width;
    size_t full = 0;
    if (process->count % process->width)
        return false;
    for (uint32_t step = 1; step <= steps; step++) {
        size_t used = 0;
        for (size_t i = (step - 1) * process->width; i < step * process->width; i++) {
            struct lane *lane = lane_of(process, process->team[i]);
            used += lane->step != step;
            lane->step = step;
        }
        full += used == process->width;
    }
    for (size_t place = 0; length && place < process->width; place++) {
        uint64_t cost = 0;
        for (size_t i = place; i < process->count; i += process->width)
            cost += cost_of(process, process->team[i]);
        if (cost > length + length / HELPER_RATIO)
            return false;
    }
    return full > steps / 2;
}

static void follow_steps(const struct process *process, struct workers *workers)
{
    for (size_t place = 0; place < process->width; place++) {
        uint32_t first = UINT32_MAX;
        for (size_t i = place; i < process->count; i += process->width) {
            const uint32_t thread = process->team[i];
            if (profile_has_thread(process->profile, thread))
                workers->first[thread] = first = first < thread ? first : thread;
        }
    }
}

struct workers workers_find(struct profile *profile, uint32_t metric, uint64_t length)
{
    const uint64_t count = profile_overview(profile)->threads;
    struct workers workers = { .first = memory_new(count, sizeof *workers.first) };
    uint32_t *team = memory_new(count, sizeof *team);
    for (struct range threads = { 0, 0 }; threads.end < count;) {
        struct process process = { profile, metric, { .size = sizeof(struct lane) }, .team = team };
        threads = collected_process(profile_database(profile), (uint32_t)threads.end);
        follow_lanes(&process, threads, &workers);
        if (process.width > 1 && has_steps(&process, length))
            follow_steps(&process, &workers);
        else
            workers.is_arbitrary |= process.width > 1;
        pile_free(&process.lanes);
    }
    free(team);
    return workers;
}
