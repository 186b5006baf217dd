/* What the environment says of this process's place in its job. These ask nothing of MPI, which may be
 * absent, finalized or of another family. */
#ifndef SCALIFT_LAUNCHER_H
#define SCALIFT_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

/* Each is -1 where no launcher tells. */
int launcher_rank(void);
int launcher_rank_on_node(void);

/* The job's processes: 1 without a launcher, and -1 if it does not tell. */
int launcher_size(void);

/* False for a process that a rank, or its wrapper script, has started. */
bool launcher_is_parent(void);

/* Adds what this job's processes on this node have in common, and those of other jobs do not. */
uint64_t hash_job(uint64_t hash);

/* A name in Linux's abstract namespace, which leaves no file and ends with the process that binds it. It is
 * the same for all of this user's processes in this job. */
struct sockaddr_un job_address(uint64_t topic);

/* True for just one of the job's processes on this node that pass this text, and only once. */
bool is_first_on_node_with(const char *text);

#endif
