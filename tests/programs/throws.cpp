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

__attribute__((noinline)) static void fail()
{
    throw 1;
}

__attribute__((noinline)) static void pass_on()
{
    if (sink >= 0)
        fail();
    sink = 0;
}

// With some sizes, its frame ends at a return address even if it is taken to begin too low.
template <int words> __attribute__((noinline)) static void attempt_with_room()
{
    volatile long room[words];
    room[0] = 1;
    try {
        pass_on();
    } catch (int) {
        sink = static_cast<int>(room[0]);
    }
}

extern "C" void run(double)
{
    attempt_with_room<2>();
    attempt_with_room<4>();
    attempt<1>(0, false);
    attempt<3>(2, true);
    attempt<40>(2, false);
    attempt<3>(1, false);
}
