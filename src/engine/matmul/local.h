#ifndef SCALIFT_MATMUL_LOCAL_H
#define SCALIFT_MATMUL_LOCAL_H

#include "engine/matmul/matmul.h"
#include "pipeline/local_queue.h"

/* Whether its scales and epilogue allow that, where all operands are on a lone rank's device. */
bool can_multiply_locally(const matmul *x);

/* Returns false, having written nothing, if cuBLASLt has no algorithm for the operands as they lie. */
bool engine_matmul_locally(local_queue *w, const matmul *x, matmul_answers *answers);

#endif
