#include "config.h"

#include "sharing/sharing.h"

#include "sharing/guest.h"
#include "sharing/orders.h"
#include "sharing/owner.h"
#include "support/hash.h"
#include "support/launcher.h"
#include "support/threads.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static topic topic_of(int64_t which, device_id id)
{
    uint64_t build = hash_number(hash_text(EMPTY_HASH, PACKAGE_STRING), sizeof(order));
    return (topic){hash_bytes(hash_number(build, which), &id, sizeof id), owner_serve, which};
}

/* The driver answers without starting. That it is loaded says nothing, since many an MPI loads it. */
static bool has_cuda_context(void)
{
    int (*get_state)(int device, unsigned *flags, int *is_active), (*get_count)(int *count);
    int is_active = false, count = 0;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return false;
    *(void **)&get_state = dlsym(driver, "cuDevicePrimaryCtxGetState");
    *(void **)&get_count = dlsym(driver, "cuDeviceGetCount");
    bool has_started = get_state && get_count && get_count(&count) == 0;
    for (int device = 0; has_started && device < count && !is_active; device++)
        is_active = get_state(device, &(unsigned){0}, &is_active) == 0 && is_active;
    dlclose(driver);
    return is_active;
}

static device *open_here(int64_t which, device_id id, const backend **table, fault *fault)
{
    *table = backend_load(which, fault);
    return *table ? (*table)->open(id, fault) : NULL;
}

static atomic_bool is_owner;

/* After CUDA has started, so that exit on any other thread than the main one resigns before it ends CUDA. */
static device *note_ownership(topic t, device *opened)
{
    if (opened && rendezvous_is_provided_here(t) && !atomic_exchange(&is_owner, true))
        (void)atexit(owner_resign);
    return opened;
}

static device *open_at(int connection, device_id id, const backend **table, fault *fault)
{
    *table = &guest_backend;
    return guest_open(connection, id, fault);
}

/* An owner may end just as it is found, and so may the next. */
static device *open_shared(int64_t which, device_id id, const backend **table, fault *fault)
{
    enum { MOST_OWNERS = 8 };
    for (int tried = 0, owner; tried < MOST_OWNERS; tried++) {
        if ((owner = rendezvous_find_or_provide(topic_of(which, id))) == NO_CONNECTION)
            break;
        device *opened = open_at(owner, id, table, fault);
        if (opened || failed(fault))
            return opened;
    }
    return note_ownership(topic_of(which, id), open_here(which, id, table, fault));
}

static device *open_own_if_possible(int64_t which, device_id id, const backend **table, fault *fault)
{
    struct fault own = {0};
    device *opened = open_here(which, id, table, &own);
    if (opened) {
        rendezvous_provide(topic_of(which, id));
        return note_ownership(topic_of(which, id), opened);
    }
    int owner = own.status == STATUS_DEVICE_BUSY ? rendezvous_find(topic_of(which, id)) : NO_CONNECTION;
    opened = owner == NO_CONNECTION ? NULL : open_at(owner, id, table, fault);
    if (!opened)
        fail(fault, own.status, "%s", own.detail);
    return opened;
}

/* A process that has a context needs no owner. If the context is the program's, it takes no guests either,
 * because the program may reset the device under them. */
device *sharing_open(int64_t which, device_id id, device_access access, const backend **table, fault *fault)
{
    if (access == ACCESS_PRIVATE || !rendezvous_is_possible() || has_cuda_context())
        return open_here(which, id, table, fault);
    return (access == ACCESS_SHARED ? open_shared : open_own_if_possible)(which, id, table, fault);
}

bool is_guest(const backend *table)
{
    return table == &guest_backend;
}

bool sharing_owns(int64_t which, device_id id)
{
    return rendezvous_is_provided_here(topic_of(which, id));
}

bool sharing_is_owner(void)
{
    return is_owner;
}

static void withdraw(void *unused)
{
    (void)unused;
    rendezvous_withdraw();
}

/* Guests must have left before CUDA cleans up at exit. And a process whose main thread calls pthread_exit
 * lasts as long as any thread, so the listening ones must end then. */
__attribute__((constructor)) static void guard_main_thread(void)
{
    static pthread_key_t key;
    if (launcher_size() != 1 && gettid() == getpid() && run_before_exit(owner_resign) == 0 &&
        pthread_key_create(&key, withdraw) == 0)
        (void)pthread_setspecific(key, &key); /* a failure is as harmless as those before */
}
