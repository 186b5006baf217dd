#include "grid/assignment.h"

#include "sharing/rendezvous.h"
#include "support/address_space.h"
#include "support/affinity.h"
#include "support/arithmetic.h"
#include "support/copiers.h"
#include "support/hash.h"
#include "support/launcher.h"
#include "support/settings.h"

#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

MPI_Comm split_by_key(MPI_Comm comm, const void *key, size_t bytes)
{
    MPI_Comm part;
    MPI_MUST(MPI_Comm_split, comm, (int)(hash_bytes(EMPTY_HASH, key, bytes) % INT_MAX), 0, &part);
    return part;
}

/* Batch systems hide devices by cgroup, which access() honours. The cgroups' names differ for each task, and
 * say nothing. */
static uint64_t hash_accessible(uint64_t hash, const char *pattern)
{
    glob_t files;
    if (glob(pattern, GLOB_NOSORT, NULL, &files))
        return hash;
    uint64_t sum = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        sum += access(files.gl_pathv[i], R_OK) == 0 ? hash_text(EMPTY_HASH, files.gl_pathv[i]) : 0;
    globfree(&files);
    return hash_bytes(hash, &sum, sizeof sum);
}

/* Equal for the processes of a node that would see the same devices. Starting CUDA is slow, so one of them
 * looks for all. */
static uint64_t outlook_of(int64_t backend)
{
    uint64_t outlook = hash_number(EMPTY_HASH, backend);
    outlook = hash_text(hash_text(outlook, getenv("CUDA_VISIBLE_DEVICES")), getenv("CUDA_DEVICE_ORDER"));
    return hash_accessible(hash_accessible(outlook, "/dev/nvidia[0-9]*"), "/dev/nvidia-caps/*");
}

static MPI_Comm ranks_alike(MPI_Comm node, int64_t backend)
{
    return split_by_key(node, &(uint64_t){outlook_of(backend)}, sizeof(uint64_t));
}

typedef struct {
    device_list devices;
    fault fault;
} survey;

/* CUDA never returns the address space that it takes as it starts. */
static void make_survey(int64_t which, survey *made)
{
    memset(made, 0, sizeof *made);
    void *room = set_room_aside(&made->fault);
    const backend *backend = failed(&made->fault) ? NULL : backend_load(which, &made->fault);
    if (backend && !backend->list(&made->devices, &made->fault))
        backend_unload(which);
    release_room(room);
}

static void tell_survey(int connection, int64_t which)
{
    fault own = {0};
    const device_list *found = visible_devices(which, &own);
    if (!failed(&own))
        connection_send(connection, found, sizeof *found);
}

/* From a process of the job that has looked already, if that has found any device. */
static void fetch_survey(int64_t which, survey *found)
{
    int peer = rendezvous_find_or_provide(
        (topic){hash_number(outlook_of(which), sizeof *found), tell_survey, which});
    found->fault = (fault){0};
    if (peer == NO_CONNECTION || !connection_receive(peer, &found->devices, sizeof found->devices))
        make_survey(which, found);
    connection_close(peer);
}

/* Kept for the life of the process, as CUDA keeps its own answer. A lack of memory may pass. */
const device_list *visible_devices(int64_t backend, fault *fault)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static survey surveys[BACKEND_COUNT];
    static const device_list none;
    pthread_mutex_lock(&lock);
    survey *known = &surveys[backend];
    if (!known->devices.count && (!failed(&known->fault) || known->fault.status == STATUS_NO_HOST_MEMORY))
        fetch_survey(backend, known);
    bool is_found = !failed(&known->fault) || fail(fault, known->fault.status, "%s", known->fault.detail);
    pthread_mutex_unlock(&lock);
    return is_found ? &known->devices : &none;
}

int64_t rank_on_node(void)
{
    int rank = launcher_rank_on_node();
    return rank >= 0 ? rank : world_rank();
}

static uint64_t near_devices(const device_list *devices)
{
    cpu_set_t allowed = rank_processors(), common;
    uint64_t near = 0;
    for (int i = 0; i < devices->count; i++) {
        CPU_AND(&common, &allowed, &devices->near[i]);
        near |= (uint64_t)(CPU_COUNT(&common) > 0) << i;
    }
    return near;
}

/* The least loaded of the candidates. Ties go by the rank on the node, so that ranks in different grids
 * spread out too, whether the launcher filled the sockets one by one or in turn. */
static int least_loaded(uint64_t candidates, const int *load, int devices, int rank_on_node)
{
    int listed[MAX_DEVICES], count = 0;
    for (int i = 0; i < devices; i++)
        if (candidates >> i & 1)
            listed[count++] = i;
    int best = -1;
    for (int i = 0; i < count; i++) {
        int device = listed[(rank_on_node / (devices / count) + i) % count];
        best = best < 0 || load[device] < load[best] ? device : best;
    }
    return best;
}

void match_devices(applicant *ranks, int count, int devices)
{
    int load[MAX_DEVICES] = {0};
    for (int i = 0; i < count; i++)
        if (ranks[i].device >= 0)
            load[ranks[i].device]++;
    /* First the ranks for which a near device has room, then the rest. */
    for (int takes_any = 0; takes_any < 2; takes_any++)
        for (applicant *a = ranks; a < ranks + count; a++) {
            int best = least_loaded(takes_any ? UINT64_MAX : a->near, load, devices, a->rank_on_node);
            if (a->device < 0 && best >= 0 && (takes_any || load[best] < larger(1, count / devices)))
                load[a->device = best]++;
        }
}

static int choose_device(MPI_Comm alike, const device_list *devices, const device_id *wanted)
{
    enum { MOST_MATCHED = 512 }; /* more ranks are matched in batches */
    int rank, size;
    MPI_Comm batch;
    MPI_MUST(MPI_Comm_rank, alike, &rank);
    MPI_MUST(MPI_Comm_split, alike, rank / MOST_MATCHED, 0, &batch);
    MPI_MUST(MPI_Comm_size, batch, &size);
    applicant all[MOST_MATCHED], me = {near_devices(devices), (int)rank_on_node(), -1};
    for (int i = 0; wanted && i < devices->count; i++)
        me.device = same_device(devices->ids[i], *wanted) ? i : me.device;
    MPI_MUST(MPI_Allgather, &me, sizeof me, MPI_BYTE, all, sizeof me, MPI_BYTE, batch);
    MPI_MUST(MPI_Comm_free, &batch);
    match_devices(all, size, devices->count);
    return all[rank % MOST_MATCHED].device;
}

bool assign_device(MPI_Comm node, int64_t backend, const device_id *wanted, device_id *chosen,
                   device_traits *traits, fault *fault)
{
    MPI_Comm alike = ranks_alike(node, backend);
    int rank;
    MPI_MUST(MPI_Comm_rank, alike, &rank);
    survey found = {0};
    if (rank == 0)
        found.devices = *visible_devices(backend, &found.fault);
    MPI_MUST(MPI_Bcast, &found, sizeof found, MPI_BYTE, 0, alike);
    bool has_device = !failed(&found.fault) && found.devices.count;
    int ordinal = has_device && found.devices.count > 1 ? choose_device(alike, &found.devices, wanted) : 0;
    *chosen = found.devices.ids[ordinal];
    *traits = found.devices.traits[ordinal];
    MPI_MUST(MPI_Comm_free, &alike);
    return has_device || fail(fault, found.fault.status, "%s", found.fault.detail);
}

device_traits traits_of_device(int64_t backend, device_id id)
{
    const device_list *devices = visible_devices(backend, &(fault){0});
    for (int i = 0; i < devices->count; i++)
        if (same_device(devices->ids[i], id))
            return devices->traits[i];
    return (device_traits){0};
}

int pick_device(int64_t backend, int ordinal, int64_t rank, device_id *chosen, fault *fault)
{
    const device_list *devices = visible_devices(backend, fault);
    if (!failed(fault) && ordinal >= devices->count)
        fail(fault, STATUS_INVALID, "device is %d, and there are %d", ordinal, devices->count);
    if (failed(fault))
        return -1;
    applicant me = {devices->count > 1 ? near_devices(devices) : 0, (int)rank, ordinal < 0 ? -1 : ordinal};
    match_devices(&me, 1, devices->count);
    *chosen = devices->ids[me.device];
    return me.device;
}

int assign_threads(MPI_Comm node)
{
    cpu_set_t allowed = rank_processors();
    MPI_Comm rivals = split_by_key(node, &allowed, sizeof allowed);
    int count;
    MPI_MUST(MPI_Comm_size, rivals, &count);
    MPI_MUST(MPI_Comm_free, &rivals);
    return threads_granted(count);
}
