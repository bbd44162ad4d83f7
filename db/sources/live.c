#include "db/sources/live.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log_reader.h"
#include "common/memory.h"
#include "common/run_folder.h"
#include "db/sources/build.h"
#include "db/sources/mirror.h"
#include "db/sources/pulse.h"

enum {
    LONGEST_SILENCE_S = 24 * 3600,
    LEAST_PAUSE_MS = 1000,
    REST_RATIO = 4,
    FIRST_TRIES = 12,
    RETRY_MS = 250
};

struct live {
    char *run, *folder;
    int socket;
    pid_t builder;
    uint64_t heartbeat; /* the latest that was seen */
    enum live_state state;
};

struct message {
    bool is_built, is_last;
    enum live_state state;
    struct error failure;
};

/* A silent one may be suspended, or be lost with its host. On its own host we can tell. */
static enum live_state find_state(const struct run_files *files, uint64_t *heartbeat)
{
    const uint64_t now = clock_ns(CLOCK_REALTIME), before = *heartbeat;
    enum live_state state = LIVE_ENDED;
    struct log_launch launch;
    for (uint32_t i = 0; state != LIVE_RUNNING && i < files->launches.count; i++) {
        if (log_read_launch(&launch, files->launches.texts[i], &(struct error){ 0 }) != LOG_READ ||
            launch.ended || launch.heartbeat_real + LONGEST_SILENCE_S * NS_PER_S < now ||
            pulse_is_gone(launch.host, launch.pid))
            continue;
        const bool beats = pulse_is_recent(&launch) || (before && launch.heartbeat_real > before);
        *heartbeat = launch.heartbeat_real > *heartbeat ? launch.heartbeat_real : *heartbeat;
        state = beats ? LIVE_RUNNING : LIVE_SILENT;
    }
    return state;
}

/* The last is built from the run itself. */
static struct message build_next(struct live *live)
{
    char *copy = path_join(live->folder, "run"), *target = path_join(live->folder, "database");
    struct run_files files = { 0 };
    struct build build = { 0 };
    run_files_add(&files, live->run);
    const enum live_state state = find_state(&files, &live->heartbeat);
    struct message message = { .is_last = state == LIVE_ENDED, state };
    struct error *err = &message.failure;
    const char *input = message.is_last ? live->run : copy;
    file_remove_tree(target);
    message.is_built =
        file_make_folders(copy, err) && file_make_folders(target, err) &&
        (message.is_last || mirror_update(live->run, copy, err)) &&
        build_create(&build, &input, 1, err) &&
        build_database(&build, target, false, &(struct source_options){ .jobs = 1 }, err);
    if (!message.is_built)
        input_name_original(err, copy, live->run);
    build_destroy(&build);
    run_files_free(&files);
    free(copy);
    free(target);
    return message;
}

/* False if the viewer has gone. */
static bool rest(const struct live *live, uint64_t milliseconds)
{
    return poll(&(struct pollfd){ live->socket, POLLIN, 0 }, 1, (int)milliseconds) == 0;
}

static void fall_silent(void)
{
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    if (nothing > STDERR_FILENO)
        close(nothing);
}

/* It outlives the viewer, however that ends, just long enough to tidy up. */
static void keep_building(struct live *live)
{
    struct message message = { 0 };
    uint64_t pause = 0;
    char taken;
    setsid();
    for (int round = 0; !message.is_last && rest(live, pause); round++) {
        const uint64_t start = clock_ns(CLOCK_MONOTONIC);
        message = build_next(live);
        for (int i = 0; !round && !message.is_built && !message.is_last && i < FIRST_TRIES &&
                        rest(live, RETRY_MS);
             i++)
            message = build_next(live); /* it may have only just begun */
        pause = (clock_ns(CLOCK_MONOTONIC) - start) / 1000000 * (round ? REST_RATIO : 1);
        pause = pause > LEAST_PAUSE_MS ? pause : LEAST_PAUSE_MS;
        fall_silent();
        if (send(live->socket, &message, sizeof message, MSG_NOSIGNAL) < 0 ||
            recv(live->socket, &taken, 1, 0) != 1)
            break;
    }
    file_remove_tree(live->folder);
    _exit(0);
}

static bool start_builder(struct live *live)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    live->builder = fork();
    live->socket = ends[!live->builder];
    close(ends[!!live->builder]);
    if (!live->builder)
        keep_building(live);
    return live->builder > 0;
}

struct live *live_start(const char *path)
{
    struct run_files files = { 0 };
    struct live *live = NULL;
    if (file_is_folder(path) && !database_is_at(path) && run_is_at(path))
        run_files_add(&files, path);
    if (files.runs.count && !path_has_suffix(*files.runs.texts, "..") &&
        find_state(&files, &(uint64_t){ 0 }) != LIVE_ENDED) {
        live = memory_new(1, sizeof *live);
        *live =
            (struct live){ memory_string(*files.runs.texts),
                           memory_printf("%s/tview-live-XXXXXX", path_temporary()), .socket = -1 };
    }
    run_files_free(&files);
    if (!live || (mkdtemp(live->folder) && start_builder(live)))
        return live;
    cli_message("warning: the job is running, but cannot be followed: %s: %s", live->folder,
                strerror(errno));
    rmdir(live->folder);
    live_stop(live);
    return NULL;
}

static void hang_up(struct live *live)
{
    if (live->socket >= 0)
        close(live->socket);
    live->socket = -1;
}

void live_stop(struct live *live)
{
    if (!live)
        return;
    hang_up(live);
    if (live->builder > 0 && kill(live->builder, SIGKILL) == 0 &&
        waitpid(live->builder, NULL, 0) > 0)
        file_remove_tree(live->folder);
    free(live->run);
    free(live->folder);
    free(live);
}

enum live_state live_state(const struct live *live)
{
    return live_descriptor(live) < 0 ? LIVE_ENDED : live->state;
}

int live_descriptor(const struct live *live)
{
    return live ? live->socket : -1;
}

struct database *live_take(struct live *live, struct error *err)
{
    struct message message;
    ssize_t size;
    while ((size = recv(live->socket, &message, sizeof message, 0)) < 0 && errno == EINTR)
        continue;
    if (size != sizeof message) {
        hang_up(live);
        error_format(err, "%s: the process that follows it has died", live->run);
        return NULL;
    }
    char *target = path_join(live->folder, "database");
    *err = message.failure;
    live->state = message.state;
    struct database *db = message.is_built ? database_open(target, err) : NULL;
    if (db)
        database_name_origin(db, live->run);
    if (message.is_last || send(live->socket, "", 1, MSG_NOSIGNAL) < 0)
        hang_up(live);
    free(target);
    return db;
}
