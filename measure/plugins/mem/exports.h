/* Takes a wrapper back, so that libraries which are loaded later bind as they would without it. */
#ifndef MEASURE_PLUGINS_MEM_EXPORTS_H
#define MEASURE_PLUGINS_MEM_EXPORTS_H

void exports_withdraw(const void *function);

#endif
