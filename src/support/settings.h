/* The SCALIFT_ environment variables. */
#ifndef SCALIFT_SETTINGS_H
#define SCALIFT_SETTINGS_H

#include "support/status.h"

#include <stdint.h>
#include <stdio.h>

enum { OFFLOAD_AUTO, OFFLOAD_ALWAYS, OFFLOAD_NEVER };
enum { TRANSPORT_MPI, TRANSPORT_AUTO, TRANSPORT_NCCL };        /* where ranks differ, the least applies */
enum { CUSOLVERMP_NEVER, CUSOLVERMP_AUTO, CUSOLVERMP_ALWAYS }; /* likewise */
enum { EIGENSOLVER_AUTO, EIGENSOLVER_TWO_STAGE, EIGENSOLVER_CUSOLVER };
enum { BACKEND_CUDA, BACKEND_HOST, BACKEND_COUNT };

enum {
    MATH_NATIVE,
    MATH_3M,
    MATH_TF32,
    MATH_EMULATED,
    MATH_EMULATED_PERFORMANT,
    MATH_EMULATED_EAGER,
    MATH_COUNT
};

#define SETTING_AUTO INT64_MAX

typedef struct {
    int64_t offload;
    int64_t backend;
    int64_t device_memory;    /* bytes, or SETTING_AUTO */
    int64_t ranks_per_device; /* or SETTING_AUTO */
    int64_t transport;
    int64_t device_pointers;
    int64_t math;
    int64_t eigensolver;
    int64_t eigensolver_devices; /* or SETTING_AUTO */
    int64_t cusolvermp;
    int64_t report;
    int64_t log_level;
    const char *log_file, *report_file; /* or NULL */
} settings;

/* Reads NAME=value strings. What it cannot use keeps its default and, if `warn`, gets a warning. */
settings settings_parse(char *const *environment, bool warn);

/* This process's settings, read at the first use. */
const settings *settings_get(void);

/* These override the environment. The name may lack its prefix, and an empty value stands for the default. */
void settings_set_offload(int64_t offload);
bool settings_change(const char *name, const char *value, fault *fault);

/* Prints those warnings for this process's environment that no other rank of its node has printed. */
void settings_warn(void);

/* A line for each, with the value in effect. */
void settings_describe(FILE *file);

const char *backend_name(int64_t backend);

#endif
