/* Searches a parsed PDI specification, and writes the test file's name into it.
 *
 * The name cannot be shared like the other values, because an expression of PDI 0.5 takes only
 * integers from the program. Editing the tree, not the text, needs no quoting. */
#ifndef IORIG_PDI_TREE_H
#define IORIG_PDI_TREE_H

#include <paraconf.h>
#include <yaml.h>

#include "iorig-backend.h"

#define IORIG_PATH_MARK "${path}"

/* A value that starts with the mark. */
typedef struct iorig_path_use {
    yaml_node_t *node;
    struct iorig_path_use *next;
    char suffix[];
} iorig_path_use;

/* libyaml keeps a document's nodes in one array, with the root first, and numbers them from 1. */
static inline int iorig_count_nodes(const yaml_node_t *root) {
    int count = 1;
    for (const yaml_node_t *node = root; node < root + count; node++) {
        if (node->type == YAML_SEQUENCE_NODE)
            for (const yaml_node_item_t *item = node->data.sequence.items.start;
                 item < node->data.sequence.items.top; item++)
                count = *item > count ? *item : count;
        if (node->type == YAML_MAPPING_NODE)
            for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
                 pair < node->data.mapping.pairs.top; pair++) {
                count = pair->key > count ? pair->key : count;
                count = pair->value > count ? pair->value : count;
            }
    }
    return count;
}

static inline const char *iorig_text_of(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static inline bool iorig_mentions(PC_tree_t tree, const char *word) {
    for (int i = iorig_count_nodes(tree.node); i-- > 0;)
        if (strcmp(iorig_text_of(&tree.node[i]), word) == 0)
            return true;
    return false;
}

static inline iorig_path_use *iorig_find_path_uses(PC_tree_t tree) {
    iorig_path_use *uses = NULL;
    for (int i = iorig_count_nodes(tree.node); i-- > 0;) {
        const char *text = iorig_text_of(&tree.node[i]);
        if (strncmp(text, IORIG_PATH_MARK, strlen(IORIG_PATH_MARK)) != 0)
            continue;
        iorig_path_use *use = iorig_allocate(sizeof *use + strlen(text) + 1);
        strcpy(use->suffix, text + strlen(IORIG_PATH_MARK));
        use->node = &tree.node[i];
        use->next = uses;
        uses = use;
    }
    return uses;
}

static inline void iorig_set_path(const iorig_path_use *uses, const char *path) {
    for (; uses != NULL; uses = uses->next) {
        size_t bytes = sizeof "./" + strlen(path) + strlen(uses->suffix);
        char *text = iorig_allocate(bytes);
        /* PDI would compute a name such as 2-1. */
        snprintf(text, bytes, "%s%s%s", *path == '/' ? "" : "./", path, uses->suffix);
        free(uses->node->data.scalar.value);
        uses->node->data.scalar.value = (yaml_char_t *)text;
        uses->node->data.scalar.length = strlen(text);
    }
}

static inline void iorig_free_path_uses(iorig_path_use *uses) {
    for (iorig_path_use *next; uses != NULL; uses = next) {
        next = uses->next;
        free(uses);
    }
}

#endif
