/* The time of some lanes of a window, by column and by what `items` makes of each symbol. */
#ifndef DB_QUERY_BAND_H
#define DB_QUERY_BAND_H

#include "db/query/stretches.h"
#include "db/query/timeline_private.h"

/* Set the first four, and free the tally. */
struct band {
    struct timeline *timeline;
    struct window window;
    size_t columns;
    const uint32_t *items;

    struct tally tally;
    size_t lanes_begun;
    struct stretches rest; /* of the latest lane */
};

/* Adds about `most` more records. True once it has all. */
bool band_read(struct band *band, uint64_t most);
/* Instead: adds its first lanes, perhaps from the coarse level, for the cost of `most` records. */
void band_sample(struct band *band, uint64_t most);
/* About how many records would have to be decoded for the window. */
uint64_t band_estimate(struct timeline *timeline, const struct window *window);

#endif
