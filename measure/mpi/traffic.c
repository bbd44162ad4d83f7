#include "measure/mpi/traffic.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "measure/mpi/sizes.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"

enum { MOST_NAMESAKES = 32, START_BITS = 32 };

/* A request, or a message that a probe has matched. Libraries give many finished ones one handle.
 */
struct request {
    struct link link;
    uint64_t order;
    const void *variable; /* that got its handle */
    bool is_persistent, is_exchange, is_active, was_cancelled;
    uint8_t count;
    struct request *next_changed;
    size_t first_message; /* of the call that started it, until that is recorded */
    struct message messages[];
};

static struct map requests, matched;
static _Atomic uint64_t latest_order;
static struct request *started, *ended; /* by the current call */

static _Atomic unsigned thread_count;

void traffic_begin_thread(void)
{
    thread_count++;
}

static bool has_threads(void)
{
    return atomic_load_explicit(&thread_count, memory_order_relaxed) > 1;
}

static uint64_t next_order(void)
{
    const uint64_t order = atomic_load_explicit(&latest_order, memory_order_relaxed) + 1;
    atomic_store_explicit(&latest_order, order, memory_order_relaxed);
    return order;
}

static bool save_handles(struct call *call, const void *handles, size_t count)
{
    struct mpi_thread *own = call->own;
    const size_t size = count * mpi.abi.handle_size;
    if (!handles || !room_for(&own->handles, &own->handle_capacity, size))
        return false;
    if (size)
        memcpy(own->handles, handles, size);
    call->handle_count = count;
    return true;
}

static size_t request_count(const struct call *call)
{
    return !call_has(call, 'Q') ? 1 : call_int(call, 'k') > 0 ? (size_t)call_int(call, 'k') : 0;
}

static void *requests_of(const struct call *call)
{
    return call_pointer(call, call_has(call, 'Q') ? 'Q' : 'q');
}

void traffic_before(struct call *call)
{
    const enum call_kind kind = call->type->kind;
    call->newest_request = atomic_load_explicit(&latest_order, memory_order_relaxed);
    if (kind == CALL_COMPLETE || kind == CALL_FORGET)
        save_handles(call, requests_of(call), request_count(call));
    else if (kind == CALL_MESSAGES && call_has(call, 'e'))
        save_handles(call, call_pointer(call, 'e'), 1);
    if (!call_has(call, 'S'))
        return;
    struct mpi_thread *own = call->own;
    long *status = &call->arguments[call->layout->of['S' - '!'] - 1];
    const bool are_several = call_has(call, 'Q') && call_has(call, 'i') == call_has(call, 'I');
    if ((uintptr_t)*status != (are_several ? mpi.abi.statuses_ignore : mpi.abi.status_ignore))
        return;
    if (!are_several || !call->handle_count)
        *status = are_several ? *status : (long)call->status;
    else if (room_for(&own->statuses, &own->status_capacity,
                      call->handle_count * mpi.abi.status_size))
        *status = (long)own->statuses;
    else
        call->handle_count = 0;
}

void traffic_before_free(const struct call *call)
{
    const bool is_window = call_has(call, 'W'), is_type = call_has(call, 'T');
    const void *variable = call_pointer(call, is_type ? 'T' : is_window ? 'W' : 'C');
    const mpi_handle handle = variable ? handle_at(variable, 0) : 0;
    if (!handle || handle == mpi.abi.world || handle == mpi.abi.comm_null ||
        handle == mpi.abi.type_null)
        return;
    if (!is_type && (is_window || !has_threads()))
        communicator_remove(handle, is_window);
    else if (has_threads())
        (is_type ? sizes_retire_type : communicator_retire)(handle, next_order());
}

static inline void emit(struct call *call, const struct message *message, enum mpi_stage stage)
{
    struct mpi_thread *own = call->own;
    const size_t size = (call->message_count + 1) * sizeof *message;
    if (size > own->message_capacity && !room_for(&own->messages, &own->message_capacity, size))
        return;
    struct message *copy = (struct message *)own->messages + call->message_count++;
    *copy = *message;
    copy->stage = (uint8_t)stage;
}

/*
 * The nth message that arrives from a rank cannot do so before that rank has begun its nth. The
 * calls of several threads are not counted in the order in which they began.
 */
static void count_between(struct message *m, struct peer *peer)
{
    const uint64_t own = (uint64_t)log_header->rank, other = (uint64_t)peer->world_rank;
    m->ordinal = 0;
    if (peer->world_rank == NO_PEER || other == own || has_threads())
        return;
    m->ordinal = m->action == ACTION_SEND ? ++peer->sent : ++peer->received;
    m->channel = key_mix(m->communicator->id,
                         m->action == ACTION_SEND ? own << 32 | other : other << 32 | own);
}

static void start_message(const struct call *call, struct message *m)
{
    m->total = m->pair = NULL;
    if (m->action >= ACTION_BARRIER && call->type->kind == CALL_START) {
        m->order++;
        m->ordinal++;
        return;
    }
    if (m->action >= ACTION_BARRIER) {
        m->order = m->ordinal = ++m->communicator->collectives;
        m->channel = m->communicator->id;
        return;
    }
    m->order = m->order && call->type->kind != CALL_START ? m->order : next_order();
    if (m->action == ACTION_SEND && m->partner)
        count_between(m, m->partner);
}

static void address_message(struct message *m, int rank)
{
    m->partner = communicator_peer(m->communicator, rank);
    m->peer = m->partner ? m->partner->world_rank : NO_PEER;
}

static void read_status(struct message *m, const void *status)
{
    int64_t size = 0;
    struct peer *peer =
        communicator_peer(m->communicator, status_field(status, mpi.abi.source_offset));
    mpi.Get_elements_x(status, mpi.abi.byte, &size);
    m->received = size > 0 && m->action == ACTION_RECEIVE ? (uint64_t)size : 0;
    m->bytes = m->is_silent ? 0 : m->received;
    m->tag = status_field(status, mpi.abi.tag_offset);
    m->peer = peer ? peer->world_rank : NO_PEER;
    if (peer && m->action == ACTION_RECEIVE)
        count_between(m, peer);
}

/* MPICH 4.0 leaves that of an MPI_Isendrecv empty, so what was posted has to stand for it. */
static void read_exchange_status(struct message *m, const void *status)
{
    int64_t size = 0;
    mpi.Get_elements_x(status, mpi.abi.byte, &size);
    if (size || status_field(status, mpi.abi.source_offset) ||
        status_field(status, mpi.abi.tag_offset)) {
        read_status(m, status);
        return;
    }
    if (m->received)
        process_note_once(NOTE_MPI_STATUS, "the library gave no size for what MPI_Isendrecv "
                                           "received, so the buffer's was counted");
    m->bytes = m->is_silent ? 0 : m->received;
    if (m->partner)
        count_between(m, m->partner);
}

static void start_request(struct call *call, struct request *request)
{
    request->is_active = true;
    request->was_cancelled = false;
    request->first_message = call->message_count;
    request->next_changed = started;
    started = request;
    for (struct message *m = request->messages; m < request->messages + request->count; m++) {
        start_message(call, m);
        emit(call, m, STAGE_START);
    }
}

static struct request *keep(struct map *map, mpi_handle handle, const struct message *messages,
                            unsigned count)
{
    struct request *request =
        map_add(map, handle, offsetof(struct request, messages) + count * sizeof *messages);
    if (!request)
        return NULL;
    request->order = next_order();
    request->count = (uint8_t)count;
    for (unsigned i = 0; i < count; i++) {
        request->messages[i] = messages[i];
        communicator_hold(messages[i].communicator);
    }
    return request;
}

/* Another thread may have got the same handle, once the call had freed it. */
static struct request *find(const struct map *map, const struct call *call, mpi_handle handle)
{
    struct request *request = map_find(map, handle);
    while (request && request->order > call->newest_request)
        request = map_next(request->link.next, handle);
    return request;
}

/* Of those that share its handle, the one that was put into the same variable. */
static struct request *find_saved(const struct call *call, size_t index)
{
    const mpi_handle handle = handle_at(call->own->handles, index);
    const void *variable = (const char *)requests_of(call) + index * mpi.abi.handle_size;
    struct request *newest = find(&requests, call, handle), *each = newest;
    for (int i = 0; each && i < MOST_NAMESAKES; i++, each = map_next(each->link.next, handle))
        if (each->variable == variable && each->order <= call->newest_request)
            return each;
    return newest;
}

static void retire(struct map *map, struct request *request)
{
    map_remove(map, &request->link);
    request->next_changed = ended;
    ended = request;
}

/* Does what the call does with its messages: all of it, their start, or nothing yet. */
static void perform(struct call *call, struct message *messages, unsigned count)
{
    if (call_has(call, 'q')) {
        struct request *request =
            count ? keep(&requests, handle_at(requests_of(call), 0), messages, count) : NULL;
        if (!request)
            return;
        request->variable = requests_of(call);
        request->is_exchange = call_has(call, 'd') && call_has(call, 'o');
        if (!(request->is_persistent = call_has(call, '!')))
            start_request(call, request);
        return;
    }
    for (struct message *m = messages; m < messages + count; m++) {
        start_message(call, m);
        if (m->action == ACTION_RECEIVE)
            read_status(m, call_pointer(call, 'S'));
        emit(call, m, STAGE_WHOLE);
    }
}

/* In two parts, since GCC would clear the whole with a string instruction that is slow to start. */
static inline void begin_message(struct message *m, enum mpi_action action, int tag,
                                 struct communicator *communicator)
{
    memset(m, 0, offsetof(struct message, order));
    memset((char *)m + offsetof(struct message, order), 0,
           sizeof *m - offsetof(struct message, order));
    m->action = (uint8_t)action;
    m->tag = tag;
    m->communicator = communicator;
}

static void exchange(struct call *call)
{
    struct message messages[2];
    unsigned count = 0;
    struct request *probed =
        call->handle_count ? find(&matched, call, handle_at(call->own->handles, 0)) : NULL;
    if (probed) {
        messages[count] = probed->messages[0];
        messages[count++].action = ACTION_RECEIVE;
        retire(&matched, probed);
    }
    struct communicator *c = call_has(call, 'c') ? call_communicator(call) : NULL;
    if (c && call_has(call, 'd') && call_int(call, 'd') != mpi.abi.proc_null) {
        begin_message(&messages[count], ACTION_SEND, call_int(call, 't'), c);
        messages[count].bytes = sizes_block(call, SENT, 0);
        address_message(&messages[count++], call_int(call, 'd'));
    }
    if (c && call_has(call, 'o') && call_int(call, 'o') != mpi.abi.proc_null) {
        begin_message(&messages[count], ACTION_RECEIVE, call_int(call, 'u'), c);
        messages[count].is_silent = count > 0;
        if (call_has(call, 'd') && call_has(call, 'q'))
            messages[count].received = sizes_block(call, call_has(call, 'm') ? RECEIVED : SENT, 0);
        address_message(&messages[count++], call_int(call, 'o'));
    }
    perform(call, messages, count);
}

static void probe(struct call *call)
{
    if (call_int(call, 'o') == mpi.abi.proc_null ||
        (call_has(call, 'f') && !*(int *)call_pointer(call, 'f')))
        return;
    struct message m = { ACTION_PROBE, .communicator = call_communicator(call) };
    if (!m.communicator)
        return;
    start_message(call, &m);
    read_status(&m, call_pointer(call, 'S'));
    emit(call, &m, STAGE_WHOLE);
    m.order = next_order(); /* the receive has its place in the queue from now on */
    if (call_has(call, 'e'))
        keep(&matched, handle_at(call_pointer(call, 'e'), 0), &m, 1);
}

static void end_request(struct call *call, size_t index, const void *status)
{
    struct request *request = index < call->handle_count ? find_saved(call, index) : NULL;
    if (!request || !request->is_active)
        return;
    int is_cancelled = 0;
    if (request->was_cancelled)
        mpi.Test_cancelled(status, &is_cancelled);
    for (unsigned i = 0; i < request->count; i++) {
        struct message m = request->messages[i];
        if (m.action == ACTION_RECEIVE && !is_cancelled)
            (request->is_exchange ? read_exchange_status : read_status)(&m, status);
        emit(call, &m, is_cancelled ? STAGE_CANCELLED : STAGE_END);
    }
    request->is_active = false;
    if (!request->is_persistent)
        retire(&requests, request);
}

static int class_of(int error)
{
    int class = error;
    if (error)
        mpi.Error_class(error, &class);
    return class;
}

/* A receive into too small a buffer fails, but takes its message. */
static bool has_moved_data(int class)
{
    return !class || class == mpi.abi.truncated;
}

static void complete(struct call *call, bool has_errors)
{
    const char *statuses = call_pointer(call, 'S');
    const int *index = call_pointer(call, 'i'), *indices = call_pointer(call, 'I');
    if (!call->handle_count || (call_has(call, 'f') && !*(int *)call_pointer(call, 'f')))
        return;
    /* MPI_UNDEFINED is negative. */
    const size_t count = !index       ? call->handle_count
                         : *index < 0 ? 0
                         : indices    ? (size_t)*index
                                      : 1;
    for (size_t i = 0; i < count; i++) {
        const char *status = statuses + i * mpi.abi.status_size;
        if (!has_errors || has_moved_data(class_of(status_field(status, mpi.abi.error_offset))))
            end_request(call, indices ? (size_t)indices[i] : index ? (size_t)*index : i, status);
    }
}

/* After MPI_Request_free or an error: those whose handles have changed are no more. */
static void forget(struct call *call)
{
    for (size_t i = 0; i < call->handle_count; i++) {
        const mpi_handle before = handle_at(call->own->handles, i);
        struct request *request =
            before != handle_at(requests_of(call), i) ? find(&requests, call, before) : NULL;
        if (request)
            retire(&requests, request);
    }
}

static void change_requests(struct call *call)
{
    for (size_t i = 0, count = request_count(call); i < count; i++) {
        struct request *request = find(&requests, call, handle_at(requests_of(call), i));
        if (request && call->type->kind == CALL_CANCEL)
            request->was_cancelled = true;
        else if (request && request->is_persistent)
            start_request(call, request);
    }
}

static void access_remotely(struct call *call)
{
    struct message m = { ACTION_PUT, .communicator = call_communicator(call) };
    if (!m.communicator || call_int(call, 'd') == mpi.abi.proc_null)
        return;
    if (call->type->kind == CALL_GET ||
        (call_has(call, 'x') && handle_of(call_argument(call, 'x')) == mpi.abi.no_op))
        m.action = ACTION_GET;
    m.bytes = sizes_block(call, SENT, 0);
    m.received = m.action == ACTION_GET || call_has(call, 'r') ? m.bytes : 0;
    address_message(&m, call_int(call, 'd'));
    perform(call, &m, 1);
}

/* Returns the lineage of what it may have created. */
static uint64_t take_part(struct call *call)
{
    struct message m = { .peer = NO_PEER, .communicator = call_communicator(call) };
    if (!m.communicator)
        return 0;
    m.tag = m.communicator->rank;
    sizes_of_collective(call, &m);
    if (call_has(call, '!')) { /* ranks create these in one order, but may start them in any */
        m.order = ++m.communicator->collectives << START_BITS;
        m.channel = key_mix(m.communicator->id, m.order);
    }
    perform(call, &m, 1);
    return key_mix(m.communicator->id, m.communicator->collectives) | 1;
}

static void create(struct call *call)
{
    const uint64_t lineage = call->type->kind == CALL_CREATE ? take_part(call) : 0;
    const bool is_window = call_has(call, 'W');
    const mpi_handle handle = handle_at(call_pointer(call, is_window ? 'W' : 'C'), 0);
    if (is_window || handle != mpi.abi.comm_null)
        communicator_add(handle, is_window, lineage, !call_has(call, 'q'));
}

struct message traffic_awaited(const struct call *call)
{
    const enum call_kind kind = call->type->kind;
    const struct request *request =
        kind == CALL_COMPLETE && call->handle_count == 1 ? find_saved(call, 0) : NULL;
    if (request)
        return request->messages[request->count - 1];
    struct message m = { .peer = NO_PEER, .tag = -1 };
    if ((kind != CALL_MESSAGES && kind != CALL_PROBE) || !call_has(call, 'c') ||
        call_has(call, 'q') ||
        !(m.communicator = communicator_known(handle_of(call_argument(call, 'c')))))
        return m;
    const bool receives = call_has(call, 'o');
    m.action = kind == CALL_PROBE ? ACTION_PROBE : receives ? ACTION_RECEIVE : ACTION_SEND;
    m.tag = call_int(call, receives ? 'u' : 't');
    address_message(&m, call_int(call, receives ? 'o' : 'd'));
    return m;
}

void traffic_after(struct call *call, int result)
{
    const enum call_kind kind = call->type->kind;
    const int class = class_of(result);
    if (kind == CALL_COMPLETE && (has_moved_data(class) || class == mpi.abi.in_status))
        complete(call, class == mpi.abi.in_status);
    if (kind == CALL_FORGET || (kind == CALL_COMPLETE && result))
        forget(call);
    if (!has_moved_data(class))
        return;
    if (kind == CALL_MESSAGES)
        exchange(call);
    else if (kind >= CALL_BARRIER)
        take_part(call);
    else if (kind == CALL_PROBE)
        probe(call);
    else if (kind == CALL_START || kind == CALL_CANCEL)
        change_requests(call);
    else if (kind == CALL_PUT || kind == CALL_GET)
        access_remotely(call);
    else if (kind == CALL_FILE)
        emit(call,
             &(struct message){ ACTION_FILE, .peer = NO_PEER, .tag = -1,
                                .bytes = sizes_block(call, SENT, 0) },
             STAGE_WHOLE);
    else if (kind == CALL_CREATE || kind == CALL_GATHER_GROUP)
        create(call);
}

void traffic_finish(const struct call *call)
{
    const struct message *recorded = call->own->messages;
    for (; started; started = started->next_changed) {
        for (size_t i = 0; i < started->count && started->first_message + i < call->message_count;
             i++) {
            started->messages[i].total = recorded[started->first_message + i].total;
            started->messages[i].pair = recorded[started->first_message + i].pair;
        }
    }
    while (ended) {
        struct request *request = ended;
        ended = request->next_changed;
        for (unsigned i = 0; i < request->count; i++)
            communicator_release(request->messages[i].communicator);
        free(request);
    }
}
