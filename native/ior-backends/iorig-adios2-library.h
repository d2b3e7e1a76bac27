/* Loads ADIOS2 on first use, so that runs of other APIs do not wait for it and its libraries. */
#ifndef IORIG_ADIOS2_LIBRARY_H
#define IORIG_ADIOS2_LIBRARY_H

#define ADIOS2_USE_MPI 1

#include <adios2_c.h>
#include <dlfcn.h>
#include <stddef.h>

#if ADIOS2_VERSION_MAJOR == 2 && ADIOS2_VERSION_MINOR < 9
#error "the ADIOS2 backend needs ADIOS2 2.9 or later"
#endif

/* The build gives paths, or else puts ADIOS2 on the run path. */
#ifndef IORIG_ADIOS2_C
#define IORIG_ADIOS2_C "libadios2_c.so"
#define IORIG_ADIOS2_C_MPI "libadios2_c_mpi.so"
#endif

/* clang-format off */
#define EACH_ADIOS2_CALL(DO) \
    DO(declare_io) DO(set_engine) DO(set_parameter) DO(set_parameters) \
    DO(open) DO(close) DO(finalize) \
    DO(define_variable) DO(inquire_variable) DO(set_selection) DO(set_step_selection) \
    DO(variable_type) DO(variable_ndims) DO(variable_shape) DO(variable_steps) \
    DO(begin_step) DO(end_step) DO(put) DO(perform_data_write) DO(get)
/* clang-format on */

#define DECLARE_CALL(name) __typeof__(adios2_##name) *name;
static struct {
    DECLARE_CALL(init_mpi)
    EACH_ADIOS2_CALL(DECLARE_CALL)
    int (*uncaught_exceptions)(void); /* Of the C++ library that ADIOS2 uses. */
    const char *version;
} adios2;

#define FIND_CALL(name) &&(*(void **)&adios2.name = dlsym(serial, "adios2_" #name))

/* Returns what is wrong, or NULL. The MPI that is already in the process serves ADIOS2 too, and
 * preloaded libraries see its calls. */
static inline const char *load_adios2(void) {
    if (adios2.version != NULL)
        return NULL;
    void *serial = dlopen(IORIG_ADIOS2_C, RTLD_NOW);
    void *parallel = serial ? dlopen(IORIG_ADIOS2_C_MPI, RTLD_NOW) : NULL;
    if (parallel EACH_ADIOS2_CALL(FIND_CALL) &&
        (*(void **)&adios2.init_mpi = dlsym(parallel, "adios2_init_mpi"))) {
        *(void **)&adios2.uncaught_exceptions = dlsym(serial, "_ZSt19uncaught_exceptionsv");
        adios2.version = dlsym(serial, "adios2_version_str");
    }
    return adios2.version ? NULL : dlerror();
}

#endif
