/* Anonymous mappings, any part of which can be unmapped. This also has their wrappers. */
#ifndef MEASURE_PLUGINS_MEM_MAPPINGS_H
#define MEASURE_PLUGINS_MEM_MAPPINGS_H

/* In the child of a fork. */
void mappings_forget(void);

#endif
