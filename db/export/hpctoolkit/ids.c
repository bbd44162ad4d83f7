/* The tuples that name the threads: node, core, rank, and a thread or a GPU stream. */
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "db/export/hpctoolkit/parts.h"

struct tuple {
    struct {
        unsigned kind;
        uint32_t logical;
        uint64_t physical;
    } ids[ID_KINDS];
    size_t count;
};

static void add_id(struct tuple *tuple, unsigned kind, uint32_t logical, uint64_t physical)
{
    tuple->ids[tuple->count].kind = kind;
    tuple->ids[tuple->count].logical = logical;
    tuple->ids[tuple->count++].physical = physical;
}

/* An imported thread's label has its further ids, as in "GPUCONTEXT 1 GPUSTREAM 7". */
static bool add_from_label(struct tuple *tuple, const char *label, unsigned kind)
{
    static const char *const names[] = ID_NAMES;
    const char *found = strstr(label, names[kind]);
    const uint32_t id = found ? (uint32_t)strtoul(found + strlen(names[kind]), NULL, 10) : 0;
    if (found)
        add_id(tuple, kind, id, id);
    return found != NULL;
}

/* The format has only a number for a host. An imported host's name is that number. */
static uint64_t host_id(const char *host)
{
    const size_t length = strlen(host);
    return length >= 8 && strspn(host, "0123456789abcdef") == length
               ? strtoull(host, NULL, 16)
               : (uint32_t)hash_bytes(host, length, 0);
}

static void put_tuple(struct layout *layout, const struct tuple *tuple)
{
    layout_number(layout, tuple->count, 8);
    for (size_t i = 0; i < tuple->count; i++) {
        layout_number(layout, tuple->ids[i].kind, 2);
        layout_number(layout, tuple->ids[i].kind == ID_NODE ? HPC_IS_PHYSICAL : 0, 2);
        layout_number(layout, tuple->ids[i].logical, 4);
        layout_number(layout, tuple->ids[i].physical, 8);
    }
}

void write_ids(struct parts *parts, struct layout *layout, uint64_t *positions)
{
    struct key_table hosts = { .key_size = sizeof(uint32_t) };
    struct thread previous = { 0 };
    layout_begin_section(layout, 1);
    for (uint32_t i = 0; i < parts->thread_count; i++) {
        struct thread thread = database_thread(parts->db, parts->threads[i]);
        const char *label = database_string(parts->db, thread.label);
        /* There is no id for a process, so those of one rank go on numbering their threads. */
        if (i && thread.rank == previous.rank && thread.host == previous.host &&
            thread.number <= previous.number)
            thread.number = previous.number + 1;
        struct tuple tuple = { 0 };
        add_id(&tuple, ID_NODE, key_table_add(&hosts, &thread.host),
               host_id(database_string(parts->db, thread.host)));
        add_from_label(&tuple, label, ID_CORE);
        if (thread.rank > 0 || (!thread.rank && database_overview(parts->db)->ranks > 1))
            add_id(&tuple, ID_RANK, (uint32_t)thread.rank, (uint32_t)thread.rank);
        bool is_named = false;
        for (unsigned kind = ID_THREAD + 1; thread.is_gpu_stream && kind < ID_CORE; kind++)
            is_named |= add_from_label(&tuple, label, kind);
        if (!is_named)
            add_id(&tuple, ID_THREAD, thread.number, thread.number);
        positions[i] = layout_position(layout);
        put_tuple(layout, &tuple);
        previous = thread;
    }
    layout_end_section(layout);
    key_table_free(&hosts);
}
