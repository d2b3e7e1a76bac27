/* A stand-in for the calls of paraconf that load a specification. This is not paraconf. */
#ifndef IORIG_STANDIN_PARACONF_H
#define IORIG_STANDIN_PARACONF_H

typedef enum {
    PC_OK = 0,
    PC_INVALID_FORMAT = 4,
    PC_SYSTEM_ERROR = 5,
} PC_status_t;

typedef struct {
    PC_status_t status;
    struct yaml_document_s *document;
    struct yaml_node_s *node; /* The root, or NULL in an empty document. */
} PC_tree_t;

typedef struct {
    void (*func)(PC_status_t status, const char *message, void *context);
    void *context;
} PC_errhandler_t;

/* The default handler aborts. This one leaves errors to the caller. */
extern const PC_errhandler_t PC_NULL_HANDLER;

/* Returns the handler that it replaces. */
PC_errhandler_t PC_errhandler(PC_errhandler_t handler);
char *PC_errmsg(void);

PC_tree_t PC_parse_path(const char *path);
PC_tree_t PC_parse_string(const char *text);
PC_status_t PC_tree_destroy(PC_tree_t *tree);

static inline PC_status_t PC_status(PC_tree_t tree) {
    return tree.status;
}

#endif
