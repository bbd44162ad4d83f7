#include "measure/run.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/module_id.h"
#include "common/text.h"
#include "measure/job.h"

static char *serial_name(const char *program)
{
    const time_t now = time(NULL);
    struct tm local;
    char date[32];
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    char *name = memory_printf("%.40s-%s", path_base(program), date);
    for (char *c = name; *c; c++)
        if (!isascii(*c) || !(isalnum(*c) || (c != name && strchr("+-.", *c))))
            *c = '_';
    return name;
}

/*
 * Takes the first of NAME, NAME-2... (plus `skip`) in which `own` is still free. So the k-th
 * measure of each rank joins the k-th run of a job, and two serial runs never share a folder.
 */
static bool claim(struct run *run, const char *output, const char *name, const char *own,
                  unsigned skip, struct error *err)
{
    for (unsigned attempt = 1;; attempt++) {
        char *numbered =
            attempt > 1 ? memory_printf("%s-%u", name, attempt + skip) : memory_string(name);
        char *path = path_join(output, numbered), *folder = path_join(path, own);
        const bool claimed = (mkdir(path, 0777) == 0 || errno == EEXIST) &&
                             mkdir(folder, 0777) == 0 && (run->folder = realpath(folder, NULL));
        const int cause = errno;
        free(numbered);
        free(folder);
        if (claimed) {
            run->path = path;
            return true;
        }
        free(path);
        errno = cause;
        if (cause != EEXIST && cause != ENOTDIR)
            return error_set(err, "%s: cannot create a run there: %s", output, strerror(cause));
    }
}

/* The kernel's vDSO is no file, so it is saved for the analysis. */
static void save_vdso(const struct run *run)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return;
    const struct module_image image = {
        (const Elf64_Phdr *)((const char *)header + header->e_phoff), header->e_phnum,
        (uintptr_t)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize
    };
    char id[MODULE_ID_SIZE];
    module_id(&image, id);
    char *path = memory_printf("%s/%s" SAVED_MODULE_SUFFIX, run->path, id);
    struct error ignored; /* the build notes a module that it cannot find */
    if (!file_exists(path))
        file_replace(path, header, image.file_size, &ignored);
    free(path);
}

static bool is_remote(const char *path)
{
    static const unsigned long local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, TMPFS_MAGIC,
                                           BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC };
    struct statfs system;
    if (statfs(path, &system) != 0)
        return true;
    for (size_t i = 0; i < LENGTH(local); i++)
        if ((unsigned long)system.f_type == local[i])
            return false;
    return true;
}

static bool write_record(struct run *run, uint64_t heartbeat)
{
    run->record.heartbeat_real = heartbeat;
    return lseek(run->record_fd, 0, SEEK_SET) == 0 &&
           file_write_all(run->record_fd, &run->record, sizeof run->record);
}

static bool create_record(struct run *run, const struct rank *rank, char *const *command,
                          const char *notes, struct error *err)
{
    struct log_launch *record = &run->record;
    *record = (struct log_launch){ .version = LOG_VERSION,
                                   .start_real = clock_ns(CLOCK_REALTIME),
                                   .rank = rank->number,
                                   .rank_count = rank->count };
    memcpy(record->magic, LAUNCH_MAGIC, sizeof record->magic);
    gethostname(record->host, sizeof record->host - 1);
    snprintf(record->notes, sizeof record->notes, "%s", notes);
    struct buffer line = { 0 };
    for (char *const *word = command; *word; word++) {
        buffer_printf(&line, "%s", word == command ? "" : " ");
        text_shell(&line, *word);
    }
    snprintf(record->command, sizeof record->command, "%s", buffer_text(&line));
    buffer_free(&line);

    char *path = path_join(run->folder, LAUNCH_FILE);
    run->record_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    free(path);
    return (run->record_fd >= 0 && write_record(run, record->start_real)) ||
           error_set(err, "%s: cannot write there: %s", run->path, strerror(errno));
}

bool run_create(struct run *run, const char *output, const struct rank *rank, char *const *command,
                const char *notes, struct error *err)
{
    *run = (struct run){ .record_fd = -1 };
    char *name = job_name(rank);
    char *own = name ? memory_printf("rank-%d", rank->number) : memory_string("main");
    run->is_separated = !name && rank->source != RANK_NONE && rank->count != 1;
    const unsigned skip =
        name ? 0 : (unsigned)getpid(); /* many serial runs may start in one second */
    if (!name)
        name = serial_name(*command);
    errno = EEXIST;
    const bool claimed =
        (!file_exists_in(output, "columns.bin") ||
         error_set(err, "%s: is a database, which holds no measurements", output)) &&
        file_make_folders(output, err) && claim(run, output, name, own, skip, err);
    const bool ok = claimed && create_record(run, rank, command, notes, err);
    run->lacks_room = !ok && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    free(name);
    free(own);
    if (claimed && !ok) {
        run_discard(run);
        run_close(run);
    }
    if (!ok) {
        error_append(err, "\nchoose another folder with -o DIR");
        return false;
    }
    run->is_remote = is_remote(run->folder);
    return true;
}

/* A blocked process cannot say that it still exists, so we do. */
static void mark_if_alive(const struct run *run, int fd)
{
    struct log_header header;
    const uint64_t now = run->record.heartbeat_real, patience = 3 * NS_PER_S;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, LOG_MAGIC, sizeof header.magic) != 0 || header.ending != LOG_OPEN ||
        strncmp(header.host, run->record.host, sizeof header.host) != 0)
        return;
    /* One that was gone for a while has only left its pid to another. */
    const uint64_t latest = header.start_real + header.end_time;
    const bool is_recent = header.seen_alive + patience > now || latest + patience > now;
    if (is_recent && (pid_t)header.pid > 0 && kill((pid_t)header.pid, 0) == 0 &&
        pwrite(fd, &now, sizeof now, offsetof(struct log_header, seen_alive)) < 0)
        return; /* the next heartbeat tries again */
}

void run_update(struct run *run)
{
    /* A run that ended within its first samples has no use for it. */
    if (!run->has_vdso &&
        (!run->record.ended || run->record.user_time + run->record.system_time > NS_PER_S / 200))
        save_vdso(run);
    run->has_vdso = true;
    write_record(run, clock_ns(CLOCK_REALTIME));
    struct file_list files;
    struct error ignored; /* a removed folder is reported at the end */
    if (!file_list(&files, run->folder, &ignored))
        return;
    for (size_t i = 0; i < files.count; i++) {
        const int fd = open(files.paths[i], O_RDWR | O_CLOEXEC);
        if (fd < 0)
            continue;
        mark_if_alive(run, fd);
        if (run->is_remote)
            fdatasync(fd);
        close(fd);
    }
    file_list_free(&files);
}

void run_leave(struct run *run)
{
    save_vdso(run);
    write_record(run, 0);
    close(run->record_fd);
    run->record_fd = -1;
}

void run_discard(struct run *run)
{
    file_remove_tree(run->folder);
    rmdir(run->path); /* fails if other ranks use it */
}

void run_close(struct run *run)
{
    if (run->record_fd >= 0)
        close(run->record_fd);
    free(run->path);
    free(run->folder);
}
