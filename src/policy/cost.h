/* Formulas for the time of a call. */
#ifndef SCALIFT_COST_H
#define SCALIFT_COST_H

#include "device/device.h"
#include "policy/workload.h"

typedef struct {
    int ranks, devices;
    int vector_width; /* of the CPU, in doubles */
    int threads;      /* with which each rank computes and copies */
    device_rates rates;
} machine;

/* One core for each rank, and a typical data-centre GPU for every 16. Needs nothing but the grid's size. */
machine nominal_machine(int ranks);

/* These ranks, each with a GPU that no real one beats. What loses there need not look for devices. */
machine best_machine(int ranks, int vector_width, int threads);

/* In the program's own library, and in this one. Not for copies, which need no device. */
double cost_forwarded(element_type type, workload work, const machine *m);
double cost_served(element_type type, workload work, const machine *m);

bool cost_favours_serving(element_type type, workload work, const machine *m);

/* An eigenproblem in two stages, on all of several devices. */
double cost_shared_stages(element_type type, workload work, const machine *m, bool is_connected);

/* LU or QR under cuSOLVERMp, likewise. */
double cost_cusolvermp(element_type type, workload work, const machine *m);

/* The seconds that one device takes for a call, without transfers. */
typedef struct {
    double waiting; /* for launches and for each other's columns, which no rate shortens */
    double arithmetic;
} device_time;

device_time time_on_device(element_type type, workload work, device_rates rates);

/* For a process's own call of BLAS or LAPACK. */
typedef struct {
    int threads, vector_width;
    int sharers; /* of its device, itself included. All are taken to make such a call at once */
    device_rates rates;
} serial_machine;

double serial_cost_forwarded(element_type type, workload work, const serial_machine *m);
double serial_cost_served(element_type type, workload work, const serial_machine *m);
bool serial_cost_favours_serving(element_type type, workload work, const serial_machine *m);

/* Whether a call is too short to repay even a vote. Depends on its arguments alone. */
bool cost_is_negligible(element_type type, workload work, int ranks);

/* For an addition between aligned arrays, which involves no other rank. ScaLAPACK is as fast on short
 * columns. */
bool cost_favours_local_sum(view to);

/* Smaller blocks make the redistribution's runs too short to beat ScaLAPACK's. */
bool cost_favours_blocks(const view *from, const view *to);

#endif
