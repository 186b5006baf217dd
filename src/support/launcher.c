#include "support/launcher.h"

#include "support/arithmetic.h"
#include "support/hash.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An MPI's own variables come before Slurm's, which under its mpirun describe only a daemon. */
static int first_number(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value)
            return (int)clamped(strtol(value, NULL, 10), 0, INT_MAX);
    }
    return -1;
}

#define FIRST_NUMBER(...) first_number((const char *const[]){__VA_ARGS__, NULL})

int launcher_rank(void)
{
    return FIRST_NUMBER("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID");
}

int launcher_rank_on_node(void)
{
    return FIRST_NUMBER("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID");
}

int launcher_size(void)
{
    return launcher_rank() < 0 ? 1 : FIRST_NUMBER("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS");
}

/* Two of Open MPI's jobs can have one namespace, but not one server. Without PMIx, the ranks of a node are
 * known by the daemon that started them. */
uint64_t hash_job(uint64_t hash)
{
    const char *name = getenv("PMIX_NAMESPACE");
    return name ? hash_text(hash_text(hash, name), getenv("PMIX_SERVER_URI2"))
                : hash_number(hash, launcher_rank() < 0 ? getpid() : getppid());
}

/* A name in Linux's abstract namespace is a lock that leaves no file, and ends with its process. Nothing
 * listens on it. */
bool is_first_on_node_with(const char *text)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "scalift-%016" PRIx64,
             hash_job(hash_text(EMPTY_HASH, text)));
    int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (lock < 0 || bind(lock, (struct sockaddr *)&name, sizeof name) == 0)
        return true;
    bool is_taken = errno == EADDRINUSE;
    close(lock);
    return !is_taken;
}
