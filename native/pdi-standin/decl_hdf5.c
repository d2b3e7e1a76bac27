/* The part of the decl_hdf5 plugin that recipes/pdi-hdf5.yml uses: arrays of one dimension, moved
 * when they are shared. Where PDI 0.5.1 and 1.x differ, it has the habit that is harder on a
 * specification. */
#include <hdf5.h>
#include <stdio.h>

#include "standin.h"

typedef struct dataset {
    const char *name;
    datatype type;
    struct dataset *next;
} dataset;

typedef struct {
    const char *path;
    descriptor *communicator;
    dataset *datasets;
} file_settings;

typedef struct {
    const file_settings *file;
    bool writes;
    descriptor *data;
    const char *dataset;
    expression *when, *size, *start;
} action;

/* What one action holds open. */
typedef struct {
    hid_t driver, mode, file, memory, selection, dataset;
} handles;

static bool loaded;

static PDI_status_t require(hid_t result, const char *call, const action *job) {
    return result >= 0 ? PDI_OK
                       : refuse(PDI_ERR_SYSTEM, "%s failed for `%s' in `%s'", call, job->dataset,
                                job->file->path);
}

#define H5(function, ...) TRY(require(function(__VA_ARGS__), #function, job))
#define H5_KEEP(handle, function, ...) TRY(require(handle = function(__VA_ARGS__), #function, job))

static hid_t element_type(const datatype *type) {
    if (!type->is_integer)
        return type->element_size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    switch (type->element_size) {
    case sizeof(int8_t):
        return type->is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case sizeof(int16_t):
        return H5T_NATIVE_INT16;
    case sizeof(int32_t):
        return H5T_NATIVE_INT32;
    default:
        return H5T_NATIVE_INT64;
    }
}

/* Leaves `count` as it is if there is no expression. */
static PDI_status_t evaluate_count(const expression *tree, hsize_t *count) {
    int64_t value = (int64_t)*count;
    if (tree != NULL)
        TRY(evaluate(tree, &value));
    *count = (hsize_t)value;
    return PDI_OK;
}

static PDI_status_t open_file(const action *job, handles *open) {
    MPI_Comm ranks = MPI_COMM_SELF;
    if (job->file->communicator != NULL) {
        buffer *shared = NULL;
        TRY(current_buffer(job->file->communicator, &shared));
        if (shared->read_locks > 0 || !shared->type->is_communicator)
            return refuse(PDI_ERR_TYPE, "`%s' is no MPI_Comm that has been exposed",
                          job->file->communicator->name);
        memcpy(&ranks, shared->data, sizeof ranks);
    }
    H5_KEEP(open->driver, H5Pcreate, H5P_FILE_ACCESS);
    H5_KEEP(open->mode, H5Pcreate, H5P_DATASET_XFER);
    if (ranks != MPI_COMM_SELF) {
        H5(H5Pset_fapl_mpio, open->driver, ranks, MPI_INFO_NULL);
        H5(H5Pset_dxpl_mpio, open->mode, H5FD_MPIO_COLLECTIVE);
    }
    /* As in 0.5.1, every write first tries to create the file. */
    if (job->writes)
        open->file = H5Fcreate(job->file->path, H5F_ACC_EXCL, H5P_DEFAULT, open->driver);
    if (open->file < 0)
        H5_KEEP(open->file, H5Fopen, job->file->path, job->writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY,
                open->driver);
    return PDI_OK;
}

/* As in 0.5.1, the dataset's shape comes from `datasets` or else the buffer, even for a read. */
static PDI_status_t select_elements(const action *job, const buffer *data, handles *open,
                                    const datatype **stored) {
    const dataset *declared = job->file->datasets;
    while (declared != NULL && strcmp(declared->name, job->dataset) != 0)
        declared = declared->next;
    if (declared == NULL && job->size != NULL && job->writes)
        return refuse(PDI_ERR_CONFIG, "a selection needs `%s' under `datasets'", job->dataset);
    *stored = declared ? &declared->type : data->type;
    if (data->type->dimensions != 1 || (*stored)->dimensions != 1)
        return refuse(PDI_ERR_IMPL, "the stand-in's decl_hdf5 has only arrays of one dimension");

    hsize_t elements = data->bytes / data->type->element_size;
    hsize_t extent = elements, size = elements, start = 0;
    TRY(evaluate_count(declared ? declared->type.length : NULL, &extent));
    TRY(evaluate_count(job->size, &size));
    /* A write to a dataset that is not declared ignores the start. */
    TRY(evaluate_count(declared || !job->writes ? job->start : NULL, &start));
    if (size != elements)
        return refuse(PDI_ERR_CONFIG, "`%s' has %llu elements, but %llu of `%s' are selected",
                      job->data->name, (unsigned long long)elements, (unsigned long long)size,
                      job->dataset);
    H5_KEEP(open->memory, H5Screate_simple, 1, &elements, NULL);
    H5_KEEP(open->selection, H5Screate_simple, 1, &extent, NULL);
    H5(H5Sselect_hyperslab, open->selection, H5S_SELECT_SET, &start, NULL, &size, NULL);
    return PDI_OK;
}

static PDI_status_t move_data(const action *job, handles *open) {
    buffer *data = NULL;
    const datatype *stored = NULL;
    TRY(current_buffer(job->data, &data));
    /* As in 1.x, the file is opened whatever the rights, and wrong ones are no error. */
    TRY(open_file(job, open));
    if ((job->writes ? data->read_locks : data->write_locks) > 0) {
        printf("PDI stand-in: warning: `%s' is not available to %s\n", job->data->name,
               job->writes ? "write" : "read");
        return PDI_OK;
    }
    TRY(select_elements(job, data, open, &stored));
    open->dataset = H5Dopen2(open->file, job->dataset, H5P_DEFAULT);
    if (!job->writes) {
        TRY(require(open->dataset, "H5Dopen2", job));
        H5(H5Dread, open->dataset, element_type(data->type), open->memory, open->selection,
           open->mode, data->data);
        return PDI_OK;
    }
    if (open->dataset < 0)
        H5_KEEP(open->dataset, H5Dcreate2, open->file, job->dataset, element_type(stored),
                open->selection, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5(H5Dwrite, open->dataset, element_type(data->type), open->memory, open->selection, open->mode,
       data->data);
    return PDI_OK;
}

static PDI_status_t act(const void *context) {
    const action *job = context;
    int64_t wanted = 1;
    /* A condition that cannot be evaluated is false. */
    if (job->when != NULL && (evaluate(job->when, &wanted) != PDI_OK || !wanted))
        return PDI_OK;

    handles open = {-1, -1, -1, -1, -1, -1};
    PDI_status_t status = PDI_OK;
    H5E_BEGIN_TRY {
        status = move_data(job, &open);
        const hid_t held[] = {open.dataset, open.selection, open.memory,
                              open.file,    open.mode,      open.driver};
        for (size_t i = 0; i < sizeof held / sizeof *held; i++)
            if (held[i] >= 0 && H5Idec_ref(held[i]) < 0 && status == PDI_OK)
                status = require(-1, "closing", job);
    }
    H5E_END_TRY
    return status;
}

static PDI_status_t lacks(const char *what) {
    return refuse(PDI_ERR_IMPL, "`%s' in decl_hdf5 needs the real PDI", what);
}

static PDI_status_t load_name(const yaml_node_t *node, const char **name) {
    const char *text = text_of(node);
    if (text == NULL)
        return expected("a name", node);
    if (strpbrk(text, "$\\") != NULL)
        return lacks(text);
    *name = context_string(text, strlen(text));
    return PDI_OK;
}

static PDI_status_t load_expression(const yaml_node_t *node, expression **parsed) {
    return text_of(node) ? parse_expression(text_of(node), parsed)
                         : expected("an expression of one dimension", node);
}

static PDI_status_t load_selection(const char *key, yaml_node_t *value, void *context) {
    action *job = context;
    if (strcmp(key, "size") != 0 && strcmp(key, "start") != 0)
        return refuse(PDI_ERR_CONFIG, "a selection has `size' and `start', not `%s'", key);
    return load_expression(only_item(value), strcmp(key, "size") == 0 ? &job->size : &job->start);
}

static PDI_status_t load_action_key(const char *key, yaml_node_t *value, void *context) {
    action *job = context;
    if (strcmp(key, "dataset") == 0)
        return load_name(value, &job->dataset);
    if (strcmp(key, "when") == 0)
        return load_expression(value, &job->when);
    if (strcmp(key, "dataset_selection") == 0)
        return visit_map(value, load_selection, job);
    return lacks(key);
}

static PDI_status_t load_action(const char *name, yaml_node_t *settings, void *blank) {
    action *job = memcpy(context_allocate(sizeof *job), blank, sizeof *job);
    job->data = descriptor_of(name);
    job->dataset = job->data->name;
    add_action(&job->data->on_data, act, job);
    return visit_map(settings, load_action_key, job);
}

static PDI_status_t load_dataset(const char *name, yaml_node_t *type, void *context) {
    file_settings *file = context;
    dataset *added = context_allocate(sizeof *added);
    *added = (dataset){.name = context_string(name, strlen(name)), .next = file->datasets};
    file->datasets = added;
    return load_type(type, &added->type, 0);
}

static PDI_status_t load_communicator(const yaml_node_t *node, file_settings *file) {
    expression *value = NULL;
    TRY(load_expression(node, &value));
    file->communicator = bare_name(value);
    if (file->communicator == NULL)
        return expected("a $name", node);
    return strstr(text_of(node), "MPI_COMM_") ? lacks(text_of(node)) : PDI_OK;
}

static PDI_status_t load_file_key(const char *key, yaml_node_t *value, void *context) {
    file_settings *file = context;
    if (strcmp(key, "file") == 0)
        return load_name(value, &file->path);
    if (strcmp(key, "communicator") == 0)
        return load_communicator(value, file);
    if (strcmp(key, "datasets") == 0)
        return visit_map(value, load_dataset, file);
    if (strcmp(key, "write") != 0 && strcmp(key, "read") != 0)
        return lacks(key);
    if (value->type == YAML_SEQUENCE_NODE)
        return lacks("a list of names");
    return visit_map(value, load_action, &(action){.file = file, .writes = *key == 'w'});
}

PDI_status_t load_decl_hdf5(const yaml_node_t *settings) {
    if (settings->type == YAML_SEQUENCE_NODE)
        return lacks("a list of files");
    file_settings *file = context_allocate(sizeof *file);
    TRY(visit_map(settings, load_file_key, file));
    if (file->path == NULL)
        return expected("a `file'", settings);
    loaded = H5open() >= 0;
    return loaded ? PDI_OK : refuse(PDI_ERR_SYSTEM, "HDF5 does not start");
}

/* As in 1.x, this shuts HDF5 down for the whole program. */
void unload_decl_hdf5(void) {
    if (loaded)
        H5close();
    loaded = false;
}
