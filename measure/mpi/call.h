/* One MPI call on its way through the wrapper, and what the wrapper keeps for each thread. */
#ifndef MEASURE_MPI_CALL_H
#define MEASURE_MPI_CALL_H

#include "common/mpi_format.h"
#include "measure/mpi/calls.h"
#include "measure/mpi/communicators.h"
#include "measure/mpi/library.h"
#include "measure/runtime/thread.h"
#include "measure/support/stopwatch.h"

/* A call path and a function, in one thread's stream. */
struct site {
    struct link link;
    uint32_t node;
    uint32_t offset; /* of the call in its module, which tells sites apart where no line does */
    struct module *module; /* of the call, if that alone is the path; else NULL */
};

/* What a call did with one message, or its part in a collective operation. */
struct message {
    uint8_t action, stage;
    bool is_silent; /* its size is no part of the call's bytes: the receiving half of a Sendrecv */
    bool is_sure; /* for a collective: no rank that receives can finish before all senders began */
    bool is_root;
    int peer, tag; /* for a collective, its root and this rank's number in it */
    struct communicator *communicator;
    struct peer *partner; /* of a send */
    uint64_t bytes, received;
    uint64_t order;   /* among this process's messages, or among the communicator's collectives */
    uint64_t ordinal; /* among those between the two ranks, or again the collective's order */
    uint64_t channel; /* what tells those ranks, or the collective, from others */
    uint64_t *total, *pair; /* where it was counted, should it be cancelled */
};

enum { MOST_POLL_SITES = 16 };

/* Fruitless tests that are yet to be written, with a row for each site; see record.c. */
struct polls {
    size_t count;
    uint64_t end;
    bool take_turns; /* so the rows overlap */
    uint64_t rows[MOST_POLL_SITES][EVENT_FIELDS];
};

struct mpi_thread {
    uint32_t number_plus_one; /* of the thread that the sites and totals are for */
    const struct call *current;
    struct map sites, totals, pairs;
    uint64_t *unfinished, *unfinished_event; /* the latter only among events */
    struct stopwatch watch;
    struct polls polls;

    /* For the current call. Capacities are in bytes. */
    void *handles, *statuses, *messages;
    size_t handle_capacity, status_capacity, message_capacity;

    uint8_t named_calls[CALL_COUNT];
    uint8_t bindings[MODULE_LIMIT]; /* by module: whether it is one */
    struct unwinder unwinder;       /* apart from the ticks', which may come at any time */
};

/* Where the arguments with each letter of calls.h are, from 1 on; 0 if there is none. */
struct call_layout {
    uint8_t of['z' - '!' + 1];
};

struct call {
    const struct call *self; /* for as long as the call lasts */
    uint32_t number;
    const struct call_type *type;
    const struct call_layout *layout;
    const void *function;
    long arguments[MOST_ARGUMENTS];
    struct thread *thread;
    struct mpi_thread *own;
    const struct site *site; /* NULL while measuring is paused */
    uint64_t begin, end;
    uint64_t newest_request; /* the order of the latest that there was when it began */
    size_t handle_count;     /* that were saved before it */
    size_t message_count;
    _Alignas(8) char status[LARGEST_STATUS]; /* in place of one that the program ignores */
};

static inline bool call_has(const struct call *call, char letter)
{
    return call->layout->of[letter - '!'];
}

/* 0 if it has none. */
static inline long call_argument(const struct call *call, char letter)
{
    const unsigned place = call->layout->of[letter - '!'];
    return place ? call->arguments[place - 1] : 0;
}

static inline int call_int(const struct call *call, char letter)
{
    return (int)call_argument(call, letter);
}

static inline void *call_pointer(const struct call *call, char letter)
{
    return (void *)call_argument(call, letter);
}

/* That of `c` or `w`; NULL without memory. Only once the call has succeeded. */
static inline struct communicator *call_communicator(const struct call *call)
{
    const bool is_window = call_has(call, 'w');
    return communicator_find(handle_of(call_argument(call, is_window ? 'w' : 'c')), is_window,
                             call->newest_request);
}

#endif
