/*
 * A library to preload into the viewer, which raises SIGTERM while that gives the terminal back:
 * within endwin, just before the modes are restored, or with AFTER_FREEING set when the screen has
 * just been freed. An endwin in either state ends the process with status 9.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

static volatile sig_atomic_t is_ending, is_freed;

int endwin(void);
void delscreen(void *screen);

int endwin(void)
{
    if (is_ending || is_freed)
        _exit(9);
    is_ending = 1;
    const int result = ((int (*)(void))dlsym(RTLD_NEXT, "endwin"))();
    is_ending = 0;
    return result;
}

int tcsetattr(int fd, int when, const struct termios *modes)
{
    if (is_ending && !getenv("AFTER_FREEING"))
        raise(SIGTERM);
    return ((int (*)(int, int, const struct termios *))dlsym(RTLD_NEXT, "tcsetattr"))(fd, when,
                                                                                      modes);
}

void delscreen(void *screen)
{
    ((void (*)(void *))dlsym(RTLD_NEXT, "delscreen"))(screen);
    is_freed = 1;
    if (getenv("AFTER_FREEING"))
        raise(SIGTERM);
}
