/* How `measure` tells the runtime what to do: through the environment, which children inherit. */
#ifndef MEASURE_SHARED_SETTINGS_H
#define MEASURE_SHARED_SETTINGS_H

#define SETTING_EVENTS "MEASURE_EVENTS"       /* event specifications, separated by spaces */
#define SETTING_TRACE "MEASURE_TRACE"         /* 1 or 0 */
#define SETTING_FOLDER "MEASURE_LOG_FOLDER"   /* absolute; without it the runtime does nothing */
#define SETTING_LAUNCHER "MEASURE_PARENT_PID" /* its child keeps a log even without samples */

#define RUNTIME_LIBRARY "libtview-runtime.so"

#endif
