#include "measure/mpi/reports.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "measure/runtime/log_file.h"
#include "measure/support/alone.h"

static const char *const styles[] = { "-V", "-c" };
static unsigned count; /* that this rank has asked for */
static bool is_latest_concise;

/* The caller frees it. */
static char *run_path(void)
{
    const char *own = log_folder();
    return memory_printf("%.*s", (int)(path_base(own) - 1 - own), own);
}

/* The caller frees it. */
static char *copies_path(unsigned number, bool is_concise)
{
    char *run = run_path(),
         *path = memory_printf("%s/.report-%u%s", run, number, styles[is_concise]);
    free(run);
    return path;
}

static void write_report(const struct mpip_flags *flags, unsigned number, char *input,
                         const char *style)
{
    cli_name_messages(cli_measure);
    const char *own = getenv(MPIP_VARIABLE);
    char *run = run_path(), *words = memory_printf(MPIP_VARIABLE "=%s %s", own ? own : "", style);
    char *path = memory_printf("%s/%s.%u.%u.%u.mpiP", flags->folder, log_header->program,
                               log_header->rank_count, log_header->pid, number);
    const int output = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const int cause = errno;
    struct buffer word = { 0 };
    text_shell(&word, run);
    if (output < 0) {
        cli_message("warning: %s: %s\nfor the report, run: %s report mpip %s", path,
                    strerror(cause), cli_db, buffer_text(&word));
    } else if (alone_report("mpip", input, words, output)) {
        cli_message("mpiP's report is in %s; for more, run: %s %s", path, cli_tview,
                    buffer_text(&word));
    } else {
        unlink(path);
        cli_message("warning: %s failed; for the report, run: %s report mpip %s", cli_db, cli_db,
                    buffer_text(&word));
    }
    if (output >= 0)
        close(output);
    buffer_free(&word);
    free(path);
    free(words);
    free(run);
}

struct copy {
    int output, cause;
};

static void copy_log(void *opaque)
{
    struct copy *copy = opaque;
    copy->cause = log_copy(copy->output) ? 0 : errno;
}

void reports_contribute(struct thread *thread, bool is_concise)
{
    char *folder = copies_path(++count, is_latest_concise = is_concise),
         *unready = memory_printf("%s/.%d", folder, log_header->rank),
         *ready = memory_printf("%s/%d" LOG_SUFFIX, folder, log_header->rank);
    mkdir(folder, 0777);
    struct copy copy = { .output = open(unready, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) };
    copy.cause = copy.output < 0 ? errno : 0;
    if (!copy.cause)
        thread_work(thread, copy_log, &copy);
    if (copy.output >= 0 && close(copy.output) != 0 && !copy.cause)
        copy.cause = errno;
    if (copy.cause || rename(unready, ready) != 0) {
        cli_name_messages(cli_measure);
        cli_message("warning: rank %d is missing from a report: %s: %s", log_header->rank, ready,
                    strerror(copy.cause ? copy.cause : errno));
    }
    free(ready);
    free(unready);
    free(folder);
}

/* Only one rank can rename the folder. */
static void take_copies(const struct mpip_flags *flags, unsigned number, bool is_concise,
                        size_t least)
{
    char *folder = copies_path(number, is_concise), *taken = memory_printf("%s-taken", folder);
    struct file_list copies;
    if (file_list(&copies, folder, &(struct error){ 0 }) && copies.count >= least &&
        rename(folder, taken) == 0) {
        write_report(flags, number, taken, styles[is_concise]);
        file_remove_tree(taken);
    }
    file_list_free(&copies);
    free(taken);
    free(folder);
}

void reports_write_if_complete(const struct mpip_flags *flags)
{
    take_copies(flags, count, is_latest_concise, log_header->rank_count);
}

void reports_finish(const struct mpip_flags *flags, bool adds_last)
{
    for (unsigned number = 1; number <= count; number++)
        for (size_t style = 0; style < LENGTH(styles); style++)
            take_copies(flags, number, style, 1);
    if (!adds_last)
        return;
    char *run = run_path();
    write_report(flags, count + 1, run, "");
    free(run);
}
