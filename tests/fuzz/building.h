/* For the fuzzers of `db build`'s inputs. */
#ifndef TESTS_FUZZ_BUILDING_H
#define TESTS_FUZZ_BUILDING_H

#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "db/sources/build.h"
#include "db/store/database.h"
#include "tests/fuzz/support.h"

/*
 * An input that is accepted must give a database that opens and passes the check. That is returned,
 * for the caller to close. perf.data is left out, since reading it runs perf.
 */
static inline struct database *fuzz_build(const char *path, const char *folder, unsigned jobs)
{
    struct build build;
    struct error err = { "" };
    struct database *db = NULL;
    FUZZ_EXPECT(file_make_folders(folder, &err));
    if (build_create(&build, &path, 1, &err) && build.source != &perf_data_source &&
        build_database(&build, folder, false, &(struct source_options){ .jobs = jobs }, &err)) {
        if ((db = database_open(folder, &err)))
            database_check(db);
        if (!db || database_damage(db))
            fuzz_fail(db ? database_damage(db)->text : err.text, __FILE__, __LINE__);
    } else {
        FUZZ_EXPECT(*err.text || build.source == &perf_data_source);
    }
    build_destroy(&build);
    return db;
}

/* Closes both. They must have been refused alike, or have the same metrics and counts. */
static inline void fuzz_expect_alike(struct database *first, struct database *second)
{
    FUZZ_EXPECT(!first == !second);
    if (!first)
        return;
    const struct overview *a = database_overview(first), *b = database_overview(second);
    FUZZ_EXPECT(a->metric_count == b->metric_count && a->contexts == b->contexts &&
                a->threads == b->threads && a->samples == b->samples &&
                a->trace_records == b->trace_records);
    for (size_t i = 0; i < a->metric_count; i++)
        FUZZ_EXPECT(a->metrics[i].total == b->metrics[i].total &&
                    strcmp(a->metrics[i].name, b->metrics[i].name) == 0);
    database_close(first);
    database_close(second);
}

#endif
