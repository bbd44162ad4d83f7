#include "struct/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "struct/xml/xml.h"

#define SUFFIX ".struct"
#define ADVICE "\nmove it away, or choose another place with -o FILE"

enum { ID_DIGITS = 12 }; /* in the name of a file whose usual name is taken */

static bool is_device_or_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool has_contents(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return file_exists(path); /* a dangling link */
    return !is_device_or_pipe(path) && (!S_ISREG(status.st_mode) || status.st_size);
}

static bool write_through(const char *path, const struct buffer *contents, struct error *err)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    const bool ok = (fd >= 0 && file_write_all(fd, contents->bytes, contents->size)) ||
                    error_set(err, "%s: cannot be written: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool write_file(const char *path, const struct buffer *contents, struct error *err)
{
    char *target = realpath(path, NULL); /* a symbolic link stays one */
    const bool ok = is_device_or_pipe(path) ? write_through(path, contents, err)
                                            : file_replace(target ? target : path, contents->bytes,
                                                           contents->size, err);
    free(target);
    return ok;
}

static bool refuse(const char *path, const char *kind, struct error *err)
{
    return error_set(err, "%s: exists and is not %s, so it was left alone", path, kind);
}

/* Sets `*old` to the heading of the structure file at `path`, or NULL if nothing is there. */
static bool look_at(const char *path, struct outline **old, struct error *err)
{
    *old = NULL;
    if (!has_contents(path))
        return true;
    bool too_new;
    *old = xml_read_heading(path, &too_new, err);
    return *old || (!too_new && refuse(path, "a structure file", err));
}

static bool is_other_program(const struct outline *old, const struct outline *outline)
{
    return old && strcmp(old->id, outline->id) != 0 && strcmp(old->path, outline->path) != 0;
}

/* Was the file at `path` made from the same code before that was stripped, or its source edited? */
static bool says_more(const char *path, const struct outline *old, const struct outline *outline)
{
    struct error ignored;
    struct outline *whole =
        old && strcmp(old->id, outline->id) == 0 ? outline_read(path, &ignored) : NULL;
    const bool more = whole && outline_says_more(whole, outline);
    outline_destroy(whole);
    return more;
}

/* NAME-ID.struct, for the structure of `id` when NAME.struct is needed for another. */
static char *path_with_id(const char *path, const char *id)
{
    const size_t stem = strlen(path) - (path_has_suffix(path, SUFFIX) ? strlen(SUFFIX) : 0);
    return memory_printf("%.*s-%.*s" SUFFIX, (int)stem, path, ID_DIGITS, id);
}

static void remark(struct saved *saved, char *text)
{
    free(saved->remark);
    saved->remark = text;
}

/* Chooses `saved->path`, and looks at what is there. */
static bool choose_path(const struct outline *outline, const struct destination *to,
                        struct saved *saved, struct outline **old, struct error *err)
{
    char *usual = saved->path = memory_printf("%s%s%s" SUFFIX, to->folder ? to->folder : "",
                                              to->folder ? "/" : "", to->name);
    if (!look_at(usual, old, err))
        return false;
    if (!is_other_program(*old, outline))
        return true;
    remark(saved, memory_printf("%s describes %s and was kept", usual, (*old)->path));
    outline_destroy(*old);
    saved->path = path_with_id(usual, outline->id);
    free(usual);
    return look_at(saved->path, old, err);
}

/* Copies `old`, which is at `from`, to `to`, unless that has as good a structure of its code. */
static bool copy_structure(const char *from, const struct outline *old, const char *to,
                           struct error *err)
{
    struct outline *there;
    if (!look_at(to, &there, err))
        return false;
    const bool taken = there && strcmp(there->id, old->id) != 0, better = says_more(to, there, old);
    outline_destroy(there);
    if (taken)
        return refuse(to, "a structure file of that build", err);
    struct mapped_file file = { 0 };
    const bool ok =
        better || (file_map(&file, from, err) && file_replace(to, file.bytes, file.size, err));
    file_unmap(&file);
    return ok;
}

/* Measurements of the code that `old` describes may have nothing else to go by. */
static bool set_aside(const struct outline *old, const struct outline *outline, struct saved *saved,
                      struct error *err)
{
    char *aside = path_with_id(saved->path, old->id);
    const bool ok = copy_structure(saved->path, old, aside, err);
    remark(saved, memory_printf("the structure of %s%s was kept as %s",
                                is_other_program(old, outline) ? "" : "an earlier build of ",
                                old->path, aside));
    free(aside);
    return ok;
}

bool output_structure(const struct outline *outline, const struct destination *destination,
                      struct saved *saved, struct error *err)
{
    const char *path = destination->path;
    *saved = (struct saved){ path ? memory_string(path) : NULL, NULL };
    struct outline *old = NULL;
    struct buffer xml = { 0 };
    bool ok = path ? look_at(path, &old, err) : choose_path(outline, destination, saved, &old, err);
    if (ok && says_more(saved->path, old, outline)) {
        remark(saved, memory_string("that file was kept as it is: it is from before this code was "
                                    "stripped, or lost its source or debug files"));
    } else if (ok) {
        const bool displaces = old && strcmp(old->id, outline->id) != 0;
        xml_write(outline, destination->jobs, &xml);
        ok = (!displaces || set_aside(old, outline, saved, err)) &&
             write_file(saved->path, &xml, err);
    }
    if (!ok)
        error_append(err, destination->folder ? "\nmove that away, or work on a copy of the run"
                                              : ADVICE);
    buffer_free(&xml);
    outline_destroy(old);
    return ok;
}

static bool begins_with(const char *path, const char *signature)
{
    struct error ignored;
    struct mapped_file file;
    const size_t length = strlen(signature);
    const bool same = file_map(&file, path, &ignored) && file.size >= length &&
                      memcmp(file.bytes, signature, length) == 0;
    file_unmap(&file);
    return same;
}

bool output_printed(const char *path, const struct buffer *contents, const char *signature,
                    struct error *err)
{
    const bool ok = has_contents(path) && !begins_with(path, signature)
                        ? refuse(path, "an earlier outline in this format", err)
                        : write_file(path, contents, err);
    if (!ok)
        error_append(err, ADVICE);
    return ok;
}
