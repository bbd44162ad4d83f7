#include "db/team/team.h"

#include <stdlib.h>

#include "common/memory.h"

void team_exchange(struct team *team, uint32_t to, const struct buffer *out, uint32_t from,
                   struct buffer *in)
{
    team->exchange(team, to, out, from, in);
}

void team_send(struct team *team, uint32_t to, const struct buffer *out)
{
    team->exchange(team, to, out, TEAM_NOBODY, NULL);
}

void team_receive(struct team *team, uint32_t from, struct buffer *in)
{
    team->exchange(team, TEAM_NOBODY, NULL, from, in);
}

uint32_t team_parent(const struct team *team)
{
    return team->member ? team->member & (team->member - 1) : TEAM_NOBODY;
}

/* Its children lie at each power of two below this from it. */
static uint64_t reach(const struct team *team)
{
    uint64_t step = 1;
    while (!(team->member & step) && team->member + step < team->size)
        step *= 2;
    return step;
}

void team_reduce(struct team *team, team_packer *pack, team_absorber *absorb, void *state)
{
    struct buffer message = { 0 };
    for (uint32_t step = 1; step < reach(team); step *= 2) {
        team_receive(team, team->member + step, &message);
        struct cursor in = team_read(&message);
        absorb(state, team->member + step, &in);
    }
    if (team->member) {
        message.size = 0;
        pack(state, &message);
        team_send(team, team_parent(team), &message);
    }
    buffer_free(&message);
}

void team_broadcast(struct team *team, struct buffer *bytes)
{
    if (team->member)
        team_receive(team, team_parent(team), bytes);
    for (uint64_t step = reach(team); step /= 2;)
        team_send(team, team->member + (uint32_t)step, bytes);
}

static void pack_bytes(void *bytes, struct buffer *out)
{
    buffer_add(out, ((struct buffer *)bytes)->bytes, ((struct buffer *)bytes)->size);
}

static void append(void *bytes, uint32_t from, struct cursor *in)
{
    (void)from;
    buffer_add(bytes, in->at, cursor_left(in));
}

void team_gather(struct team *team, struct buffer *bytes)
{
    team_reduce(team, pack_bytes, append, bytes);
}

static void add(void *bytes, uint32_t from, struct cursor *in)
{
    (void)from;
    uint64_t *values = (uint64_t *)((struct buffer *)bytes)->bytes;
    for (uint64_t value; cursor_left(in); values++) {
        memcpy(&value, cursor_take(in, sizeof value), sizeof value);
        *values += value;
    }
}

void team_sum(struct team *team, uint64_t *values, size_t count)
{
    struct buffer bytes = { 0 };
    buffer_add(&bytes, values, count * sizeof *values);
    team_reduce(team, pack_bytes, add, &bytes);
    team_broadcast(team, &bytes);
    memcpy(values, team_read(&bytes).at, count * sizeof *values);
    buffer_free(&bytes);
}

uint64_t team_sum_before(struct team *team, uint64_t value, uint64_t *total)
{
    uint64_t *values = memory_new(team->size, sizeof *values), before = 0;
    values[team->member] = value;
    team_sum(team, values, team->size);
    *total = 0;
    for (uint32_t member = 0; member < team->size; member++) {
        before = member == team->member ? *total : before;
        *total += values[member];
    }
    free(values);
    return before;
}

static void keep_first(void *bytes, uint32_t from, struct cursor *in)
{
    if (!((struct buffer *)bytes)->size)
        append(bytes, from, in);
}

bool team_agree(struct team *team, bool ok, struct error *err)
{
    struct buffer failure = { 0 };
    if (!ok && team->member && !team->shares_memory)
        buffer_printf(&failure, "rank %u: ", (unsigned)team->member);
    if (!ok)
        buffer_string(&failure, err->text);
    team_reduce(team, pack_bytes, keep_first, &failure);
    team_broadcast(team, &failure);
    ok = !failure.size || error_set(err, "%s", buffer_text(&failure));
    buffer_free(&failure);
    return ok;
}
