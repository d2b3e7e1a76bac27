/* Errors, and the memory that lives from PDI_init to PDI_finalize. */
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "standin.h"

typedef struct allocation {
    struct allocation *previous;
    max_align_t memory[];
} allocation;

static void exit_on_error(PDI_status_t status, const char *message, void *context) {
    fprintf(stderr, "PDI stand-in: %s\n", message);
    exit((int)status);
}

const PDI_errhandler_t PDI_NULL_HANDLER = {NULL, NULL};

static PDI_errhandler_t current_handler = {exit_on_error, NULL};
static char last_message[512];
static allocation *last_allocation;

PDI_errhandler_t PDI_errhandler(PDI_errhandler_t handler) {
    PDI_errhandler_t replaced = current_handler;
    current_handler = handler;
    return replaced;
}

const char *PDI_errmsg(void) {
    return last_message;
}

PDI_status_t refuse(PDI_status_t status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_message, sizeof last_message, format, arguments);
    va_end(arguments);
    return status;
}

PDI_status_t conclude(PDI_status_t status) {
    if (status != PDI_OK && current_handler.func != NULL)
        current_handler.func(status, last_message, current_handler.context);
    return status;
}

void *context_allocate(size_t bytes) {
    allocation *block = calloc(1, sizeof *block + bytes);
    if (block == NULL)
        exit_on_error(PDI_ERR_SYSTEM, "out of memory", NULL);
    block->previous = last_allocation;
    last_allocation = block;
    return block->memory;
}

char *context_string(const char *text, size_t length) {
    return memcpy(context_allocate(length + 1), text, length);
}

void free_context(void) {
    while (last_allocation != NULL) {
        allocation *previous = last_allocation->previous;
        free(last_allocation);
        last_allocation = previous;
    }
}
