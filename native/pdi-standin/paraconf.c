/* Loads YAML through libyaml. */
#include <errno.h>
#include <paraconf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

static void abort_on_error(PC_status_t status, const char *message, void *context) {
    fprintf(stderr, "paraconf stand-in: %s\n", message);
    abort();
}

const PC_errhandler_t PC_NULL_HANDLER = {NULL, NULL};

static PC_errhandler_t current_handler = {abort_on_error, NULL};
static char last_message[512];

PC_errhandler_t PC_errhandler(PC_errhandler_t handler) {
    PC_errhandler_t replaced = current_handler;
    current_handler = handler;
    return replaced;
}

char *PC_errmsg(void) {
    return last_message;
}

static PC_tree_t failed(PC_status_t status, const char *message) {
    snprintf(last_message, sizeof last_message, "%s", message);
    if (current_handler.func != NULL)
        current_handler.func(status, last_message, current_handler.context);
    return (PC_tree_t){status, NULL, NULL};
}

/* Reads the file if there is one, and otherwise the text. */
static PC_tree_t parse(FILE *file, const char *text) {
    yaml_parser_t parser;
    yaml_document_t *document = malloc(sizeof *document);
    if (document == NULL || !yaml_parser_initialize(&parser)) {
        free(document);
        return failed(PC_SYSTEM_ERROR, strerror(ENOMEM));
    }
    if (file != NULL)
        yaml_parser_set_input_file(&parser, file);
    else
        yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));

    PC_tree_t tree = {PC_OK, document, NULL};
    if (yaml_parser_load(&parser, document)) {
        tree.node = yaml_document_get_root_node(document);
    } else {
        char message[sizeof last_message];
        if (file != NULL && ferror(file))
            snprintf(message, sizeof message, "%s", strerror(errno));
        else if (parser.error == YAML_READER_ERROR)
            snprintf(message, sizeof message, "byte %zu: %s; save the file as UTF-8",
                     parser.problem_offset, parser.problem);
        else
            snprintf(message, sizeof message, "line %zu, column %zu: %s",
                     parser.problem_mark.line + 1, parser.problem_mark.column + 1,
                     parser.problem ? parser.problem : strerror(ENOMEM));
        free(document);
        tree = failed(PC_INVALID_FORMAT, message);
    }
    yaml_parser_delete(&parser);
    return tree;
}

PC_tree_t PC_parse_path(const char *path) {
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        return failed(PC_SYSTEM_ERROR, strerror(errno));
    PC_tree_t tree = parse(file, NULL);
    fclose(file);
    return tree;
}

PC_tree_t PC_parse_string(const char *text) {
    return parse(NULL, text);
}

PC_status_t PC_tree_destroy(PC_tree_t *tree) {
    yaml_document_delete(tree->document);
    free(tree->document);
    *tree = (PC_tree_t){PC_OK, NULL, NULL};
    return PC_OK;
}
