#include "measure/mpi/communicators.h"

#include <stdlib.h>

#include "measure/mpi/library.h"

enum { SAMPLED_RANKS = 8, ID_BITS = 48 };

struct namesakes {
    struct link link;
    uint64_t count;
};

static struct map known[2]; /* communicators, windows */
static struct map retired;  /* the latest for each handle */
static struct map namesakes;
static mpi_handle world_group;

static int world_rank_of(mpi_handle group, int rank)
{
    int world_rank = NO_PEER;
    mpi.Group_translate_ranks(group, 1, &rank, world_group, &world_rank);
    return world_rank < 0 ? NO_PEER : world_rank;
}

/* Some members stand for all, since translating a rank may take as long as the job is large. */
static uint64_t signature_of(mpi_handle group)
{
    int size = 0;
    mpi.Group_size(group, &size);
    uint64_t signature = (uint64_t)size;
    for (int64_t i = 0; i < SAMPLED_RANKS && size; i++)
        signature = key_mix(
            signature, (uint64_t)world_rank_of(group, (int)(i * (size - 1) / (SAMPLED_RANKS - 1))));
    return signature;
}

/* Until then, `id` is the lineage. */
static void describe(struct communicator *c)
{
    int is_inter = 0;
    (c->is_window ? mpi.Win_get_group : mpi.Comm_group)(c->handle, &c->group);
    mpi.Group_rank(c->group, &c->rank);
    mpi.Group_size(c->group, &c->size);
    uint64_t signature = signature_of(c->group);
    if (!c->is_window)
        mpi.Comm_test_inter(c->handle, &is_inter);
    if (is_inter) {
        mpi.Group_free(&c->group);
        mpi.Comm_remote_group(c->handle, &c->group);
        signature += signature_of(c->group);
    }
    mpi.Group_size(c->group, &c->peer_count);
    struct namesakes *alike = c->id ? NULL : map_get(&namesakes, signature, sizeof *alike);
    c->id = key_mix(alike ? alike->count++ : c->id, signature) >> (64 - ID_BITS);
    c->is_inter = is_inter;
    c->is_described = true;
}

void communicators_start(void)
{
    mpi.Comm_group(mpi.abi.world, &world_group);
    struct communicator *world = communicator_find(mpi.abi.world, false, 0);
    if (world)
        world->id = 0;
}

struct communicator *communicator_find(mpi_handle handle, bool is_window, uint64_t order)
{
    struct communicator *c = is_window ? NULL : map_find(&retired, handle);
    if (c && c->freed_at > order)
        return c;
    if (!(c = map_find(&known[is_window], handle))) {
        communicator_add(handle, is_window, 0, false);
        c = map_find(&known[is_window], handle);
    }
    if (c && !c->is_described)
        describe(c);
    return c;
}

struct communicator *communicator_known(mpi_handle handle)
{
    return map_find(&known[false], handle) ? communicator_find(handle, false, UINT64_MAX) : NULL;
}

void communicator_add(mpi_handle handle, bool is_window, uint64_t lineage, bool is_ready)
{
    communicator_remove(handle, is_window);
    struct communicator *c = map_add(&known[is_window], handle, sizeof *c);
    if (!c)
        return;
    *c = (struct communicator){ c->link, handle, is_window, .users = 1, .id = lineage };
    /* Those without a parent are counted, in an order that only their creation has on all ranks. */
    if (is_ready && !lineage)
        describe(c);
}

void communicator_remove(mpi_handle handle, bool is_window)
{
    struct communicator *c = map_find(&known[is_window], handle);
    if (c)
        map_remove(&known[is_window], &c->link);
    communicator_release(c);
}

void communicator_retire(mpi_handle handle, uint64_t order)
{
    struct communicator *c = communicator_find(handle, false, order),
                        *older = map_find(&retired, handle);
    if (older)
        map_remove(&retired, &older->link);
    communicator_release(older);
    if (!c)
        return;
    map_remove(&known[false], &c->link);
    c->freed_at = order;
    if (!map_insert(&retired, &c->link))
        communicator_release(c);
}

void communicator_hold(struct communicator *communicator)
{
    if (communicator)
        communicator->users++;
}

void communicator_release(struct communicator *communicator)
{
    if (!communicator || --communicator->users)
        return;
    if (communicator->is_described)
        mpi.Group_free(&communicator->group);
    map_free(&communicator->peers);
    free(communicator);
}

struct peer *communicator_peer(struct communicator *communicator, int rank)
{
    if (!communicator || rank < 0 || rank >= communicator->peer_count)
        return NULL;
    struct peer *peer = map_find(&communicator->peers, (uint64_t)rank);
    if (!peer && (peer = map_add(&communicator->peers, (uint64_t)rank, sizeof *peer)))
        peer->world_rank = communicator->id ? world_rank_of(communicator->group, rank) : rank;
    return peer;
}
