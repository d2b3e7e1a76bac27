#ifndef PLACEMENT_NEXT_H
#define PLACEMENT_NEXT_H

#include <dlfcn.h>

/* The function of that name which ours hides. It is looked up on first use, as other libraries'
 * constructors may call it before ours has run. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic found;                                                                \
        void *address = found;                                                                     \
        if (!address)                                                                              \
            found = address = dlsym(RTLD_NEXT, #name);                                             \
        (__typeof__(&name))address;                                                                \
    })

#endif
