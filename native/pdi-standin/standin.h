/* What the parts of the stand-in offer each other. */
#ifndef IORIG_STANDIN_H
#define IORIG_STANDIN_H

#include <pdi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        PDI_status_t failure = (call);                                                             \
        if (failure != PDI_OK)                                                                     \
            return failure;                                                                        \
    } while (0)

static inline PDI_status_t first_error(PDI_status_t first, PDI_status_t second) {
    return first != PDI_OK ? first : second;
}

typedef struct descriptor descriptor;
typedef struct expression expression;
typedef struct user_call user_call;

/* context.c */

/* Records the message for PDI_errmsg, and returns the status. */
__attribute__((format(printf, 2, 3))) PDI_status_t refuse(PDI_status_t status, const char *format,
                                                          ...);
/* Passes an error to the handler. Every public call ends with it. */
PDI_status_t conclude(PDI_status_t status);
/* Zeroed memory that lasts until free_context. */
void *context_allocate(size_t bytes);
char *context_string(const char *text, size_t length);
void free_context(void);

/* store.c */

typedef struct {
    size_t element_size; /* 0 for a name that was never declared. */
    bool is_integer, is_signed;
    expression *length; /* NULL for a scalar. */
    int dimensions;
    bool is_communicator;
} datatype;

/* Shared memory. A right that the sharer withheld is a lock that nobody lifts. */
typedef struct buffer {
    void *data; /* NULL once reclaimed. */
    const datatype *type;
    size_t bytes;
    int references, read_locks, write_locks;
    int64_t small_copy;
    struct buffer *next_unused;
} buffer;

typedef struct {
    buffer *target;
    PDI_inout_t held;
} reference;

enum { MAX_REFERENCES = 32 };

/* A name in the store. That of metadata always holds one reference: the copy that is kept. */
struct descriptor {
    const char *name;
    datatype type;
    bool is_metadata;
    user_call *on_data, *on_event;
    descriptor *next;
    int depth;
    reference stack[MAX_REFERENCES];
};

descriptor *find_descriptor(const char *name);
descriptor *descriptor_of(const char *name); /* Adds it if it is new. */
void make_metadata(descriptor *entry);
PDI_status_t current_buffer(const descriptor *entry, buffer **current);
PDI_status_t share(descriptor *entry, void *data, PDI_inout_t offered);
PDI_status_t share_integer(descriptor *entry, int64_t value);
/* Pushes a reference that holds the given rights, then runs the name's on_data calls. */
PDI_status_t push_reference(descriptor *entry, buffer *target, PDI_inout_t wanted);
PDI_status_t release(descriptor *entry);
PDI_status_t reclaim(descriptor *entry);
void empty_store(void);

/* expression.c */

PDI_status_t parse_expression(const char *text, expression **parsed);
expression *product_of(expression *left, expression *right);
PDI_status_t evaluate(const expression *tree, int64_t *value);
/* The name that an expression such as $buffer consists of, or NULL. */
descriptor *bare_name(const expression *tree);

/* specification.c */

PDI_status_t load_specification(PC_tree_t specification);

/* For a plugin to read its settings with. */
typedef PDI_status_t visitor(const char *key, yaml_node_t *value, void *context);
/* A map that is absent or left blank has no entries. */
PDI_status_t visit_map(const yaml_node_t *map, visitor *visit, void *context);
const char *text_of(const yaml_node_t *node); /* NULL for a list or a map. */
/* The item of a list of one, and otherwise the node itself. */
const yaml_node_t *only_item(const yaml_node_t *node);
PDI_status_t expected(const char *what, const yaml_node_t *node);
PDI_status_t load_type(const yaml_node_t *node, datatype *type, int nesting);

/* decl_hdf5.c, in a build with HDF5 */

PDI_status_t load_decl_hdf5(const yaml_node_t *settings);
void unload_decl_hdf5(void);

/* user_code.c */

PDI_status_t add_call(user_call **calls, const char *function, user_call **added);
PDI_status_t add_alias(user_call *call, const char *name, const char *value);
/* Adds a call of another plugin. */
void add_action(user_call **calls, PDI_status_t (*act)(const void *context), const void *context);
PDI_status_t run_calls(const user_call *calls);

#endif
