#include "support/launcher.h"

#include "support/arithmetic.h"
#include "support/hash.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <unistd.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An MPI's own variables come before Slurm's, which under its mpirun describe only a daemon. */
#define RANK_VARIABLES NAMES("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID")

/* A batch script has Slurm's variables for task 0 too, but it is no rank: only srun tells a size. */
static bool is_set_by_launcher(const char *variable)
{
    bool is_of_slurm = strncmp(variable, "SLURM_", strlen("SLURM_")) == 0;
    return getenv(variable) && (!is_of_slurm || getenv("SLURM_STEP_NUM_TASKS"));
}

static const char *first_set(const char *const *variables)
{
    while (*variables && !is_set_by_launcher(*variables))
        variables++;
    return *variables;
}

static int first_number(const char *const *variables)
{
    const char *name = first_set(variables), *value = name ? getenv(name) : NULL;
    return value ? (int)clamped(strtol(value, NULL, 10), 0, INT_MAX) : -1;
}

#define FIRST_NUMBER(...) first_number(NAMES(__VA_ARGS__))

int launcher_rank(void)
{
    return first_number(RANK_VARIABLES);
}

int launcher_rank_on_node(void)
{
    return FIRST_NUMBER("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID");
}

int launcher_size(void)
{
    return launcher_rank() < 0 ? 1 : FIRST_NUMBER("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS");
}

/* The number after `start` in the first entry of one of the process's files that begins so, or -1. */
static long number_in_proc(long process, const char *file, int separator, const char *start)
{
    char path[64], *entry = NULL;
    size_t capacity = 0;
    long number = -1;
    snprintf(path, sizeof path, "/proc/%ld/%s", process, file);
    FILE *entries = fopen(path, "re");
    while (entries && number < 0 && getdelim(&entry, &capacity, separator, entries) > 0)
        if (strncmp(entry, start, strlen(start)) == 0)
            number = strtol(entry + strlen(start), NULL, 10);
    free(entry);
    if (entries)
        fclose(entries);
    return number;
}

/* The nearest ancestor that was not started as this rank. A wrapper script was, and so was a rank that has
 * started this process as its helper. */
static long find_daemon(void)
{
    char start[40];
    long ancestor = getppid();
    snprintf(start, sizeof start, "%s=", first_set(RANK_VARIABLES));
    while (ancestor > 0 && number_in_proc(ancestor, "environ", '\0', start) == launcher_rank())
        ancestor = number_in_proc(ancestor, "status", '\n', "PPid:");
    return ancestor;
}

bool launcher_is_parent(void)
{
    return launcher_rank() >= 0 && find_daemon() == getppid();
}

/* A step of another size only surrounds the job, as that of an interactive shell does. */
static bool is_slurm_step(void)
{
    return FIRST_NUMBER("SLURM_STEP_NUM_TASKS") == launcher_size();
}

/* Two of Open MPI's jobs can have one namespace, but not one server. The daemon that started a node's ranks
 * is the last resort, since a container's runtime may stand between them and hide it. */
uint64_t hash_job(uint64_t hash)
{
    const char *name = getenv("PMIX_NAMESPACE");
    if (name)
        return hash_text(hash_text(hash, name), getenv("PMIX_SERVER_URI2"));
    if (launcher_rank() < 0)
        return hash_number(hash, getpid());
    if (!is_slurm_step())
        return hash_number(hash, find_daemon());
    hash = hash_number(hash_number(hash, FIRST_NUMBER("SLURM_JOB_ID")), FIRST_NUMBER("SLURM_STEP_ID"));
    return hash_text(hash, getenv("SLURMD_NODENAME"));
}

struct sockaddr_un job_address(uint64_t topic)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "scalift-%016" PRIx64,
             hash_job(hash_number(topic, geteuid())));
    return address;
}

/* The address serves as a lock, and nothing listens on it. */
bool is_first_on_node_with(const char *text)
{
    struct sockaddr_un name = job_address(hash_text(EMPTY_HASH, text));
    int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (lock < 0 || bind(lock, (struct sockaddr *)&name, sizeof name) == 0)
        return true;
    bool is_taken = errno == EADDRINUSE;
    close(lock);
    return !is_taken;
}
