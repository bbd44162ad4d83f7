// A library whose `run` throws through frames of several sizes, with and without destructors.
#include <stdexcept>

static volatile int sink;

struct Guard {
    ~Guard()
    {
        sink = sink + 1;
    }
};

template <int words> __attribute__((noinline)) static void descend(int depth, bool guarded)
{
    volatile long room[words];
    room[0] = depth;
    if (depth == 0)
        throw std::runtime_error("no solution");
    if (guarded) {
        Guard guard;
        descend<words>(depth - 1, guarded);
    } else if (depth > 0) {
        descend<words>(depth - 1, guarded);
    }
    sink = static_cast<int>(room[0]);
}

template <int words> __attribute__((noinline)) static void attempt(int depth, bool guarded)
{
    try {
        descend<words>(depth, guarded);
    } catch (const std::runtime_error &) {
        sink = sink + 1;
    }
}

extern "C" void run(double)
{
    attempt<1>(0, false);
    attempt<3>(2, true);
    attempt<40>(2, false);
    attempt<3>(1, false);
}
