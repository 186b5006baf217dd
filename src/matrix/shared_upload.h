#ifndef SCALIFT_SHARED_UPLOAD_H
#define SCALIFT_SHARED_UPLOAD_H

#include "pipeline/pipeline.h"

enum { MAX_SHARED_STATE_BYTES = sizeof(view) };

#define NO_SHARERS ((team_group){1, 1})

/* Collective. Where the teams of each such group have the same part and their devices are connected, each
 * uploads only a piece, and they gather the rest. Otherwise this is pipeline_upload. */
void upload_shared(pipeline *p, transfers all, team_group sharers);

#endif
