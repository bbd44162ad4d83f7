/*
 * An analysis outside tview: by how much the busiest thread of each call path exceeds the mean of
 * all threads, which is what even work would save. It prints folded stacks, in the metric's least
 * unit.
 *
 *     cc excess.c $(pkg-config --cflags --libs tview-database) -o excess
 *     ./excess database | tview -
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tview/database.h>

struct frame {
    uint64_t own, most, sum; /* of the thread at hand, and of all */
    uint32_t around;         /* the innermost frame that holds this context, perhaps itself */
    uint32_t next;           /* on the way to the frame that is being printed */
};

static void find_frames(struct tview_database *db, struct frame *frames)
{
    struct tview_db_context context;
    for (uint32_t i = 1; tview_db_get_context(db, i, &context); i++)
        frames[i].around = context.kind == TVIEW_DB_FUNCTION || context.kind == TVIEW_DB_INLINE
                               ? i
                               : frames[context.parent].around;
}

static void add_thread(struct tview_database *db, uint32_t thread, struct frame *frames)
{
    struct tview_db_value value;
    for (uint64_t i = 0; tview_db_get_value(db, thread, i, &value); i++) {
        struct frame *frame = &frames[frames[value.context].around];
        const uint64_t amount = value.metric ? 0 : value.amount;
        frame->sum += amount;
        frame->own += amount;
        frame->most = frame->own > frame->most ? frame->own : frame->most;
    }
    for (uint64_t i = 0; tview_db_get_value(db, thread, i, &value); i++)
        frames[frames[value.context].around].own = 0;
}

static void print_path(struct tview_database *db, struct frame *frames, uint32_t last)
{
    struct tview_db_context context;
    uint32_t first = 0;
    for (uint32_t at = last; at && tview_db_get_context(db, at, &context);
         at = frames[context.parent].around) {
        frames[at].next = first;
        first = at;
    }
    for (uint32_t at = first; at && tview_db_get_context(db, at, &context); at = frames[at].next) {
        for (const char *letter = context.name; *letter; letter++)
            putchar(*letter == ';' || (unsigned char)*letter < ' ' ? '_' : *letter);
        putchar(at == last ? ' ' : ';');
    }
}

int main(int count, char **arguments)
{
    char error[1024];
    struct tview_database *db = tview_db_open(count > 1 ? arguments[1] : "database",
                                              TVIEW_DATABASE_VERSION, error, sizeof error);
    if (!db) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    struct tview_db_run run;
    tview_db_get_run(db, &run);
    struct frame *frames = calloc(run.contexts, sizeof *frames);
    if (!frames)
        abort();
    find_frames(db, frames);
    for (uint32_t thread = 0; thread < run.threads; thread++)
        add_thread(db, thread, frames);
    for (uint32_t i = 1; i < run.contexts && run.threads && !tview_db_damage(db); i++) {
        const uint64_t excess = frames[i].most - frames[i].sum / run.threads;
        if (excess) {
            print_path(db, frames, i);
            printf("%" PRIu64 "\n", excess);
        }
    }
    const bool is_damaged = tview_db_damage(db);
    if (is_damaged)
        fprintf(stderr, "%s\n", tview_db_damage(db));
    free(frames);
    tview_db_close(db);
    return is_damaged;
}
