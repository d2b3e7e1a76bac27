#ifndef PLACEMENT_NEXT_H
#define PLACEMENT_NEXT_H

#include <dlfcn.h>

/* The function of that name which ours hides. Other libraries' constructors may call it before
 * ours have run. */
#define NEXT(name)                                                                                 \
    ((__typeof__(&name))(next_##name ? next_##name : (next_##name = dlsym(RTLD_NEXT, #name))))

/* Looks it up at start: dlsym takes the loader's lock, clears dlerror, and is unsafe in a signal
 * handler. */
#define HIDES(name)                                                                                \
    static void *_Atomic next_##name;                                                              \
    __attribute__((constructor)) static void find_##name(void) {                                   \
        (void)NEXT(name);                                                                          \
    }

#endif
