/* Ticks arrive on a stack of ours. The program is shown the alternate stack that it asked for. */
#ifndef MEASURE_RUNTIME_SIGNAL_STACK_H
#define MEASURE_RUNTIME_SIGNAL_STACK_H

#include <stdbool.h>

struct thread;

/* Inside thread_enter. Detaching fails if the thread is still running on our stack. */
void signal_stack_attach(struct thread *thread);
bool signal_stack_detach(struct thread *thread);
/* Where the program's stack may hold live frames: uses one of ours that is as large. */
void signal_stack_replace(struct thread *thread);

#endif
