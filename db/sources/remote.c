#include "db/sources/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"
#include "db/sources/convert.h"
#include "db/sources/hpctoolkit/format.h"
#include "db/sources/input.h"

/*
 * A line with this mark, the kind and the size in KiB comes first. Login scripts may print before
 * it. Links are followed, unless one is among the copies of sources: it could lead to any of our
 * files.
 */
#define MARK "tview-archive "
#define SCRIPT                                                                                     \
    "size=`du -skL \"$1\"` || exit; h=h; if test -d \"$1\"; then cd \"$1\" || exit; "              \
    "set -- . folder; test -z \"`find " HPC_COPIES " -type l 2>/dev/null`\" || h=; "               \
    "else cd \"`dirname \"$1\"`\" || exit; set -- \"./`basename \"$1\"`\" file; fi; "              \
    "echo \"" MARK "$2 $size\" | head -n 1; exec tar c${h}f - \"$1\""

enum { BLOCK_SIZE = 64 * 1024, LONGEST_GREETING = 1024 * 1024 };

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

/* While it is copied, a signal only ends the copying, so that no half of a copy stays behind. */
static void defer_signals(bool defers)
{
    static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < LENGTH(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 &&
            action.sa_handler == (defers ? SIG_DFL : note_interruption))
            sigaction(endings[i],
                      &(struct sigaction){ .sa_handler = defers ? note_interruption : SIG_DFL },
                      NULL);
    }
}

static const char *find_colon(const char *name)
{
    const char *first = strpbrk(name, "[:"),
               *bracket = first && *first == '[' ? strstr(first, "]:") : NULL;
    const char *colon = bracket ? bracket + 1 : strchr(name, ':');
    return colon && colon > name && !memchr(name, '/', (size_t)(colon - name)) ? colon : NULL;
}

bool remote_is_named(const char *name)
{
    return find_colon(name) != NULL;
}

/* Runs a command with `fd` as its descriptor `as`. Returns -1 on failure. */
static pid_t start(char *const *words, int fd, int as)
{
    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, as);
    const int failure = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(fd);
    return failure ? -1 : child;
}

static bool succeeds(pid_t child)
{
    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status == 0;
}

static pid_t start_ssh(const char *name, int output)
{
    const char *colon = find_colon(name), *path = colon + 1, *ssh = getenv("TVIEW_SSH");
    struct buffer host = { 0 }, command = { 0 };
    for (const char *c = name; c < colon; c++)
        buffer_add(&host, c, *c != '[' && *c != ']');
    path += strncmp(path, "~/", 2) == 0 ? 2 : 0; /* commands start in the home folder */
    char *safe = memory_printf("%s%s", *path == '/' ? "" : "./", *path ? path : "database");
    buffer_printf(&command, "sh -c '%s' sh ", SCRIPT);
    text_shell(&command, safe);
    char *line = memory_printf("exec %s -n -- \"$@\"", ssh && *ssh ? ssh : "ssh");
    const pid_t child = start(
        (char *[]){ "sh", "-c", line, "ssh", buffer_text(&host), buffer_text(&command), NULL },
        output, STDOUT_FILENO);
    free(line);
    free(safe);
    buffer_free(&host);
    buffer_free(&command);
    return child;
}

/* Reads up to the end of the marked line, and no further. */
static bool read_mark(int fd, bool *is_file, uint64_t *size)
{
    struct buffer line = { 0 };
    const char *mark = NULL;
    char c;
    for (size_t count = 0; !mark && count < LONGEST_GREETING && read(fd, &c, 1) == 1; count++) {
        buffer_add(&line, &c, c != '\0');
        if (c == '\n' && !(mark = strstr(buffer_text(&line), MARK)))
            line.size = 0;
    }
    *is_file = mark && strncmp(mark + strlen(MARK), "file", 4) == 0;
    *size = mark ? strtoull(mark + strcspn(mark, "0123456789"), NULL, 10) * 1024 : 0;
    buffer_free(&line);
    return mark != NULL;
}

/* A link would lead to this host's files, and a read-only folder could not be removed. */
static void keep_only_files(char *folder)
{
    FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        memory_exhausted();
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D || entry->fts_info == FTS_F)
            chmod(entry->fts_path, entry->fts_info == FTS_D ? S_IRWXU : S_IRUSR | S_IWUSR);
        else if (entry->fts_info != FTS_DP)
            unlink(entry->fts_path);
    }
    fts_close(walk);
}

static bool unpack(int from, char *folder, uint64_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const pid_t tar =
        start((char *[]){ "tar", "-xof", "-", "-C", folder, NULL }, ends[0], STDIN_FILENO);
    char *block = memory_new(BLOCK_SIZE, 1);
    const sighandler_t before = signal(SIGPIPE, SIG_IGN);
    uint64_t done = 0;
    for (ssize_t got; !interruption && (got = read(from, block, BLOCK_SIZE)) > 0;
         done += (uint64_t)got) {
        progress_show("copying", done, size);
        file_write_all(ends[1], block, (size_t)got); /* tar may leave its padding unread */
    }
    signal(SIGPIPE, before);
    progress_clear();
    free(block);
    close(ends[1]);
    const bool is_whole = succeeds(tar);
    keep_only_files(folder);
    return is_whole;
}

static bool fetch(const char *name, char *folder, bool *is_file, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, "%s: cannot start ssh: %s", name, strerror(errno));
    const pid_t ssh = start_ssh(name, ends[1]);
    uint64_t size;
    const bool arrived = read_mark(ends[0], is_file, &size) && unpack(ends[0], folder, size);
    close(ends[0]);
    if (interruption && ssh > 0)
        kill(ssh, SIGTERM);
    return (succeeds(ssh) && arrived) ||
           error_set(
               err,
               "%s: is no file here, and could not be copied through ssh\n"
               "check the host and the path; TVIEW_SSH may name the command, as in 'ssh -p 2222'",
               name);
}

struct database *remote_open(const char *name, struct error *err)
{
    char *cache = path_cache("converted"),
         *folder = path_join(cache ? cache : path_temporary(), "remote-XXXXXX");
    struct database *db = NULL;
    bool is_file = false;
    defer_signals(true);
    const bool arrived = mkdtemp(folder)
                             ? fetch(name, folder, &is_file, err)
                             : error_set(err, "%s: cannot be created: %s", folder, strerror(errno));
    if (!arrived || interruption)
        file_remove_tree(folder); /* before a second signal can end the process */
    defer_signals(false);
    if (arrived && !interruption) {
        char *copy =
            is_file ? path_join(folder, path_base(find_colon(name) + 1)) : memory_string(folder);
        db = database_is_at(copy) ? database_open(copy, err) : convert_and_open(copy, NULL, err);
        if (db)
            database_name_origin(db, name);
        else
            input_name_original(err, copy, name);
        free(copy);
    }
    file_remove_tree(folder); /* what is open is mapped */
    free(folder);
    free(cache);
    if (interruption)
        raise(interruption);
    return db;
}
