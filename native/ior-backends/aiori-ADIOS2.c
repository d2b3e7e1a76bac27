/* IOR 3.3 backend on the BP5 engine of ADIOS2 (2.9 or later), through its C API.
 *
 * The test file is a folder. It holds one global array of 64-bit words, with a step for each
 * segment and a block for each transfer. */
#ifdef HAVE_CONFIG_H
#include "config.h"
#endif

#include <strings.h>

#include "iorig-adios2-files.h"
#include "iorig-adios2-library.h"
#include "iorig-backend.h"

#define VARIABLE "data"
/* Calls adios2_NAME, which prints its own reason for a failure. */
#define CALL(file, name, ...)                                                                      \
    require(adios2.name(__VA_ARGS__) == adios2_error_none, "adios2_" #name, file)

typedef struct {
    char *method;
    int aggregators;
    IOR_offset_t buffer_bytes;
    char *parameters;
} bp_options;

typedef struct {
    adios2_adios *adios;
    adios2_io *io;
    adios2_engine *engine;
    adios2_variable *variable;
    MPI_Comm ranks;
    IOR_offset_t segment_bytes;
    IOR_offset_t written, buffered; /* By this rank. */
    descriptor_list earlier;        /* What was open before ADIOS2 opened anything. */
    char path[];
} bp_file;

static void require(bool succeeded, const char *call, const bp_file *file) {
    if (!succeeded)
        iorig_fail("%s failed for \"%s\"", call, file->path);
}

/* When an aggregator's write fails, ADIOS2 frees a window on its way to reporting that. The other
 * ranks are freeing another, so all would wait for ever. The job is about to end anyway. */
int MPI_Win_free(MPI_Win *window) {
    bool is_failing = adios2.uncaught_exceptions != NULL && adios2.uncaught_exceptions() > 0;
    return is_failing ? MPI_SUCCESS : PMPI_Win_free(window);
}

static bool aggregates(const bp_options *options) {
    return strcasecmp(options->method, "aggregate") == 0;
}

static size_t words(IOR_offset_t bytes) {
    return (size_t)bytes / sizeof(IOR_size_t);
}

/* The item after this one in a list with commas. */
static const char *next_item(const char *item) {
    item += strcspn(item, ",");
    return item + (*item == ',');
}

static bool have_same_key(const char *item, const char *other) {
    size_t length = strcspn(item, ",=");
    return length == strcspn(other, ",=") && strncasecmp(item, other, length) == 0;
}

static bool has_key(const char *list, const char *key) {
    for (const char *item = list; *item != '\0'; item = next_item(item))
        if (have_same_key(item, key))
            return true;
    return false;
}

static void set_default(bp_file *file, const bp_options *options, const char *key,
                        const char *value) {
    if (!has_key(options->parameters, key))
        CALL(file, set_parameter, file->io, key, value);
}

static void configure(bp_file *file, const IOR_param_t *params) {
    const bp_options *options = params->backend_options;
    int tasks = params->filePerProc ? 1 : params->numTasks;
    char writers[16];
    snprintf(writers, sizeof writers, "%d", aggregates(options) ? options->aggregators : tasks);

    CALL(file, set_engine, file->io, "BP5");
    if (*options->parameters != '\0')
        CALL(file, set_parameters, file->io, options->parameters);
    set_default(file, options, "AggregationType",
                aggregates(options) ? "TwoLevelShm" : "EveryoneWrites");
    set_default(file, options, "NumAggregators", writers);
    /* Every node has an aggregator, so fewer subfiles than nodes must be asked for apart. */
    if (aggregates(options))
        set_default(file, options, "NumSubFiles", writers);
    /* Otherwise a thread creates the subfile, and its time goes to the first write. */
    set_default(file, options, "AsyncOpen", "false");
}

static bp_file *open_engine(const char *path, adios2_mode mode, const IOR_param_t *params) {
    bp_file *file = iorig_allocate(sizeof *file + strlen(path) + 1);
    strcpy(file->path, path);
    file->ranks = params->filePerProc ? MPI_COMM_SELF : testComm;
    file->segment_bytes = params->blockSize * (params->filePerProc ? 1 : params->numTasks);
    if (mode == adios2_mode_write && (params->fsync || params->fsyncPerWrite))
        file->earlier = files_being_written();

    file->adios = adios2.init_mpi(file->ranks);
    require(file->adios != NULL, "adios2_init", file);
    file->io = adios2.declare_io(file->adios, "ior");
    require(file->io != NULL, "adios2_declare_io", file);
    configure(file, params);
    file->engine = adios2.open(file->io, path, mode);
    require(file->engine != NULL, "adios2_open", file);
    return file;
}

static void *ADIOS2_Create(char *path, IOR_param_t *params) {
    bp_file *file = open_engine(path, adios2_mode_write, params);
    size_t shape = words(file->segment_bytes), start = 0, count = words(params->transferSize);
    file->variable = adios2.define_variable(file->io, VARIABLE, adios2_type_uint64_t, 1, &shape,
                                            &start, &count, adios2_constant_dims_false);
    require(file->variable != NULL, "adios2_define_variable", file);
    return file;
}

/* ADIOS2 would leave the buffer as it is where a selection meets no data, and report success. */
static void require_layout(const bp_file *file, const IOR_param_t *params) {
    adios2_type type;
    size_t dimensions, steps, shape = 0;
    CALL(file, variable_type, &type, file->variable);
    CALL(file, variable_ndims, &dimensions, file->variable);
    CALL(file, variable_steps, &steps, file->variable);
    if (type == adios2_type_uint64_t && dimensions == 1)
        CALL(file, variable_shape, &shape, file->variable);
    if (shape != words(file->segment_bytes) || steps < (size_t)params->segmentCount)
        iorig_fail("\"%s\" holds %zu segments of %zu bytes, not %lld of %lld; give the -s, -b and "
                   "tasks that it was written with",
                   file->path, steps, shape * sizeof(IOR_size_t), params->segmentCount,
                   file->segment_bytes);
}

/* ADIOS2 2.9 reads for ever at the end of a subfile that was cut short. */
static void require_whole(const bp_file *file, const IOR_param_t *params) {
    IOR_offset_t found = measure_subfiles(file->path).bytes;
    IOR_offset_t needed = file->segment_bytes * params->segmentCount;
    if (found < needed)
        iorig_fail("the subfiles of \"%s\" hold only %lld of %lld bytes", file->path, found,
                   needed);
}

static void *ADIOS2_Open(char *path, IOR_param_t *params) {
    bp_file *file = open_engine(path, adios2_mode_readRandomAccess, params);
    file->variable = adios2.inquire_variable(file->io, VARIABLE);
    require(file->variable != NULL, "adios2_inquire_variable", file);
    require_layout(file, params);
    /* What this run wrote has been measured already, outside the timing. */
    if (!params->writeFile && (params->filePerProc || rank == 0))
        require_whole(file, params);
    return file;
}

/* ADIOS2 has no call that makes data durable, so each rank syncs the files that it holds open. */
static void ADIOS2_Fsync(void *handle, IOR_param_t *params) {
    bp_file *file = handle;
    (void)params;
    IOR_offset_t unsynced = file->written - sync_files_opened_since(file->earlier, file->path);
    MPI_Allreduce(MPI_IN_PLACE, &unsynced, 1, MPI_LONG_LONG, MPI_SUM, file->ranks);
    if (unsynced > 0)
        iorig_fail("cannot sync \"%s\": %lld bytes are in no file that ADIOS2 holds open",
                   file->path, unsynced);
}

/* Steps and data writes are collective. Every rank reaches them after equally many transfers. */
static void put(bp_file *file, const IOR_size_t *buffer, IOR_offset_t length, IOR_param_t *params) {
    const bp_options *options = params->backend_options;
    adios2_step_status status;
    if (file->written % params->blockSize == 0)
        CALL(file, begin_step, file->engine, adios2_step_mode_append, -1.0f, &status);
    /* IOR may refill the buffer, so the put cannot be deferred. */
    CALL(file, put, file->engine, file->variable, buffer, adios2_mode_sync);
    file->written += length;
    file->buffered += length;

    if (file->written % params->blockSize == 0) {
        CALL(file, end_step, file->engine);
        file->buffered = 0;
    } else if (file->buffered >= options->buffer_bytes || params->fsyncPerWrite) {
        CALL(file, perform_data_write, file->engine);
        file->buffered = 0;
    }
    if (params->fsyncPerWrite)
        ADIOS2_Fsync(file, params);
}

static IOR_offset_t ADIOS2_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                                IOR_param_t *params) {
    bp_file *file = handle;
    size_t start = words(params->offset % file->segment_bytes), count = words(length);
    CALL(file, set_selection, file->variable, 1, &start, &count);
    if (access == WRITE) {
        put(file, buffer, length, params);
    } else {
        size_t step = (size_t)(params->offset / file->segment_bytes);
        CALL(file, set_step_selection, file->variable, step, 1);
        CALL(file, get, file->engine, file->variable, buffer, adios2_mode_sync);
    }
    return length;
}

static void ADIOS2_Close(void *handle, IOR_param_t *params) {
    bp_file *file = handle;
    (void)params;
    CALL(file, close, file->engine);
    CALL(file, finalize, file->adios);
    free(file->earlier.items);
    free(file);
}

static void ADIOS2_Delete(char *path, IOR_param_t *params) {
    (void)params;
    remove_dataset(path);
}

static IOR_offset_t ADIOS2_GetFileSize(IOR_param_t *params, MPI_Comm ranks, char *path) {
    subfile_total total = {0, 0};
    if (params->filePerProc || rank == 0)
        total = measure_subfiles(path);
    MPI_Allreduce(MPI_IN_PLACE, &total, 2, MPI_LONG_LONG, MPI_SUM, ranks);
    /* Subfiles are padded. Only a known shortfall deserves IOR's warning. */
    bool is_short = total.bytes < params->expectedAggFileSize && !total.out_of_sight;
    return is_short ? total.bytes : params->expectedAggFileSize;
}

/* Asks the library that was loaded, not its header. */
static char *ADIOS2_GetVersion(void) {
    static char text[64];
    snprintf(text, sizeof text, "ADIOS2 %s", load_adios2() ? "not loaded" : adios2.version);
    return text;
}

static option_help *ADIOS2_Options(void **backend_options, void *initial) {
    bp_options defaults = {.method = "posix", .buffer_bytes = 64 << 20, .parameters = ""};
    bp_options *options = iorig_copy(initial ? initial : &defaults, sizeof defaults);
    *backend_options = options;
    option_help table[] = {
        {0, "adios2.method", "every rank writes a subfile, or only some do [posix|aggregate]",
         OPTION_OPTIONAL_ARGUMENT, 's', &options->method},
        {0, "adios2.aggregators", "subfiles of the method aggregate; 0 for one a node",
         OPTION_OPTIONAL_ARGUMENT, 'd', &options->aggregators},
        {0, "adios2.buffer", "bytes that a rank gathers before they are written",
         OPTION_OPTIONAL_ARGUMENT, 'l', &options->buffer_bytes},
        {0, "adios2.parameters", "parameters of the BP5 engine, as Key=value,Key=value",
         OPTION_OPTIONAL_ARGUMENT, 's', &options->parameters},
        LAST_OPTION};
    return iorig_copy(table, sizeof table);
}

static bool check_flags(const IOR_param_t *params) {
    if (params->randomOffset)
        return iorig_refuse("ADIOS2 writes segments in order, as steps; drop -z");
    if (params->deadlineForStonewalling)
        return iorig_refuse("ADIOS2 needs as many transfers from every rank; drop -D");
    if (params->collective)
        return iorig_refuse("ADIOS2 aggregates by --adios2.method=aggregate; drop -c");
    if (params->useExistingTestFile && params->writeFile)
        return iorig_refuse("ADIOS2 cannot write over data in place; drop -E");
    if (params->showHints)
        return iorig_refuse("ADIOS2 takes --adios2.parameters, not MPI hints; drop -H");
    if (params->dryRun)
        return iorig_refuse("ADIOS2 has no dry run; drop --dryRun");
    return true;
}

static bool check_method(const bp_options *options, const IOR_param_t *params) {
    if (!aggregates(options) && strcasecmp(options->method, "posix") != 0)
        return iorig_refuse("--adios2.method takes posix or aggregate, not \"%s\"",
                            options->method);
    if (aggregates(options) && params->filePerProc)
        return iorig_refuse("--adios2.method=aggregate needs a shared file; drop -F");
    if (!aggregates(options) && options->aggregators != 0)
        return iorig_refuse("--adios2.aggregators needs --adios2.method=aggregate");
    if (options->aggregators < 0 || options->aggregators > params->numTasks)
        return iorig_refuse("--adios2.aggregators takes 0 to the number of tasks, %d, not %d",
                            params->numTasks, options->aggregators);
    return true;
}

/* ADIOS2 ignores any other key in silence, and cannot be asked which it knows. */
static const char BP5_KEYS[] =
    "AggregationType,AggregatorRatio,AppendAfterSteps,AsyncOpen,AsyncWrite,"
    "BeginStepPollingFrequencySecs,BufferChunkSize,BufferVType,BurstBufferDrain,BurstBufferPath,"
    "CollectiveMetadata,DirectIO,DirectIOAlignBuffer,DirectIOAlignOffset,FlattenSteps,GrowthFactor,"
    "IgnoreFlattenSteps,InitialBufferSize,MaxOpenFilesAtOnce,MaxShmSize,MetadataThreads,"
    "MinDeferredSize,NodeLocal,NumAggregators,NumSubFiles,OneLevelGatherRanksLimit,OpenTimeoutSecs,"
    "ReaderShortCircuitReads,SelectSteps,StatsBlockSize,StatsLevel,StreamReader,StripeSize,Threads,"
    "UseOneTimeAttributes,UseSelectiveMetadataAggregation,Verbose";

static bool check_tuning(const bp_options *options, const IOR_param_t *params) {
    if (options->buffer_bytes < 0)
        return iorig_refuse("--adios2.buffer must not be negative");
    for (const char *item = options->parameters; *item != '\0'; item = next_item(item)) {
        size_t length = strcspn(item, ", "), key = strcspn(item, "=");
        if (key == 0 || key + 1 >= length || item[length] == ' ')
            return iorig_refuse("--adios2.parameters takes Key=value,Key=value, not \"%s\"",
                                options->parameters);
        if (!has_key(BP5_KEYS, item))
            return iorig_refuse("--adios2.parameters: \"%.*s\" is no parameter of BP5", (int)key,
                                item);
    }
    if (has_key(options->parameters, "AsyncWrite") && (params->fsync || params->fsyncPerWrite))
        return iorig_refuse("-e and -Y cannot wait for ADIOS2's AsyncWrite; drop one");
    return true;
}

static int ADIOS2_CheckParams(IOR_param_t *params) {
    const bp_options *options = params->backend_options;
    return check_flags(params) && check_method(options, params) && check_tuning(options, params) &&
           iorig_loaded_on_every_rank("ADIOS2", load_adios2());
}

ior_aiori_t adios2_aiori = {
    .name = "ADIOS2",
    .create = ADIOS2_Create,
    .open = ADIOS2_Open,
    .xfer = ADIOS2_Xfer,
    .close = ADIOS2_Close,
    .delete = ADIOS2_Delete,
    .get_version = ADIOS2_GetVersion,
    .fsync = ADIOS2_Fsync,
    .get_file_size = ADIOS2_GetFileSize,
    .statfs = aiori_posix_statfs,
    .mkdir = aiori_posix_mkdir,
    .rmdir = aiori_posix_rmdir,
    .access = aiori_posix_access,
    .stat = aiori_posix_stat,
    .get_options = ADIOS2_Options,
    .check_params = ADIOS2_CheckParams,
};
