#include "viewer/terminal.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/number.h"

#ifdef BUTTON5_PRESSED
#define WHEEL_DOWN BUTTON5_PRESSED
#else
#define WHEEL_DOWN BUTTON2_PRESSED
#endif

enum { ESCAPE_DELAY_MS = 50, EMPTY_READS_UNTIL_GONE = 3, BAR_WIDTH = 20, MOST_WAITING = 256 };

static SCREEN *volatile screen;
static FILE *input;
static sigset_t mask_while_waiting;
static WINDOW *key_window; /* a pad: reading from any other window would send it to the screen */
static struct mouse mouse;
static struct {
    struct mouse events[8];
    size_t count;
} unread;
static struct {
    int keys[MOST_WAITING];
    size_t count, taken;
} waiting; /* typed during long work */

bool terminal_is_present(void)
{
    const char *name = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || (name && strcmp(name, "dumb") == 0))
        return false;
    if (!input)
        input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    return input != NULL;
}

/* Signals wait: their handlers would find the terminal half restored, or the screen half freed. */
void terminal_close(void)
{
    SCREEN *closing = screen;
    sigset_t all, before;
    if (!closing)
        return;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    endwin();
    screen = NULL;
    delwin(key_window);
    delscreen(closing);
    sigprocmask(SIG_SETMASK, &before, NULL);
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
    key_window = newpad(1, 1);
    keypad(key_window, TRUE);
    nodelay(key_window, TRUE);
    mouseinterval(0);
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

void terminal_use_mouse(bool is_used)
{
    static bool was_used;
    if (is_used != was_used)
        mousemask(is_used ? BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | WHEEL_DOWN : 0,
                  NULL);
    was_used = is_used;
}

/* For events that came together, curses gives one KEY_MOUSE and then the latest first. */
static void collect_mouse_events(void)
{
    MEVENT event;
    for (size_t tries = 0; tries < LENGTH(unread.events) && getmouse(&event) == OK; tries++)
        if (event.bstate & (BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | WHEEL_DOWN))
            unread.events[unread.count++] =
                (struct mouse){ event.bstate & BUTTON1_PRESSED    ? MOUSE_PRESS
                                : event.bstate & BUTTON1_RELEASED ? MOUSE_RELEASE
                                : event.bstate & BUTTON4_PRESSED  ? MOUSE_WHEEL_UP
                                                                  : MOUSE_WHEEL_DOWN,
                                event.y, event.x };
}

static int read_key(void)
{
    if (!unread.count) {
        const int key = wgetch(key_window);
        if (key != KEY_MOUSE)
            return key == ERR ? TERMINAL_NO_KEY : key == KEY_ENTER || key == '\n' ? '\r' : key;
        collect_mouse_events();
    }
    if (!unread.count)
        return 0;
    mouse = unread.events[--unread.count];
    return TERMINAL_MOUSE;
}

struct mouse terminal_mouse(void)
{
    return mouse;
}

int terminal_key(void)
{
    if (waiting.taken < waiting.count)
        return waiting.keys[waiting.taken++];
    waiting.taken = waiting.count = 0;
    return read_key();
}

int terminal_wait(int other)
{
    for (int empty_reads = 0; empty_reads < EMPTY_READS_UNTIL_GONE;) {
        const int key = terminal_key();
        if (key != TERMINAL_NO_KEY)
            return key;
        struct pollfd watched[] = { { fileno(input), POLLIN, 0 }, { other, POLLIN, 0 } };
        if (ppoll(watched, LENGTH(watched), NULL, &mask_while_waiting) > 0 && !watched->revents)
            return TERMINAL_OTHER;
        if (watched->revents)
            empty_reads++; /* after a hang-up it is ready for ever, and gives nothing */
    }
    return TERMINAL_GONE;
}

bool terminal_has_hung_up(void)
{
    struct pollfd watched = { .fd = fileno(input) };
    return ppoll(&watched, 1, &(struct timespec){ 0 }, &mask_while_waiting) > 0;
}

/* The bar has a window of its own, so that a frame that is half drawn stays unseen. */
bool terminal_show_progress(const char *activity, double share)
{
    WINDOW *bar = newwin(1, COLS, LINES - 1, 0);
    if (bar) {
        wbkgd(bar, A_REVERSE);
        leaveok(bar, TRUE);
        wprintw(bar, " %s [%-*.*s] %3.0f%%   Esc cancels", activity, BAR_WIDTH,
                (int)to_at_most(share * BAR_WIDTH, BAR_WIDTH), "####################", share * 100);
        wrefresh(bar);
        delwin(bar);
    }
    for (int key; waiting.count < LENGTH(waiting.keys) && (key = read_key()) != TERMINAL_NO_KEY;) {
        if (key == TERMINAL_ESCAPE) {
            waiting.taken = waiting.count = 0;
            return false;
        }
        if (key != TERMINAL_MOUSE)
            waiting.keys[waiting.count++] = key;
    }
    return !terminal_has_hung_up();
}

int terminal_lend(char *const *words)
{
    static const int typed[] = { SIGINT, SIGQUIT, SIGTSTP };
    struct sigaction before[LENGTH(typed)];
    sigset_t defaults;
    sigemptyset(&defaults);
    endwin();
    for (size_t i = 0; i < LENGTH(typed); i++) {
        sigaddset(&defaults, typed[i]);
        sigaction(typed[i],
                  &(struct sigaction){ .sa_handler = typed[i] == SIGTSTP ? SIG_DFL : SIG_IGN },
                  &before[i]);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask_while_waiting);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, words[0], &actions, &attributes, words, environ) == 0)
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    for (size_t i = 0; i < LENGTH(typed); i++)
        sigaction(typed[i], &before[i], NULL);
    refresh();
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
