/* The limits on input. docs/other-tools.md states them, and docs/formats.md those of a log. */
#ifndef DB_SOURCES_LIMITS_H
#define DB_SOURCES_LIMITS_H

enum {
    MIB = 1024 * 1024,
    DEEPEST_PATH = 250000, /* frames, contexts or elements, one within the other */
    DEEPEST_NODE = 100000, /* of a log */
    LONGEST_LINE = 16 * MIB,
    LONGEST_NAME = 4 * MIB, /* in HPCToolkit's files; in XML, a whole element */
    LONGEST_METRIC_NAME = 1000,
    /* Of packed text that is longer than SHORT_TEXT. */
    MOST_GZIP_EXPANSION = 1000,
    MOST_ZSTD_EXPANSION = 5000,
    SHORT_TEXT = 4 * MIB,
    MOST_ITEMS_PER_BYTE = 20, /* of a file that gives more than FEW_ITEMS */
    FEW_ITEMS = 500000,
};

#endif
