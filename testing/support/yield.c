/* Preloaded under MPICH, which spins as it waits and has no option to yield. With more ranks than cores, each
 * message would otherwise cost a time slice. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*_Atomic next)(void *);
    unsigned (*progress)(void *) = next;
    if (!progress) {
        *(void **)&progress = dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress");
        next = progress;
    }
    unsigned events = progress(worker);
    if (!events)
        sched_yield();
    return events;
}
