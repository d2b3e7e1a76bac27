/* A stand-in for PDI 0.5.1's data store, its user_code plugin, and part of decl_hdf5 and mpi. This
 * is not PDI: it keeps PDI's rules, so that a misuse fails here too, but its cost says nothing
 * about PDI's. */
#ifndef IORIG_STANDIN_PDI_H
#define IORIG_STANDIN_PDI_H

#include <paraconf.h>

typedef enum {
    PDI_OK = 0,
    PDI_ERR_CONFIG = 2,
    PDI_ERR_VALUE = 3,
    PDI_ERR_PLUGIN = 4,
    PDI_ERR_IMPL = 5,
    PDI_ERR_SYSTEM = 6,
    PDI_ERR_STATE = 7,
    PDI_ERR_RIGHT = 8,
    PDI_ERR_TYPE = 9,
} PDI_status_t;

/* Seen from the caller: data shared with PDI_OUT can be accessed with PDI_IN, and the reverse. */
typedef enum { PDI_NONE = 0, PDI_IN = 1, PDI_OUT = 2, PDI_INOUT = 3 } PDI_inout_t;

typedef struct {
    void (*func)(PDI_status_t status, const char *message, void *context);
    void *context;
} PDI_errhandler_t;

/* The default handler exits with the status. This one leaves errors to the caller. */
extern const PDI_errhandler_t PDI_NULL_HANDLER;

/* Returns the handler that it replaces. */
PDI_errhandler_t PDI_errhandler(PDI_errhandler_t handler);
const char *PDI_errmsg(void);

/* Provides version 0, which no PDI has, and so meets no expectation but 0. Before PDI_init it also
 * raises PDI_ERR_STATE, as PDI 1.x does. */
PDI_status_t PDI_version(unsigned long *provided, unsigned long expected);

PDI_status_t PDI_init(PC_tree_t specification);
PDI_status_t PDI_finalize(void);

PDI_status_t PDI_share(const char *name, void *data, PDI_inout_t access);
PDI_status_t PDI_access(const char *name, void **data, PDI_inout_t access);
/* Undoes an access. After a share it gives the memory away, to be freed. */
PDI_status_t PDI_release(const char *name);
/* Undoes a share. */
PDI_status_t PDI_reclaim(const char *name);
PDI_status_t PDI_event(const char *name);
PDI_status_t PDI_expose(const char *name, void *data, PDI_inout_t access);
/* Shares each (name, data, access) up to a null name, raises the event, and reclaims them. */
PDI_status_t PDI_multi_expose(const char *event, const char *name, void *data, PDI_inout_t access,
                              ...);

#endif
