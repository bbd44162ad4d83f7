/* Takes the lowest free descriptor right after starting a thread, and counts the surprises. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *nothing(void *unused)
{
    return unused;
}

int main(void)
{
    const int lowest = dup(STDOUT_FILENO);
    int surprises = 0;
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        close(lowest);
        pthread_create(&thread, NULL, nothing, NULL);
        for (volatile int wait = 0; wait < i * 40; wait++) {
        }
        surprises += dup2(STDOUT_FILENO, lowest) != lowest;
        pthread_join(thread, NULL);
        surprises += fcntl(lowest, F_GETFD) != 0;
    }
    printf("%d\n", surprises);
    return 0;
}
