/* From inputs of any format to a database. */
#ifndef DB_SOURCES_BUILD_H
#define DB_SOURCES_BUILD_H

#include "db/sources/source.h"

struct build {
    const struct source *source;
    struct input *inputs;
    size_t input_count;
};

/* Finds the format, which all inputs must share. Destroy the build even if this fails. */
bool build_create(struct build *build, const char *const *paths, size_t count, struct error *err);
void build_destroy(struct build *build);
/* Once: writes the database into `folder`, which exists and is empty. */
bool build_database(struct build *build, const char *folder, bool durable,
                    const struct source_options *options, struct error *err);
/* For the other members of `options->team`, while its leader is in build_database. */
bool build_help(const struct source_options *options, struct error *err);

#endif
