/* PDI's public calls. */
#include <stdarg.h>

#include "standin.h"

static bool initialised;

static void shut_down(void) {
#ifdef IORIG_WITH_HDF5
    unload_decl_hdf5();
#endif
    empty_store();
    free_context();
    initialised = false;
}

static PDI_status_t not_initialised(void) {
    return conclude(refuse(PDI_ERR_STATE, "PDI is used outside PDI_init and PDI_finalize"));
}

PDI_status_t PDI_version(unsigned long *provided, unsigned long expected) {
    if (provided != NULL)
        *provided = 0;
    if (!initialised)
        return not_initialised();
    return conclude(expected ? refuse(PDI_ERR_PLUGIN, "the stand-in is no version of PDI")
                             : PDI_OK);
}

PDI_status_t PDI_init(PC_tree_t specification) {
    shut_down();
    PDI_status_t status = load_specification(specification);
    initialised = true;
    if (status != PDI_OK)
        shut_down();
    return conclude(status);
}

PDI_status_t PDI_finalize(void) {
    if (!initialised)
        return not_initialised();
    shut_down();
    return PDI_OK;
}

PDI_status_t PDI_share(const char *name, void *data, PDI_inout_t access) {
    return initialised ? conclude(share(descriptor_of(name), data, access)) : not_initialised();
}

static PDI_status_t grant(descriptor *entry, void **data, PDI_inout_t access) {
    buffer *target = NULL;
    TRY(current_buffer(entry, &target));
    TRY(push_reference(entry, target, access));
    *data = target->data;
    return PDI_OK;
}

PDI_status_t PDI_access(const char *name, void **data, PDI_inout_t access) {
    return initialised ? conclude(grant(descriptor_of(name), data, access)) : not_initialised();
}

PDI_status_t PDI_release(const char *name) {
    return initialised ? conclude(release(descriptor_of(name))) : not_initialised();
}

PDI_status_t PDI_reclaim(const char *name) {
    return initialised ? conclude(reclaim(descriptor_of(name))) : not_initialised();
}

static PDI_status_t raise_event(const char *name) {
    const descriptor *entry = find_descriptor(name);
    return entry ? run_calls(entry->on_event) : PDI_OK;
}

PDI_status_t PDI_event(const char *name) {
    return initialised ? conclude(raise_event(name)) : not_initialised();
}

PDI_status_t PDI_expose(const char *name, void *data, PDI_inout_t access) {
    TRY(PDI_share(name, data, access));
    return PDI_reclaim(name);
}

/* Recursion reclaims in reverse order, with no list to allocate. */
static PDI_status_t expose_all(const char *event, const char *name, void *data, PDI_inout_t access,
                               va_list *rest) {
    descriptor *entry = descriptor_of(name);
    TRY(share(entry, data, access));
    PDI_status_t status;
    const char *next_name = va_arg(*rest, const char *);
    if (next_name == NULL) {
        status = raise_event(event);
    } else {
        void *next_data = va_arg(*rest, void *);
        status = expose_all(event, next_name, next_data, (PDI_inout_t)va_arg(*rest, int), rest);
    }
    return first_error(status, reclaim(entry));
}

PDI_status_t PDI_multi_expose(const char *event, const char *name, void *data, PDI_inout_t access,
                              ...) {
    if (!initialised)
        return not_initialised();
    va_list rest;
    va_start(rest, access);
    PDI_status_t status = expose_all(event, name, data, access, &rest);
    va_end(rest);
    return conclude(status);
}
