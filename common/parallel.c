#include "common/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"

struct shared_loop {
    parallel_round *round;
    void *state;
    size_t count;
    atomic_size_t next;
    atomic_uint helpers;
};

static void take_items(struct shared_loop *loop, unsigned worker)
{
    for (size_t item; (item = loop->next++) < loop->count;)
        loop->round(loop->state, item, worker);
}

static void *help(void *argument)
{
    struct shared_loop *loop = argument;
    take_items(loop, ++loop->helpers);
    return NULL;
}

void parallel_for(size_t count, unsigned jobs, parallel_round *round, void *state)
{
    struct shared_loop loop = { .round = round, .state = state, .count = count };
    const size_t wanted = jobs < count ? jobs : count;
    pthread_t *threads = memory_new(wanted, sizeof *threads);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, help, &loop) == 0)
        started++;
    take_items(&loop, 0);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}
