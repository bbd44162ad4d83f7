// A C++ plug-in that leaves its frames by an exception, by pthread_exit or by being cancelled.
#include <pthread.h>
#include <stdexcept>

struct Guard {
    int *destroyed;
    ~Guard()
    {
        ++*destroyed;
    }
};

extern "C" void *leave_thread(void *destroyed)
{
    Guard outer{ static_cast<int *>(destroyed) };
    for (int i = 0; i < 200; i++) {
        try {
            Guard inner{ outer.destroyed };
            throw std::runtime_error("no solution");
        } catch (const std::runtime_error &) {
        }
    }
    if (*outer.destroyed % 2) {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    }
    pthread_exit(nullptr);
}
