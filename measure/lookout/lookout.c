#include "measure/lookout/lookout.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/intern.h"
#include "common/memory.h"
#include "common/seen_format.h"
#include "measure/lookout/threads.h"

enum { EFFORT_RATIO = 200 };

struct lookout {
    const struct run *run;
    char *path;
    uint64_t start;
    struct string_table logs;
    struct watched {
        bool has_ended, is_gone;
        struct watched_threads threads;
        struct buffer section;
    } * list;
    size_t capacity;
};

static struct lookout *create(const struct run *run)
{
    struct lookout *lookout = memory_new(1, sizeof *lookout);
    *lookout = (struct lookout){ run, path_join(run->folder, SEEN_FILE),
                                 .start = clock_ns(CLOCK_MONOTONIC) };
    return lookout;
}

static bool read_header(const char *path, struct log_header *header)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = fd >= 0 && file_read_at(fd, header, sizeof *header, 0) &&
                    memcmp(header->magic, LOG_MAGIC, sizeof header->magic) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

/* One that was killed keeps what was last seen of it. An exec may fail, and so is no end. */
static void look_at(const struct lookout *lookout, struct watched *process, const char *path,
                    bool is_last)
{
    struct log_header header;
    if (process->has_ended)
        return;
    const bool is_read = read_header(path, &header);
    if (!is_read || header.ending != LOG_OPEN) {
        process->section.size = 0;
        process->has_ended = is_read ? header.ending == LOG_EXITED : !file_exists(path);
    } else if (!is_last && !process->is_gone &&
               strncmp(header.host, lookout->run->record.host, sizeof header.host) == 0) {
        process->is_gone = !threads_look(&process->threads, &header, &process->section);
    }
    if (process->has_ended || process->is_gone)
        threads_free(&process->threads);
}

/* In place, since a new file each second would burden a file server. */
static void write_all(const struct lookout *lookout)
{
    struct buffer bytes = { 0 };
    struct seen_header header = { 0 };
    buffer_add(&bytes, &header, sizeof header);
    for (uint32_t i = 0; i < lookout->logs.count; i++) {
        const struct buffer *section = &lookout->list[i].section;
        if (!section->size)
            continue;
        buffer_string(&bytes, path_base(lookout->logs.texts[i]));
        buffer_varint(&bytes, section->size);
        buffer_add(&bytes, section->bytes, section->size);
    }
    header.size = bytes.size - sizeof header;
    header.checksum = hash_bytes(bytes.bytes + sizeof header, header.size, 0);
    memcpy(bytes.bytes, &header, sizeof header);
    const int fd = header.size ? open(lookout->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (fd < 0 || !file_write_all(fd, bytes.bytes, bytes.size))
        unlink(lookout->path); /* a view then says that it does not know */
    if (fd >= 0)
        close(fd);
    buffer_free(&bytes);
}

/* Returns the nanoseconds until the next is due. */
static uint64_t look(struct lookout *lookout)
{
    const uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct file_list files;
    file_list(&files, lookout->run->folder, &(struct error){ 0 });
    for (size_t i = 0; i < files.count; i++) {
        if (!path_has_suffix(files.paths[i], LOG_SUFFIX))
            continue;
        const uint32_t number = string_table_add(&lookout->logs, files.paths[i]);
        lookout->list =
            memory_grow(lookout->list, &lookout->capacity, number + 1, sizeof *lookout->list);
    }
    file_list_free(&files);
    for (uint32_t i = 0; i < lookout->logs.count; i++)
        look_at(lookout, &lookout->list[i], lookout->logs.texts[i], false);
    write_all(lookout);
    const uint64_t age = clock_ns(CLOCK_MONOTONIC) - lookout->start + LOOKOUT_FIRST_NS,
                   least = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before) * EFFORT_RATIO;
    return age < NS_PER_S ? age : least > NS_PER_S ? least : NS_PER_S;
}

static void destroy(struct lookout *lookout)
{
    for (uint32_t i = 0; i < lookout->logs.count; i++)
        look_at(lookout, &lookout->list[i], lookout->logs.texts[i], true);
    write_all(lookout);
    for (uint32_t i = 0; i < lookout->logs.count; i++) {
        threads_free(&lookout->list[i].threads);
        buffer_free(&lookout->list[i].section);
    }
    string_table_free(&lookout->logs);
    free(lookout->list);
    free(lookout->path);
    free(lookout);
}

/* Whoever else sends that signal means the job. */
static bool rest(uint64_t length, pid_t launcher)
{
    siginfo_t info;
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGRTMAX);
    return sigtimedwait(
               &ending, &info,
               &(struct timespec){ (time_t)(length / NS_PER_S), (long)(length % NS_PER_S) }) < 0 ||
           info.si_pid != launcher;
}

pid_t lookout_start(const struct run *run)
{
    const pid_t launcher = getpid(), child = fork();
    if (child)
        return child > 0 ? child : 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "(lookout)");
    setpgid(0, 0); /* what is sent to the job is not for it */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    struct lookout *lookout = create(run);
    while (getppid() == launcher && rest(look(lookout), launcher))
        continue;
    destroy(lookout);
    _exit(0);
}

void lookout_stop(pid_t lookout)
{
    if (lookout && kill(lookout, SIGRTMAX) == 0 && kill(lookout, SIGCONT) == 0)
        waitpid(lookout, NULL, 0);
}
