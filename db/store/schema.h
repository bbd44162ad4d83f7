/* The files of a database and the columns in them, for its writer and its reader. */
#ifndef DB_STORE_SCHEMA_H
#define DB_STORE_SCHEMA_H

#include "db/store/chunk.h"

#define MANIFEST_FILE "manifest.xml"
#define COLUMNS_FILE "columns.bin"
#define SUMS_COLUMN "sums.%zu"       /* one for each metric */
#define CELLS_COLUMN "cells.%zu.%zu" /* by table: the rows' threads, then each field */

enum { DATABASE_VERSION = 1, COARSE_STEP = 256 /* records of the trace for one of `coarse` */ };

/* The limits, beside those of db/model.h. */
enum {
    MAX_NUMBERED = 1 << 30, /* strings, modules, scopes, tracks or sources */
    MAX_TOTALS = 1 << 28,   /* threads times metrics */
    MAX_SUMS = INT32_MAX,   /* contexts times metrics */
    LONGEST_TEXT = 64 * 1024 * 1024,
};

/* X(table, field, coding). A table's columns have equally many rows; its first names the count. */
#define SCHEMA(X)                                                                                  \
    X(manifest, checksum, CODING_PLAIN)                                                            \
    X(strings, end, CODING_DELTA)                                                                  \
    X(string_bytes, byte, CODING_PLAIN)                                                            \
    X(modules, name, CODING_PLAIN)                                                                 \
    X(modules, path, CODING_PLAIN)                                                                 \
    X(modules, id, CODING_PLAIN)                                                                   \
    X(scopes, kind, CODING_PLAIN)                                                                  \
    X(scopes, name, CODING_DELTA)                                                                  \
    X(scopes, file, CODING_DELTA)                                                                  \
    X(scopes, line, CODING_DELTA)                                                                  \
    X(scopes, module, CODING_DELTA)                                                                \
    X(scopes, widths, CODING_PLAIN)                                                                \
    X(scopes, function, CODING_DELTA)                                                              \
    X(scopes, address, CODING_DELTA)                                                               \
    X(contexts, size, CODING_PLAIN)                                                                \
    X(contexts, parent_distance, CODING_PLAIN)                                                     \
    X(contexts, kind, CODING_PLAIN)                                                                \
    X(contexts, scope, CODING_PLAIN)                                                               \
    X(contexts, call_file, CODING_PLAIN)                                                           \
    X(contexts, call_line, CODING_PLAIN)                                                           \
    X(threads, host, CODING_PLAIN)                                                                 \
    X(threads, program, CODING_PLAIN)                                                              \
    X(threads, rank_plus_one, CODING_DELTA)                                                        \
    X(threads, pid, CODING_DELTA)                                                                  \
    X(threads, number, CODING_DELTA)                                                               \
    X(threads, process_start, CODING_DELTA)                                                        \
    X(threads, label, CODING_PLAIN)                                                                \
    X(threads, lane, CODING_PLAIN)                                                                 \
    X(threads, is_gpu_stream, CODING_PLAIN)                                                        \
    X(threads, values_end, CODING_DELTA)                                                           \
    X(threads, trace_end, CODING_DELTA)                                                            \
    X(threads, first_time, CODING_DELTA)                                                           \
    X(threads, last_time, CODING_DELTA)                                                            \
    X(thread_totals, amount, CODING_PLAIN)                                                         \
    X(by_thread, metric, CODING_PLAIN)                                                             \
    X(by_thread, context, CODING_DELTA)                                                            \
    X(by_thread, amount, CODING_DICTIONARY)                                                        \
    X(by_context, key, CODING_DELTA)                                                               \
    X(by_context, thread, CODING_DELTA)                                                            \
    X(by_context, amount, CODING_DICTIONARY)                                                       \
    X(trace, blocks, CODING_TRACE)                                                                 \
    X(symbols, context_plus_one, CODING_SPLIT)                                                     \
    X(coarse, time, CODING_DELTA | CODING_FACTOR | CODING_SPLIT)                                   \
    X(coarse, symbol, CODING_SPLIT)                                                                \
    X(tracks, thread, CODING_DELTA)                                                                \
    X(tracks, name, CODING_PLAIN)                                                                  \
    X(tracks, unit, CODING_PLAIN)                                                                  \
    X(tracks, decimals, CODING_PLAIN)                                                              \
    X(tracks, is_cumulative, CODING_PLAIN)                                                         \
    X(tracks, points_end, CODING_DELTA)                                                            \
    X(points, time, CODING_DELTA | CODING_FACTOR)                                                  \
    X(points, value, CODING_DELTA)                                                                 \
    X(tables, name, CODING_PLAIN)                                                                  \
    X(tables, description, CODING_PLAIN)                                                           \
    X(tables, fields_end, CODING_DELTA)                                                            \
    X(fields, name, CODING_PLAIN)                                                                  \
    X(fields, type, CODING_PLAIN)                                                                  \
    X(fields, unit, CODING_PLAIN)                                                                  \
    X(fields, decimals, CODING_PLAIN)                                                              \
    X(sources, file, CODING_DELTA)                                                                 \
    X(sources, is_newer, CODING_PLAIN)                                                             \
    X(sources, end, CODING_DELTA)                                                                  \
    X(source_bytes, byte, CODING_PLAIN)

#endif
