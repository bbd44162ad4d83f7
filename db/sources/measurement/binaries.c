#include "db/sources/measurement/binaries.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/sources/measurement/outlines.h"

uint32_t binaries_add(struct binaries *binaries, const char *id, const char *path)
{
    const uint32_t number = string_table_add(&binaries->ids, id);
    binaries->list =
        memory_grow(binaries->list, &binaries->capacity, number + 1, sizeof *binaries->list);
    struct binary *binary = &binaries->list[number];
    measured_module_add_path(&binary->module, path);
    binary->module.id = binaries->ids.texts[number];
    binary->addresses.key_size = sizeof(uint64_t);
    return number;
}

void binaries_free(struct binaries *binaries)
{
    for (uint32_t i = 0; i < binaries->ids.count; i++) {
        key_table_free(&binaries->list[i].addresses);
        outline_destroy(binaries->is_borrowed ? NULL : binaries->list[i].outline);
        free(binaries->is_borrowed ? NULL : binaries->list[i].found_at);
        free(binaries->is_borrowed ? NULL : binaries->list[i].loop_widths);
        string_table_free(&binaries->list[i].module.paths);
    }
    free(binaries->list);
    string_table_free(&binaries->ids);
}

static void pack(void *opaque, struct buffer *out)
{
    const struct binaries *binaries = opaque;
    for (uint32_t number = 0; number < binaries->ids.count; number++) {
        const struct binary *binary = &binaries->list[number];
        buffer_string(out, binary->module.id);
        buffer_varint(out, binary->module.paths.count);
        for (uint32_t i = 0; i < binary->module.paths.count; i++)
            buffer_string(out, binary->module.paths.texts[i]);
        buffer_varint(out, binary->addresses.count);
        for (uint32_t i = 0; i < binary->addresses.count; i++)
            buffer_varint(out, ((const uint64_t *)binary->addresses.keys)[i]);
    }
}

static void absorb(void *opaque, uint32_t from, struct cursor *in)
{
    (void)from;
    struct binaries *binaries = opaque;
    while (cursor_left(in)) {
        const char *id = cursor_string(in);
        uint32_t number = 0;
        for (uint64_t left = cursor_varint(in); left; left--)
            number = binaries_add(binaries, id, cursor_string(in));
        for (uint64_t left = cursor_varint(in); left; left--)
            key_table_add(&binaries->list[number].addresses, &(uint64_t){ cursor_varint(in) });
    }
}

static void borrow(struct binaries *binaries, struct team *team)
{
    struct buffer pointer = { 0 };
    const struct binaries *leaders = binaries;
    buffer_add(&pointer, &leaders, sizeof leaders);
    team_broadcast(team, &pointer);
    memcpy(&leaders, pointer.bytes, sizeof leaders);
    for (uint32_t i = 0; team->member && i < binaries->ids.count; i++) {
        const struct binary *own =
            &leaders->list[string_table_find(&leaders->ids, binaries->list[i].module.id)];
        binaries->list[i].outline = own->outline;
        binaries->list[i].loop_widths = own->loop_widths;
        binaries->list[i].found_at = own->found_at;
    }
    binaries->is_borrowed = team->member;
    buffer_free(&pointer);
    /* The leader adds no binary before all have looked. */
    team_agree(team, true, &(struct error){ 0 });
}

static uint64_t digest(const struct binary *binary)
{
    const struct outline *outline = binary->outline;
    return outline ? (uint64_t)outline->scope_count << 32 ^ outline->span_count << 2 ^
                         (outline->has_debug_info ? 3 : 1)
                   : 0;
}

/* A binary or a debug file may be on only some hosts. */
static bool compare_with_leader(const struct binaries *binaries, struct team *team,
                                struct error *err)
{
    struct buffer leaders = { 0 };
    for (uint32_t i = 0; !team->member && i < binaries->ids.count; i++) {
        buffer_string(&leaders, binaries->list[i].module.id);
        buffer_varint(&leaders, digest(&binaries->list[i]));
    }
    team_broadcast(team, &leaders);
    bool ok = true;
    for (struct cursor in = team_read(&leaders); ok && cursor_left(&in);) {
        const struct binary *own =
            &binaries->list[string_table_find(&binaries->ids, cursor_string(&in))];
        ok = digest(own) == cursor_varint(&in) ||
             error_set(err,
                       "%s: rank 0 does not see the same binary or debug file\n"
                       "put its .struct file in the run's folder, or build without the launcher",
                       own->module.path);
    }
    buffer_free(&leaders);
    return team_agree(team, ok, err);
}

/* Threads use the leader's outlines. Ranks each make the same ones. */
bool binaries_outline(struct binaries *binaries, const struct string_table *runs,
                      const struct source_options *options, struct merge *merge, struct error *err)
{
    struct team *team = options->team;
    struct buffer bytes = { 0 };
    team_reduce(team, pack, absorb, binaries);
    if (!team->member && team->size > 1)
        pack(binaries, &bytes);
    team_broadcast(team, &bytes);
    struct cursor in = team_read(&bytes);
    if (team->member)
        absorb(binaries, 0, &in);
    buffer_free(&bytes);
    if (!team->member || !team->shares_memory)
        outlines_make(binaries, runs, options, merge);
    if (!team->shares_memory)
        return compare_with_leader(binaries, team, err);
    borrow(binaries, team);
    return true;
}
