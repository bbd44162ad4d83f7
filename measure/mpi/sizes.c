/*
 * A collective's `bytes` are those that mpiP gives, where it gives any: the block in its arguments,
 * or the sum of an array of them. An argument is read only on the ranks where MPI reads it.
 */
#include "measure/mpi/sizes.h"

#include "measure/runtime/log_file.h"

/* A type that was freed, while other threads may have been in calls that use it. */
struct freed_type {
    struct link link;
    uint64_t order;
    int64_t size;
};

static struct map freed_types;

void sizes_retire_type(mpi_handle type, uint64_t order)
{
    struct freed_type *freed = map_get(&freed_types, type, sizeof *freed);
    if (!freed)
        return;
    freed->order = order;
    mpi.Type_size_x(type, &freed->size);
}

static uint64_t count_of(const struct call *call, enum side side, int index)
{
    const char one = side == SENT ? 'n' : 'm', several = side == SENT ? 'N' : 'M';
    const bool is_large = call->type->is_large;
    if (call_has(call, several))
        return is_large ? (uint64_t)((const int64_t *)call_pointer(call, several))[index]
                        : (uint64_t)((const int *)call_pointer(call, several))[index];
    if (!call_has(call, one))
        return 1;
    const uint64_t count =
        is_large ? (uint64_t)call_argument(call, one) : (uint64_t)call_int(call, one);
    return call_has(call, 'p') ? count * (uint64_t)call_int(call, 'p') : count;
}

static uint64_t size_of(const struct call *call, enum side side, int index)
{
    const char one = side == SENT ? 'y' : 'z', several = side == SENT ? 'Y' : 'Z';
    int64_t size = 0;
    const mpi_handle type = call_has(call, several)
                                ? handle_at(call_pointer(call, several), (size_t)index)
                                : handle_of(call_argument(call, one));
    const struct freed_type *freed = map_find(&freed_types, type);
    if (freed && freed->order > call->newest_request)
        size = freed->size;
    else
        mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)size : 0;
}

uint64_t sizes_block(const struct call *call, enum side side, int index)
{
    const uint64_t count = count_of(call, side, index);
    return count ? count * size_of(call, side, index) : 0;
}

static bool has_array(const struct call *call, enum side side)
{
    return call_has(call, side == SENT ? 'N' : 'M');
}

static uint64_t all_blocks(const struct call *call, enum side side, int count)
{
    if (!has_array(call, side))
        return count ? sizes_block(call, side, 0) * (uint64_t)count : 0;
    const bool has_types = call_has(call, side == SENT ? 'Y' : 'Z');
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += has_types ? sizes_block(call, side, i) : count_of(call, side, i);
    return has_types || !sum ? sum : sum * size_of(call, side, 0);
}

/* A grid that is not periodic has neighbours that are none. */
static uint64_t grid_blocks(const struct call *call, enum side side, mpi_handle grid)
{
    int dimensions = 0, neighbours[2];
    uint64_t sum = 0;
    mpi.Cartdim_get(grid, &dimensions);
    for (int i = 0; i < dimensions; i++) {
        mpi.Cart_shift(grid, i, 1, &neighbours[0], &neighbours[1]);
        for (int n = 0; n < 2; n++)
            sum += neighbours[n] == mpi.abi.proc_null ? 0 : sizes_block(call, side, 2 * i + n);
    }
    return sum;
}

static uint64_t neighbour_blocks(const struct call *call, enum side side,
                                 const struct communicator *c)
{
    int topology = 0, counts[2] = { 0, 0 }, is_weighted;
    mpi.Topo_test(c->handle, &topology);
    if (topology == mpi.abi.cartesian)
        return grid_blocks(call, side, c->handle);
    if (topology == mpi.abi.graph)
        mpi.Graph_neighbors_count(c->handle, c->rank, &counts[side]);
    else
        mpi.Dist_graph_neighbors_count(c->handle, &counts[RECEIVED], &counts[SENT], &is_weighted);
    return all_blocks(call, side, counts[side]);
}

static bool is_in_place(const struct call *call, char buffer)
{
    return (uintptr_t)call_argument(call, buffer) == mpi.abi.in_place;
}

/* What a rank puts into a gather. */
static uint64_t own_block(const struct call *call, int rank)
{
    return is_in_place(call, 's') ? sizes_block(call, RECEIVED, rank) : sizes_block(call, SENT, 0);
}

static void size_rooted(const struct call *call, struct message *m)
{
    const struct communicator *c = m->communicator;
    const int root = call_int(call, 'R');
    const struct peer *peer = communicator_peer(m->communicator, root);
    const enum call_kind kind = call->type->kind;
    const bool is_member = root >= 0; /* and not in the root's group of an intercommunicator */
    m->is_root = c->is_inter ? root == mpi.abi.root : root == c->rank;
    m->peer = m->is_root ? log_header->rank : peer ? peer->world_rank : NO_PEER;
    m->action = kind == CALL_BCAST || kind == CALL_SCATTER ? ACTION_ONE_TO_ALL : ACTION_ALL_TO_ONE;
    if (!m->is_root && !is_member)
        return;
    if (kind == CALL_BCAST || kind == CALL_REDUCE) {
        m->bytes = sizes_block(call, SENT, 0);
        m->received = m->is_root == (kind == CALL_REDUCE) ? m->bytes : 0;
    } else if (kind == CALL_GATHER) {
        m->received = m->is_root ? all_blocks(call, RECEIVED, c->peer_count) : 0;
        m->bytes = is_member ? own_block(call, c->rank) : m->received;
    } else if (m->is_root) {
        m->bytes = has_array(call, SENT) ? all_blocks(call, SENT, c->peer_count)
                                         : sizes_block(call, SENT, 0);
        m->received = is_member ? sizes_block(call, SENT, c->rank) : 0;
    } else {
        m->bytes = m->received = sizes_block(call, RECEIVED, 0);
    }
}

static void size_exchange(const struct call *call, struct message *m)
{
    const struct communicator *c = m->communicator;
    const enum side sent = is_in_place(call, 's') ? RECEIVED : SENT;
    switch (call->type->kind) {
    case CALL_ALLGATHER:
        m->bytes = own_block(call, c->rank);
        m->received = all_blocks(call, RECEIVED, c->peer_count);
        break;
    case CALL_ALLTOALL:
        m->bytes = all_blocks(call, sent, has_array(call, sent) ? c->peer_count : 1);
        m->received = all_blocks(call, RECEIVED, c->peer_count);
        break;
    case CALL_REDUCE_SCATTER:
        m->bytes = all_blocks(call, RECEIVED, has_array(call, RECEIVED) ? c->size : 1);
        m->received = sizes_block(call, RECEIVED, c->rank);
        break;
    default:
        m->bytes = m->received = sizes_block(call, SENT, 0);
    }
}

void sizes_of_collective(const struct call *call, struct message *m)
{
    const enum call_kind kind = call->type->kind;
    const struct communicator *c = m->communicator;
    if (kind == CALL_BARRIER || kind == CALL_CREATE) {
        m->action = ACTION_BARRIER;
        m->is_sure = kind == CALL_BARRIER && !c->is_window && !c->is_inter;
        return;
    }
    if (call_has(call, 'R')) {
        size_rooted(call, m);
    } else if (kind == CALL_NEIGHBOUR_ALLGATHER || kind == CALL_NEIGHBOUR_ALLTOALL) {
        m->action = ACTION_NEIGHBOURS;
        m->bytes =
            has_array(call, SENT) ? neighbour_blocks(call, SENT, c) : sizes_block(call, SENT, 0);
        m->received = neighbour_blocks(call, RECEIVED, c);
    } else {
        m->action = kind == CALL_SCAN ? ACTION_SCAN : ACTION_ALL_TO_ALL;
        size_exchange(call, m);
    }
    m->is_sure = m->bytes && !c->is_inter && m->action < ACTION_SCAN && !has_array(call, SENT) &&
                 !has_array(call, RECEIVED);
}
