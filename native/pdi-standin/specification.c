/* Reads a specification in PDI 0.5.1's grammar. What the stand-in lacks is refused, not skipped. */
#include "standin.h"

#ifdef IORIG_WITH_HDF5
#include <mpi.h>
#endif

enum { MAX_NESTING = 16 };

static const struct {
    const char *name;
    size_t size;
    bool is_integer, is_signed;
} scalar_types[] = {
    {"char", sizeof(char), true, false},    {"int", sizeof(int), true, true},
    {"int8", sizeof(int8_t), true, true},   {"int16", sizeof(int16_t), true, true},
    {"int32", sizeof(int32_t), true, true}, {"int64", sizeof(int64_t), true, true},
    {"float", sizeof(float), false, true},  {"double", sizeof(double), false, true},
};

static yaml_document_t *tree;
static const yaml_node_t *plugins;

PDI_status_t expected(const char *what, const yaml_node_t *node) {
    return refuse(PDI_ERR_CONFIG, "line %zu: expected %s", node->start_mark.line + 1, what);
}

const char *text_of(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

const yaml_node_t *only_item(const yaml_node_t *node) {
    bool is_list_of_one = node->type == YAML_SEQUENCE_NODE &&
                          node->data.sequence.items.top - node->data.sequence.items.start == 1;
    return is_list_of_one ? yaml_document_get_node(tree, *node->data.sequence.items.start) : node;
}

static yaml_node_t *member(const yaml_node_t *map, const char *name) {
    if (map == NULL || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        const char *key = text_of(yaml_document_get_node(tree, pair->key));
        if (key != NULL && strcmp(key, name) == 0)
            return yaml_document_get_node(tree, pair->value);
    }
    return NULL;
}

PDI_status_t visit_map(const yaml_node_t *map, visitor *visit, void *context) {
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
    type->dimensions++;
    return PDI_OK;
}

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

PDI_status_t load_type(const yaml_node_t *node, datatype *type, int nesting) {
    const char *name = text_of(node) ? text_of(node) : text_of(member(node, "type"));
    if (name == NULL)
        return expected("a type", node);
    if (strcmp(name, "array") == 0)
        return load_array(node, type, nesting);
    for (size_t i = 0; i < sizeof scalar_types / sizeof *scalar_types; i++) {
        if (strcmp(name, scalar_types[i].name) == 0) {
            *type = (datatype){.element_size = scalar_types[i].size,
                               .is_integer = scalar_types[i].is_integer,
                               .is_signed = scalar_types[i].is_signed};
            return PDI_OK;
        }
    }
#ifdef IORIG_WITH_HDF5
    if (strcmp(name, "MPI_Comm") == 0 && member(plugins, "mpi") != NULL) {
        *type = (datatype){.element_size = sizeof(MPI_Comm), .is_communicator = true};
        return PDI_OK;
    }
#endif
    return refuse(PDI_ERR_TYPE,
                  "line %zu: no type `%s'; the stand-in has char, int, int8, int16, int32, int64, "
                  "float, double, array and, with the plugin mpi, MPI_Comm",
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

#ifdef IORIG_WITH_HDF5
#define KNOWN_PLUGINS "user_code, decl_hdf5 and mpi"

static PDI_status_t refuse_mpi_key(const char *key, yaml_node_t *value, void *context) {
    return refuse(PDI_ERR_IMPL, "`%s' in mpi needs the real PDI", key);
}
#else
#define KNOWN_PLUGINS "user_code when it is built without HDF5"
#endif

static PDI_status_t load_plugin(const char *name, yaml_node_t *settings, void *context) {
#ifdef IORIG_WITH_HDF5
    if (strcmp(name, "mpi") == 0)
        return text_of(settings) ? PDI_OK : visit_map(settings, refuse_mpi_key, NULL);
    /* In 0.5.1 even its default communicator comes from there. */
    if (strcmp(name, "decl_hdf5") == 0)
        return member(plugins, "mpi") ? load_decl_hdf5(settings)
                                      : refuse(PDI_ERR_SYSTEM, "decl_hdf5 needs the plugin mpi");
#endif
    if (strcmp(name, "user_code") != 0)
        return refuse(PDI_ERR_SYSTEM,
                      "the stand-in has only " KNOWN_PLUGINS "; the plugin `%s' needs the real PDI",
                      name);
    TRY(visit_map(member(settings, "on_data"), load_on_data, NULL));
    return visit_map(member(settings, "on_event"), load_on_event, NULL);
}

PDI_status_t load_specification(PC_tree_t specification) {
    tree = specification.document;
    const yaml_node_t *root = specification.node;
    if (root == NULL || root->type != YAML_MAPPING_NODE)
        return refuse(PDI_ERR_CONFIG, "a specification is a map of metadata, data and plugins");
    plugins = member(root, "plugins");
    TRY(visit_map(plugins, load_plugin, NULL));
    TRY(visit_map(member(root, "metadata"), declare_metadata, NULL));
    return visit_map(member(root, "data"), declare_data, NULL);
}
