/* Predicts an algorithm's time on many GPUs. It runs once for each team, against a pipeline that takes the
 * place of the library's. That gives each team's real operations, dependencies and collectives. Transfers and
 * collectives are timed from assumed rates, and tasks as the caller says. */
#ifndef SCALIFT_TESTING_TIMELINE_H
#define SCALIFT_TESTING_TIMELINE_H

#include "pipeline/pipeline.h"

typedef struct {
    void (*run)(pipeline *p, int64_t order); /* on matrices of doubles */
    double (*time_task)(const task *work);
    void (*receive)(const collective *c); /* stands in for the other teams' data; or NULL */
    buffer memory;                        /* of a device */
} modelled;

/* In seconds. Ends the program if some team would wait for ever. */
double predict(const modelled *what, int gpus, int64_t order);

/* For the stand-ins of functions that bring all ranks an answer. */
void record_vote(pipeline *p);

/* A square operand on the host, without data. */
view modelled_matrix(int number, int64_t order);

#endif
