#include "viewer/terminal.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

enum { ESCAPE_DELAY_MS = 50, EMPTY_READS_UNTIL_GONE = 3 };

static SCREEN *screen;
static FILE *input;
static sigset_t mask_while_waiting;

bool terminal_is_present(void)
{
    const char *name = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || (name && strcmp(name, "dumb") == 0))
        return false;
    if (!input)
        input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    return input != NULL;
}

void terminal_close(void)
{
    if (!screen)
        return;
    endwin();
    delscreen(screen);
    screen = NULL;
}

static void on_fatal_signal(int number)
{
    if (screen)
        endwin(); /* NOLINT(bugprone-signal-handler): a broken terminal would be worse */
    raise(number);
}

static void restore_on_signals(void)
{
    static const int fatal[] = { SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGABRT,
                                 SIGSEGV, SIGBUS, SIGFPE,  SIGILL };
    const struct sigaction action = { .sa_handler = on_fatal_signal,
                                      .sa_flags = (int)SA_RESETHAND };
    struct sigaction current;
    for (size_t i = 0; i < LENGTH(fatal); i++)
        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}

bool terminal_open(struct error *err)
{
    /* A terminal that this machine's terminfo does not know is most likely a recent one. */
    static const char *const types[] = { NULL, "xterm-256color", "xterm", "vt100" };
    restore_on_signals();
    for (size_t i = 0; i < LENGTH(types) && !screen; i++)
        screen = newterm(types[i], stdout, input);
    if (!screen)
        return error_set(err,
                         "no terminal description was found; set TERM, or TERMINFO to a folder "
                         "that has one");
    atexit(terminal_close);
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    idlok(stdscr, TRUE);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    /* A resize is let in only while waiting, so that none slips between getch and the wait. */
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resize, &mask_while_waiting);
    sigdelset(&mask_while_waiting, SIGWINCH);
    return true;
}

int terminal_key(bool wait)
{
    for (int empty_reads = 0; empty_reads < EMPTY_READS_UNTIL_GONE;) {
        const int key = getch();
        if (key != ERR)
            return key == KEY_ENTER || key == '\n' ? '\r' : key;
        if (!wait)
            return TERMINAL_NO_KEY;
        struct pollfd watched = { .fd = fileno(input), .events = POLLIN };
        if (ppoll(&watched, 1, NULL, &mask_while_waiting) > 0)
            empty_reads++; /* after a hang-up it is ready for ever, and gives nothing */
    }
    return TERMINAL_GONE;
}
