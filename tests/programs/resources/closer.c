/*
 * A collector that counts calls of `close`, and makes one itself. With HELPER it is the library
 * that does the counting, and with PROGRAM a program that calls both.
 */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tview/collector.h>
#include <unistd.h>

void count_close(const void *caller);
extern const struct tview_host *closer_host;
extern unsigned closer_metric;

#if defined HELPER
const struct tview_host *closer_host;
unsigned closer_metric;

void count_close(const void *caller)
{
    if (!closer_host || !closer_host->enter(caller))
        return;
    for (volatile int i = 0; i < 50000; i++)
        continue;
    close(-1);
    closer_host->charge(closer_host->here(0), closer_metric, 1);
    closer_host->leave();
}
#elif defined PROGRAM
int main(void)
{
    int status = 1;
    for (int i = 0; i < 2000; i++)
        count_close(NULL);
    if (!vfork())
        _exit(close(-1) != -1);
    return wait(&status) < 0 || status;
}
#else
int close(int fd)
{
    count_close(__builtin_return_address(0));
    return (int)syscall(SYS_close, fd);
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)event;
    closer_metric = host->declare_metric(&(struct tview_metric){ .name = "closes" });
    closer_host = host;
    return NULL;
}

const struct tview_collector tview_collector = { .version = TVIEW_COLLECTOR_VERSION,
                                                 .name = "closes",
                                                 .start = start };
#endif
