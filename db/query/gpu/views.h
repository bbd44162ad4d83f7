#ifndef DB_QUERY_GPU_VIEWS_H
#define DB_QUERY_GPU_VIEWS_H

#include "db/query/view.h"

extern const struct view_type gpu_view, gpu_idle_view;

#endif
