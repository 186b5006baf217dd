/* The 19 arguments of pdgemm. */
#ifndef SCALIFT_TESTING_EVERY_ARGUMENT_H
#define SCALIFT_TESTING_EVERY_ARGUMENT_H

#define ARGUMENTS(apply)                                                                                \
    apply(a), apply(b), apply(c), apply(d), apply(e), apply(f), apply(g), apply(h), apply(i), apply(j), \
        apply(k), apply(l), apply(m), apply(n), apply(o), apply(p), apply(q), apply(r), apply(s)
#define DECLARED(name) void *name
#define PASSED(name) name

#endif
