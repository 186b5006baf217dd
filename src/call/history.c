#include "call/history.h"

#include "support/arithmetic.h"

#include <math.h>
#include <pthread.h>

/* The least of so many recent times counts, since disturbances only add. It takes two to trust one. */
enum { SAMPLES = 3, TRUSTED_SAMPLES = 2 };

/* By how much a path's formula may be too gloomy. */
static const double doubt[PATHS] = {[FORWARDED] = 4, [SERVED] = 2};

/* A first call on a device loads its kernels, which takes up to this long. */
#define LOADING_SECONDS 0.3

/* A call so many times longer or shorter says nothing of this one. */
#define NEIGHBOURHOOD 10

/* The slower path is tried again once the other has run so many times its time. */
#define RETRY_FACTOR 200

typedef struct {
    double ratios[SAMPLES]; /* of times to the formula */
    int count;
    double idle_seconds; /* that the other path has run since this one did */
} measurements;

typedef struct {
    call_class class;
    measurements paths[PATHS];
    int64_t last_use;
} entry;

static entry entries[512];
static int entry_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static double least_ratio(const measurements *m)
{
    double least = m->ratios[0];
    for (int i = 1; i < smaller(m->count, SAMPLES); i++)
        least = fmin(least, m->ratios[i]);
    return least;
}

static entry *find(const call_class *class)
{
    for (entry *e = entries; e < entries + entry_count; e++)
        if (e->class.member == class->member && e->class.family == class->family)
            return e;
    return NULL;
}

/* The formula, corrected as the family's nearest measured class needed. */
static double guess(const call_class *class, call_path path)
{
    double ratio = 1, nearest = NEIGHBOURHOOD, own = class->formula[path];
    for (const entry *e = entries; e < entries + entry_count; e++) {
        if (e->class.family != class->family || e->paths[path].count < (path == SERVED ? TRUSTED_SAMPLES : 1))
            continue;
        double distance = fmax(own / e->class.formula[path], e->class.formula[path] / own);
        if (distance < nearest) {
            nearest = distance;
            ratio = least_ratio(&e->paths[path]);
        }
    }
    return own * ratio;
}

static double expected(const call_class *class, const entry *e, call_path path)
{
    if (!e)
        return guess(class, path);
    const measurements *own = &e->paths[path], *other = &e->paths[!path];
    double measured = least_ratio(own) * class->formula[path];
    if (own->idle_seconds > RETRY_FACTOR * (own->count ? measured : class->formula[path]))
        return 0;
    if (own->count >= TRUSTED_SAMPLES)
        return measured;
    bool is_challenger = other->count >= (path == SERVED ? 1 : TRUSTED_SAMPLES);
    if (own->count && path == FORWARDED)
        return is_challenger ? measured / 1.5 : measured;
    double hope = guess(class, path) / (is_challenger || own->count ? doubt[path] : 1);
    return own->count ? fmin(measured, fmax(hope, measured - LOADING_SECONDS)) : hope;
}

forecast history_forecast(const call_class *class)
{
    pthread_mutex_lock(&lock);
    const entry *e = find(class);
    forecast f = {{expected(class, e, FORWARDED), expected(class, e, SERVED)}};
    f.is_settled = e && f.seconds[FORWARDED] > 0 &&
                   e->paths[FORWARDED].count >= (e->paths[SERVED].count ? TRUSTED_SAMPLES : 1);
    pthread_mutex_unlock(&lock);
    return f;
}

static entry *make_entry(const call_class *class)
{
    entry *e = entries;
    if (entry_count < COUNT_OF(entries))
        e += entry_count++;
    else
        for (entry *other = entries; other < entries + entry_count; other++)
            e = other->last_use < e->last_use ? other : e;
    *e = (entry){*class};
    return e;
}

void history_record(const call_class *class, call_path path, double seconds)
{
    static int64_t uses;
    pthread_mutex_lock(&lock);
    entry *e = find(class);
    e = e ? e : make_entry(class);
    e->last_use = ++uses;
    measurements *own = &e->paths[path], *other = &e->paths[!path];
    own->ratios[own->count % SAMPLES] = fmax(seconds, 1e-7) / class->formula[path];
    own->count = own->count + 1 < 2 * SAMPLES ? own->count + 1 : SAMPLES;
    own->idle_seconds = 0;
    other->idle_seconds += seconds;
    pthread_mutex_unlock(&lock);
}
