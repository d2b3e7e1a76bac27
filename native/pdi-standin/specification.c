/* Reads a specification in PDI 0.5.1's grammar. What the stand-in lacks is refused, not skipped. */
#include "standin.h"

enum { MAX_NESTING = 16 };

static const struct {
    const char *name;
    datatype type;
} scalar_types[] = {
    {"char", {sizeof(char), true, false, NULL}},    {"int", {sizeof(int), true, true, NULL}},
    {"int8", {sizeof(int8_t), true, true, NULL}},   {"int16", {sizeof(int16_t), true, true, NULL}},
    {"int32", {sizeof(int32_t), true, true, NULL}}, {"int64", {sizeof(int64_t), true, true, NULL}},
    {"float", {sizeof(float), false, true, NULL}},  {"double", {sizeof(double), false, true, NULL}},
};

static yaml_document_t *tree;

typedef PDI_status_t visitor(const char *key, yaml_node_t *value, void *context);

static PDI_status_t expected(const char *what, const yaml_node_t *node) {
    return refuse(PDI_ERR_CONFIG, "line %zu: expected %s", node->start_mark.line + 1, what);
}

static const char *text_of(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static yaml_node_t *member(const yaml_node_t *map, const char *name) {
    if (map->type != YAML_MAPPING_NODE)
        return NULL;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        const char *key = text_of(yaml_document_get_node(tree, pair->key));
        if (key != NULL && strcmp(key, name) == 0)
            return yaml_document_get_node(tree, pair->value);
    }
    return NULL;
}

/* A map that is absent or left blank has no entries. */
static PDI_status_t visit_map(const yaml_node_t *map, visitor *visit, void *context) {
    if (map == NULL || (text_of(map) != NULL && *text_of(map) == '\0'))
        return PDI_OK;
    if (map->type != YAML_MAPPING_NODE)
        return expected("a map", map);
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        yaml_node_t *key = yaml_document_get_node(tree, pair->key);
        if (text_of(key) == NULL)
            return expected("a name", key);
        TRY(visit(text_of(key), yaml_document_get_node(tree, pair->value), context));
    }
    return PDI_OK;
}

static PDI_status_t add_dimension(const yaml_node_t *size, datatype *type) {
    expression *length = NULL;
    if (text_of(size) == NULL)
        return expected("a size", size);
    TRY(parse_expression(text_of(size), &length));
    type->length = product_of(type->length, length);
    return PDI_OK;
}

static PDI_status_t load_type(const yaml_node_t *node, datatype *type, int nesting);

static PDI_status_t load_array(const yaml_node_t *node, datatype *type, int nesting) {
    const yaml_node_t *size = member(node, "size"), *subtype = member(node, "subtype");
    if (size == NULL || subtype == NULL)
        return expected("an array with a size and a subtype", node);
    if (member(node, "subsize") || member(node, "start") || nesting == MAX_NESTING)
        return refuse(PDI_ERR_IMPL, "the stand-in has only whole arrays, nested at most %d deep",
                      MAX_NESTING);
    TRY(load_type(subtype, type, nesting + 1));
    if (size->type != YAML_SEQUENCE_NODE)
        return add_dimension(size, type);
    for (yaml_node_item_t *item = size->data.sequence.items.start;
         item < size->data.sequence.items.top; item++)
        TRY(add_dimension(yaml_document_get_node(tree, *item), type));
    return PDI_OK;
}

static PDI_status_t load_type(const yaml_node_t *node, datatype *type, int nesting) {
    const char *name = text_of(node) ? text_of(node) : text_of(member(node, "type"));
    if (name == NULL)
        return expected("a type", node);
    if (strcmp(name, "array") == 0)
        return load_array(node, type, nesting);
    for (size_t i = 0; i < sizeof scalar_types / sizeof *scalar_types; i++) {
        if (strcmp(name, scalar_types[i].name) == 0) {
            *type = scalar_types[i].type;
            return PDI_OK;
        }
    }
    return refuse(PDI_ERR_TYPE,
                  "line %zu: no type `%s'; the stand-in has char, int, int8, int16, int32, int64, "
                  "float, double and array",
                  node->start_mark.line + 1, name);
}

static PDI_status_t declare_data(const char *name, yaml_node_t *type, void *context) {
    descriptor *entry = descriptor_of(name);
    if (entry->type.element_size != 0)
        return refuse(PDI_ERR_CONFIG, "`%s' is declared twice", name);
    return load_type(type, &entry->type, 0);
}

static PDI_status_t declare_metadata(const char *name, yaml_node_t *type, void *context) {
    TRY(declare_data(name, type, context));
    make_metadata(descriptor_of(name));
    return PDI_OK;
}

static PDI_status_t load_alias(const char *name, yaml_node_t *value, void *call) {
    return text_of(value) ? add_alias(call, name, text_of(value)) : expected("a $name", value);
}

static PDI_status_t load_call(const char *function, yaml_node_t *aliases, void *calls) {
    user_call *call = NULL;
    TRY(add_call(calls, function, &call));
    return visit_map(aliases, load_alias, call);
}

static PDI_status_t load_on_data(const char *name, yaml_node_t *calls, void *context) {
    return visit_map(calls, load_call, &descriptor_of(name)->on_data);
}

static PDI_status_t load_on_event(const char *name, yaml_node_t *calls, void *context) {
    return visit_map(calls, load_call, &descriptor_of(name)->on_event);
}

static PDI_status_t load_plugin(const char *name, yaml_node_t *settings, void *context) {
    if (strcmp(name, "user_code") != 0)
        return refuse(PDI_ERR_SYSTEM, "the stand-in has only user_code; `%s' needs the real PDI",
                      name);
    TRY(visit_map(member(settings, "on_data"), load_on_data, NULL));
    return visit_map(member(settings, "on_event"), load_on_event, NULL);
}

PDI_status_t load_specification(PC_tree_t specification) {
    tree = specification.document;
    const yaml_node_t *root = specification.node;
    if (root == NULL || root->type != YAML_MAPPING_NODE)
        return refuse(PDI_ERR_CONFIG, "a specification is a map of metadata, data and plugins");
    TRY(visit_map(member(root, "metadata"), declare_metadata, NULL));
    TRY(visit_map(member(root, "data"), declare_data, NULL));
    return visit_map(member(root, "plugins"), load_plugin, NULL);
}
