/* Reads and writes files in every way. Each has a name that says how. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#include "../work.h"

static char buffer[1 << 16];

static int create(const char *name)
{
    return open(name, O_RDWR | O_CREAT | O_TRUNC, 0666);
}

static NOINLINE void use_posix(size_t size)
{
    const struct iovec pieces[] = { { buffer, 10 }, { buffer, 20 } };
    const int fd = create("posix");
    for (int i = 0; i < 100; i++)
        sink += write(fd, buffer, 4096); /* blocks */
    sink += pwrite(fd, buffer, 7, 1000000);
    sink += writev(fd, pieces, 2);
    sink += pwritev(fd, pieces, 2, 50);
    sink += pwritev2(fd, pieces, 1, -1, 0);
    fsync(fd);
    lseek(fd, 11, SEEK_SET);
    sink += read(fd, buffer, size);
    sink += pread(fd, buffer, size, 1000000);
    sink += readv(fd, pieces, 2);
    sink += preadv64(fd, pieces, 2, 5);
    const int copy = create("copy");
    sink += sendfile(copy, fd, &(off_t){ 100 }, 3000);
    close(copy);
    close(fd);
    sink += read(fd, buffer, 1);
    sink += openat(AT_FDCWD, "missing", O_RDONLY);
}

static NOINLINE void use_streams(void)
{
    FILE *file = fopen("stream", "w");
    for (int i = 0; i < 5000; i++)
        fprintf(file, "%d\n", i); /* printed */
    for (int i = 0; i < 10000; i++)
        putc_unlocked('x', file);
    fwrite(buffer, 1, sizeof buffer, file);
    fclose(file);
    file = fopen("stream", "r");
    while (getc_unlocked(file) != 'x')
        continue;
    fclose(file);
    file = fopen("wide", "w");
    fputws(L"wide characters", file);
    fclose(file);
    fputs("left to the exit", fopen("unclosed", "w"));
}

static NOINLINE void use_descriptors(void)
{
    const int first = create("first"), twin = dup(first);
    close(first);
    sink += write(twin, buffer, 1);
    const int second = create("second");
    sink += write(second, buffer, 2);
    dup2(second, twin);
    sink += write(twin, buffer, 4);
    if (!fork())
        _exit(write(twin, buffer, 8) != 8);
    wait(NULL);
    syscall(SYS_close, second);
    sink +=
        write((int)syscall(SYS_openat, AT_FDCWD, "unseen", O_WRONLY | O_CREAT, 0666), buffer, 16);
    for (char name[] = "brief0"; name[5] < '3'; name[5]++) {
        const int fd = create(name);
        unlink(name);
        sink += write(fd, buffer, 32);
        close(fd);
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    use_posix(999 + (size_t)count);
    use_streams();
    use_descriptors();
    return 0;
}
