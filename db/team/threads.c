/* A team of threads, whose messages wait in one list. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/team/team.h"

struct letter {
    uint32_t from, to;
    struct buffer bytes;
    struct letter *next;
};

struct office {
    pthread_mutex_t lock;
    pthread_cond_t news;
    struct letter *letters; /* the oldest first */
    uint32_t size;
    team_work *work;
    void *state;
};

struct worker {
    struct team team;
    pthread_t thread;
};

static struct letter **find(struct office *office, uint32_t from, uint32_t to)
{
    struct letter **link = &office->letters;
    while (*link && ((*link)->from != from || (*link)->to != to))
        link = &(*link)->next;
    return link;
}

static void post(struct office *office, uint32_t from, uint32_t to, const struct buffer *out)
{
    struct letter *letter = memory_new(1, sizeof *letter);
    *letter = (struct letter){ .from = from, .to = to };
    buffer_add(&letter->bytes, out->bytes, out->size);
    pthread_mutex_lock(&office->lock);
    *find(office, TEAM_NOBODY, TEAM_NOBODY) = letter;
    pthread_cond_broadcast(&office->news);
    pthread_mutex_unlock(&office->lock);
}

static void collect(struct office *office, uint32_t from, uint32_t to, struct buffer *in)
{
    struct letter **link;
    pthread_mutex_lock(&office->lock);
    while (!*(link = find(office, from, to)))
        pthread_cond_wait(&office->news, &office->lock);
    struct letter *letter = *link;
    *link = letter->next;
    pthread_mutex_unlock(&office->lock);
    buffer_free(in);
    *in = letter->bytes;
    free(letter);
}

static void exchange(struct team *team, uint32_t to, const struct buffer *out, uint32_t from,
                     struct buffer *in)
{
    if (to != TEAM_NOBODY)
        post(team->state, team->member, to, out);
    if (from != TEAM_NOBODY)
        collect(team->state, from, team->member, in);
}

static void *help(void *opaque)
{
    struct team *team = opaque;
    struct office *office = team->state;
    struct error err;
    progress_mute();
    pthread_mutex_lock(&office->lock); /* until it is known how many could be started */
    team->size = office->size;
    pthread_mutex_unlock(&office->lock);
    office->work(team, office->state, &err);
    return NULL;
}

bool team_of_threads(uint32_t size, team_work *work, void *state, struct error *err)
{
    struct office office = {
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 1, work, state
    };
    struct worker *workers = memory_new(size, sizeof *workers);
    for (uint32_t i = 0; i < size; i++)
        workers[i].team = (struct team){ i, 0, true, exchange, &office };
    sigset_t all, mask; /* signals are the leader's */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_mutex_lock(&office.lock);
    while (office.size < size && pthread_create(&workers[office.size].thread, NULL, help,
                                                &workers[office.size].team) == 0)
        office.size++;
    pthread_mutex_unlock(&office.lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    workers->team.size = office.size;
    const bool ok = work(&workers->team, state, err);
    for (uint32_t i = 1; i < office.size; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
    return ok;
}
