#include "db/sources/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/file.h"
#include "common/memory.h"

static bool is_standard_input(const struct input *input)
{
    return strcmp(input->path, "-") == 0;
}

static bool explain_absence(const char *path, int cause, struct error *err)
{
    error_format(err, "%s: %s", path, strerror(cause));
    if (cause == EACCES)
        error_append(err, "; ask its owner to let you read it");
    if (cause == ENOENT && strcmp(path, "measurements") == 0)
        error_append(err, "\nrecord a run with '%s ./app', or name an input", cli_measure);
    return false;
}

bool input_init(struct input *input, const char *path, struct error *err)
{
    *input = (struct input){ .path = path, .name = path, .type = INPUT_PIPE };
    if (is_standard_input(input)) {
        input->name = "standard input";
        return !isatty(STDIN_FILENO) ||
               error_set(err, "standard input is a terminal; pipe the stacks in, or name a file");
    }
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return explain_absence(path, errno, err);
    if (S_ISDIR(status.st_mode))
        input->type = INPUT_FOLDER;
    else if (S_ISREG(status.st_mode))
        input->type = INPUT_FILE;
    return true;
}

struct stream *input_open(struct input *input, struct error *err)
{
    if (input->stream)
        return input->stream;
    const int fd = is_standard_input(input) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        error_format(err, "%s: %s", input->name, strerror(errno));
    else
        input->stream = stream_create(fd, input->name);
    return input->stream;
}

void input_close(struct input *input)
{
    stream_destroy(input->stream);
    input->stream = NULL;
}

const char *input_head(struct input *input, size_t *size)
{
    struct error ignored;
    *size = 0;
    return input->type != INPUT_FOLDER && input_open(input, &ignored)
               ? stream_head(input->stream, size)
               : "";
}

bool input_is_archive(struct input *input)
{
    static const struct {
        size_t at;
        const char *magic;
    } marks[] = { { 257, "ustar" }, { 0, "PK\3\4" }, { 4, "1AY&SY" }, { 0, "\3757zXZ" } };
    size_t size;
    const char *head = input_head(input, &size);
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (size > marks[i].at && memchr(head, 0, size) &&
            strncmp(head + marks[i].at, marks[i].magic, strlen(marks[i].magic)) == 0)
            return true;
    return false;
}

char *input_folder(const struct input *input)
{
    if (input->type == INPUT_FOLDER)
        return memory_string(input->path);
    const int length = (int)(path_base(input->path) - input->path);
    return length ? memory_printf("%.*s", length, input->path) : memory_string(".");
}

void input_name_original(struct error *err, const char *copy, const char *original)
{
    if (strncmp(err->text, copy, strlen(copy)) == 0)
        error_format(err, "%s%s", original, err->text + strlen(copy));
}
