/* perf.data, which the installed perf turns into text for us. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/sources/perf/script.h"

#define PERF_MAGIC "PERFILE2"
/* With any -F, perf drops the frames of tracepoints unless they are asked for. */
#define FIELDS "+pid,+period,+ip,+sym,+dso"

enum { MESSAGE_SIZE = 400 };

static bool has_magic(struct input *input)
{
    size_t size;
    return strncmp(input_head(input, &size), PERF_MAGIC, strlen(PERF_MAGIC)) == 0;
}

/* `perf record --threads` writes a folder. */
static bool recognises(struct input *input)
{
    if (input->type != INPUT_FOLDER)
        return has_magic(input);
    char *path = path_join(input->path, "data");
    struct error ignored;
    struct input data;
    const bool found =
        input_init(&data, path, &ignored) && data.type == INPUT_FILE && has_magic(&data);
    input_close(&data);
    free(path);
    return found;
}

static bool is_plain_file(const struct input *input)
{
    struct error ignored;
    char magic[sizeof PERF_MAGIC] = "";
    const int fd = input->type == INPUT_FILE ? file_open(input->path, &ignored) : -1;
    const bool is_plain =
        fd >= 0 && read(fd, magic, sizeof magic - 1) > 0 && strcmp(magic, PERF_MAGIC) == 0;
    if (fd >= 0)
        close(fd);
    return is_plain;
}

/* Returns an error number. */
static int start_perf(const char *path, int output, int messages, pid_t *child)
{
    char *input = memory_printf("--input=%s", path);
    char *const words[] = { "perf", "script", input, "--header", "--ns", "--show-lost-events",
                            "-F",   FIELDS,   NULL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int failure = posix_spawnp(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(input);
    return failure;
}

/* The start of what perf said, on one line. */
static void read_message(int fd, char message[MESSAGE_SIZE])
{
    const ssize_t size = pread(fd, message, MESSAGE_SIZE - 1, 0);
    size_t length = 0;
    for (ssize_t i = 0; i < size; i++) {
        const bool is_blank = (uint8_t)message[i] <= ' ';
        if (!is_blank || (length && message[length - 1] != ' '))
            message[length++] = is_blank ? ' ' : message[i];
    }
    message[length - (length && message[length - 1] == ' ')] = '\0';
}

static bool read_from_perf(struct merge *merge, struct input *input, const int pipe_ends[2],
                           int messages, struct error *err)
{
    pid_t child;
    const int failure = start_perf(input->path, pipe_ends[1], messages, &child);
    close(pipe_ends[1]);
    char *name = memory_printf("perf's text for %s", input->name);
    struct stream *stream = stream_create(pipe_ends[0], name);
    bool ok = !failure && perf_script_read(merge, stream, input, err);
    stream_destroy(stream); /* which ends a perf that has more to say */
    free(name);
    if (failure)
        return error_set(err,
                         "%s: reading it needs perf, which cannot be started: %s\ninstall perf, or "
                         "run 'perf script >FILE' where it was recorded and open FILE",
                         input->name, strerror(failure));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    char message[MESSAGE_SIZE];
    read_message(messages, message);
    const bool was_cut_off = !ok && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE;
    if (status && !was_cut_off)
        return error_set(err,
                         "%s: perf cannot read it: %s\nif it is cut short, copy it again; or open "
                         "what 'perf script' prints where it was recorded",
                         input->name, *message ? message : "it failed without a word");
    if (*message && ok)
        merge_note(merge, "perf said: %s", message);
    else if (*message)
        error_append(err, "\nperf said: %s", message);
    return ok;
}

static bool read_data(struct merge *merge, struct input *input, size_t count,
                      const struct source_options *options, struct error *err)
{
    (void)count, (void)options;
    if (input->type != INPUT_FOLDER && !is_plain_file(input))
        return error_set(err,
                         "%s: is perf.data, which perf reads only from a plain file; unpack "
                         "or save it first",
                         input->name);
    int pipe_ends[2];
    const int messages = memfd_create("perf's messages", MFD_CLOEXEC);
    const bool ok = messages >= 0 && pipe2(pipe_ends, O_CLOEXEC) == 0
                        ? read_from_perf(merge, input, pipe_ends, messages, err)
                        : error_set(err, "%s: cannot start perf: %s", input->name, strerror(errno));
    if (messages >= 0)
        close(messages);
    return ok;
}

const struct source perf_data_source = {
    .name = "perf.data", .files = FILES_ONE, .recognises = recognises, .read = read_data
};
