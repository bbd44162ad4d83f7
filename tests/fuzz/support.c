#include "tests/fuzz/support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"

enum { MOST_CPU_SECONDS = 10 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static char *folder;

void fuzz_fail(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, what);
    abort();
}

char *fuzz_text(const uint8_t *bytes, size_t size)
{
    char *text = memory_new(size + 1, 1);
    return size ? memcpy(text, bytes, size) : text;
}

void fuzz_write(const char *path, const void *bytes, size_t size)
{
    struct error err;
    char *parent = memory_printf("./%.*s", (int)(path_base(path) - path), path);
    FUZZ_EXPECT(file_make_folders(parent, &err) && file_create(path, bytes, size, false, &err));
    free(parent);
}

size_t fuzz_unpack(const uint8_t *bytes, size_t size, struct fuzz_part *parts, size_t most)
{
    static const char joint[] = "\n--next file--\n";
    const uint8_t *const end = bytes + size, *found;
    size_t count = 0;
    while (count + 1 < most && (found = memmem(bytes, end - bytes, joint, sizeof joint - 1))) {
        parts[count++] = (struct fuzz_part){ bytes, found - bytes };
        bytes = found + sizeof joint - 1;
    }
    parts[count] = (struct fuzz_part){ bytes, end - bytes };
    return count + 1;
}

/* libFuzzer's own limit is in wall time, which a busy machine uses up. */
static void limit_cpu_time(time_t seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

static void stop_slow_input(int number)
{
    (void)number;
    abort();
}

static void remove_folder(void)
{
    file_remove_tree(folder);
}

static void prepare(void)
{
    cli_start(cli_db);
    folder = path_join(path_temporary(), "tview-fuzz-XXXXXX");
    FUZZ_EXPECT(mkdtemp(folder) && chdir(folder) == 0);
    setenv("XDG_CACHE_HOME", folder, true);
    setenv("XDG_CONFIG_HOME", folder, true);
    atexit(remove_folder);
    sigaction(SIGPROF, &(struct sigaction){ .sa_handler = stop_slow_input }, NULL);
}

static void empty_folder(void)
{
    struct file_list list;
    struct error err;
    FUZZ_EXPECT(file_list(&list, ".", &err));
    for (size_t i = 0; i < list.count; i++)
        FUZZ_EXPECT(file_remove_tree(list.paths[i]));
    file_list_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!folder)
        prepare();
    limit_cpu_time(MOST_CPU_SECONDS);
    fuzz_one(bytes, size);
    limit_cpu_time(0);
    empty_folder();
    return 0;
}
