#include "interpose/spelling.h"

any_function *guide_to_spelling(void *data, const void *caller, const stub_frame *frame)
{
    (void)frame;
    spelling *s = data;
#ifdef SCALIFT_WRAP
    (void)caller;
    any_function *namesake = s->namesake.linked;
    return namesake && namesake != s->next->linked ? namesake : s->routine;
#else
    static _Thread_local any_function *last_namesake;
    static _Thread_local bool was_scalapacks;
    any_function *namesake = next_for_caller(&s->namesake, caller);
    if (namesake && namesake != last_namesake) {
        was_scalapacks = is_scalapack(object_at(address_of(namesake)));
        last_namesake = namesake;
    }
    return namesake && !was_scalapacks ? namesake : s->routine;
#endif
}
