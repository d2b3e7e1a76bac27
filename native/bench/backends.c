/* The backends that were compiled in. */
#include <strings.h>

#include "engine.h"

const ior_aiori_t *const backends[MAX_BACKENDS + 1] = {
    &posix_aiori,  &mpiio_aiori,
#ifdef IORIG_WITH_HDF5
    &hdf5_aiori,   &h5reopen_aiori,
#endif
#ifdef IORIG_WITH_PNETCDF
    &ncmpi_aiori,
#endif
#ifdef IORIG_WITH_ADIOS2
    &adios2_aiori,
#endif
#ifndef IORIG_WITHOUT_PDI
    &pdi_aiori,
#endif
    &master_aiori,
};

const ior_aiori_t *aiori_select(const char *api) {
    for (int i = 0; backends[i] != NULL; i++)
        if (strcasecmp(api, backends[i]->name) == 0)
            return backends[i];
    return NULL;
}

const char *backend_names(void) {
    static char names[64];
    size_t used = 0;
    for (int i = 0; backends[i] != NULL; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? "|" : "",
                                 backends[i]->name);
    return names;
}

bool uses_api(const IOR_param_t *params, const char *name) {
    return strcmp(params->backend->name, name) == 0;
}

bool uses_container(const IOR_param_t *params) {
    return uses_api(params, "HDF5") || uses_api(params, "NCMPI");
}
