#include "db/export/export.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"

enum { LONGEST_COMMAND = 80 };

const struct exporter *const exporters[] = { &folded_exporter, &flamegraph_exporter, &dot_exporter,
                                             &perfetto_exporter, &hpctoolkit_exporter };
const size_t exporter_count = LENGTH(exporters);

const struct metric *export_metric(const struct export *export)
{
    return &profile_overview(export->profile)->metrics[export->metric];
}

bool export_keeps(const struct export *export, uint64_t cost)
{
    const uint64_t total = profile_total(export->profile, export->metric);
    return cost && (double)cost * 100 >= (double)total * export->least_percent;
}

void export_cost(const struct export *export, uint64_t cost, struct buffer *out)
{
    char amount[FORMAT_SIZE], percent[FORMAT_SIZE];
    buffer_printf(out, "%s, %s", format_amount(amount, export_metric(export), cost),
                  format_percent(percent, cost, profile_total(export->profile, export->metric)));
}

void export_title(const struct export *export, struct buffer *out)
{
    const struct overview *overview = profile_overview(export->profile);
    const struct metric *metric = export_metric(export);
    char amount[FORMAT_SIZE];
    text_clip(out, *overview->command ? overview->command : overview->origin, LONGEST_COMMAND);
    buffer_printf(out, ": %s ",
                  format_amount(amount, metric, profile_total(export->profile, export->metric)));
    buffer_printf(out, "%s", strcmp(metric->name, "samples") == 0 ? "" : "of ");
    text_clip(out, metric->name, LONGEST_COMMAND);
    if (*export->selection)
        buffer_printf(out, ", with %.80s", export->selection);
}

/* Output is streamed, so whatever could fail is checked first. */
static bool check(struct export *export, const struct exporter *exporter, struct error *err)
{
    const struct overview *overview = profile_overview(export->profile);
    profile_check(export->profile);
    if (profile_damage(export->profile))
        return error_set(err, "%s", profile_damage(export->profile)->text);
    if (exporter->needs_trace && !overview->trace_records)
        return error_set(err,
                         "%s: has no trace, and %s shows a run over time\n"
                         "record the run with a trace, or export a flamegraph",
                         overview->origin, exporter->name);
    return !exporter->has_one_metric || profile_total(export->profile, export->metric) ||
           error_set(err, "there is nothing to export: '%s' is zero%s%s",
                     export_metric(export)->name, *export->selection ? " for " : "",
                     export->selection);
}

static bool write_to(struct export *export, const struct exporter *exporter, int fd,
                     const char *name, struct error *err)
{
    struct output out = { .fd = fd, .failure = fd < 0 ? errno : 0 };
    if (fd >= 0)
        exporter->write(export, &out);
    return output_close(&out, name, err);
}

static bool check_folder(const char *path, struct error *err)
{
    DIR *folder = opendir(path);
    size_t entries = 0; /* with . and .. */
    while (folder && readdir(folder))
        entries++;
    const bool is_free = folder ? entries <= 2 : !file_exists(path);
    if (folder)
        closedir(folder);
    return is_free ||
           error_set(err, "%s: exists, so it is left alone; remove it, or name another with -o",
                     path);
}

static bool write_beside(struct export *export, const struct exporter *exporter, const char *path,
                         struct error *err)
{
    char *real = realpath(path, NULL), *target = real ? real : memory_string(path);
    for (size_t length = strlen(target); exporter->fill && length > 1 && target[length - 1] == '/';)
        target[--length] = '\0';
    char *draft = memory_printf("%s.draft-%ld", target, (long)getpid());
    bool ok;
    if (exporter->fill)
        ok = check_folder(path, err) &&
             (mkdir(draft, 0777) == 0 ||
              error_set(err, "%s: cannot be created: %s", path, strerror(errno))) &&
             exporter->fill(export, draft, err);
    else
        ok = write_to(export, exporter, open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                      path, err);
    if (ok && rename(draft, target) != 0)
        ok = error_set(err, "%s: cannot be written: %s", path, strerror(errno));
    if (!ok)
        file_remove_tree(draft);
    free(draft);
    free(target);
    return ok;
}

bool export_write(struct export *export, const struct exporter *exporter, const char *path,
                  struct error *err)
{
    struct stat status, standard;
    if (!check(export, exporter, err))
        return false;
    const bool exists = path && !exporter->fill && stat(path, &status) == 0;
    if (!path || strcmp(path, "-") == 0 ||
        (exists && fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == status.st_dev &&
         standard.st_ino == status.st_ino))
        return write_to(export, exporter, dup(STDOUT_FILENO), "standard output", err);
    if (exists && !S_ISREG(status.st_mode))
        return write_to(export, exporter, open(path, O_WRONLY | O_CLOEXEC), path, err);
    return write_beside(export, exporter, path, err);
}
