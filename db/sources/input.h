/* Something to build a database from: a folder, a file, a pipe, or `-` for standard input. */
#ifndef DB_SOURCES_INPUT_H
#define DB_SOURCES_INPUT_H

#include "db/sources/stream.h"

struct input {
    const char *path;
    const char *name; /* for messages */
    enum { INPUT_FOLDER, INPUT_FILE, INPUT_PIPE } type;
    struct stream *stream; /* if it is open */
    /* Set by its source if the same bytes may give more later, so that it is not cached. */
    bool may_read_better;
};

/* Opens nothing yet. `path` must outlive the input. */
bool input_init(struct input *input, const char *path, struct error *err);
/* The input's stream, which a folder lacks. */
struct stream *input_open(struct input *input, struct error *err);
/* A pipe cannot be opened again. */
void input_close(struct input *input);
/* stream_head, or "" if there is no stream to be had. */
const char *input_head(struct input *input, size_t *size);
/* Whether it is tar, zip, bzip2 or xz data. */
bool input_is_archive(struct input *input);
/* The folder that the input is, or lies in. The caller frees it. */
char *input_folder(const struct input *input);
/* Makes a message that starts with the path of a copy speak of the original instead. */
void input_name_original(struct error *err, const char *copy, const char *original);

#endif
