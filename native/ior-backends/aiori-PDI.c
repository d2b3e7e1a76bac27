/* IOR 3.3 backend that sends each transfer through PDI (0.5.1 or 1.x).
 *
 * In the published specification, the user_code plugin calls xfer_pdi, which makes the system
 * calls of the POSIX backend; the executable must be linked with -rdynamic. A specification that
 * does not name xfer_pdi does the I/O itself, through a plugin such as decl_hdf5. */
#ifdef HAVE_CONFIG_H
#include "config.h"
#endif

#include <paraconf.h>
#include <pdi.h>
#include <strings.h>

#include "iorig-pdi-tree.h"
#include "iorig-proof.h"

/* The published specification. PDI's default logging is turned down, since it would print on
 * every rank inside the timed open and close. */
static char published_specification[] = "logging: {level: warn}\n"
                                        "metadata:\n"
                                        "  ts: int64\n"
                                        "  access: int\n"
                                        "  file: int\n"
                                        "  offset: int64\n"
                                        "  return: int64\n"
                                        "data:\n"
                                        "  buffer: {type: array, subtype: char, size: $ts}\n"
                                        "plugins:\n"
                                        "  user_code:\n"
                                        "    on_data:\n"
                                        "      buffer:\n"
                                        "        xfer_pdi: {value: $buffer}\n";

typedef struct pdi_options {
    int direct_io; /* First, because POSIX_Create and POSIX_Open read it there. */
    char *config;
    char *init;

    /* Set by check_params. An IOR script can hold several tests, each with its own options. */
    bool parsed;
    bool init_once;
    bool by_plugin;
    PC_tree_t specification;
    iorig_path_use *path_uses;
    struct pdi_options *parsed_before;
} pdi_options;

typedef struct {
    int *descriptor; /* The POSIX backend's handle. */
    char path[];
} pdi_file;

static pdi_options *last_parsed;
static const pdi_options *running;
static char running_path[4096];

/* PDI calls xfer_pdi without arguments. These two serve error reports only. */
static const char *current_path;
static int xfer_pdi_calls;

static const char *specification_name(const pdi_options *options) {
    return options->config ? options->config : "(built in)";
}

static void require(PDI_status_t status, const char *call, const char *subject) {
    if (status != PDI_OK)
        iorig_fail("%s failed for \"%s\" with status %d: %s", call, subject, (int)status,
                   PDI_errmsg());
}

static void stop_pdi(void) {
    if (running != NULL)
        require(PDI_finalize(), "PDI_finalize", specification_name(running));
    running = NULL;
}

/* A plugin reads the file's name as it starts, so another name needs another start. */
static void start_pdi(const pdi_options *options, const char *path) {
    if (running == options && (!options->by_plugin || strcmp(path, running_path) == 0))
        return;
    stop_pdi();
    iorig_set_path(options->path_uses, path);
    snprintf(running_path, sizeof running_path, "%s", path);
    require(PDI_init(options->specification), "PDI_init", specification_name(options));
    running = options;
}

static void *borrow(const char *name, PDI_inout_t access) {
    void *data = NULL;
    require(PDI_access(name, &data, access), "PDI_access", current_path);
    return data;
}

/* Found by name, at run time. */
__attribute__((visibility("default"))) void xfer_pdi(void);

void xfer_pdi(void) {
    static const char *const borrowed[] = {"return", "value", "offset", "file", "access", "ts"};
    int64_t length = *(int64_t *)borrow("ts", PDI_IN);
    bool writing = *(int *)borrow("access", PDI_IN) == WRITE;
    int descriptor = *(int *)borrow("file", PDI_IN);
    int64_t position = *(int64_t *)borrow("offset", PDI_IN);
    char *bytes = borrow("value", writing ? PDI_IN : PDI_OUT);
    int64_t *result = borrow("return", PDI_OUT);

    *result = iorig_transfer(writing, descriptor, bytes, length, position);

    for (size_t i = 0; i < sizeof borrowed / sizeof *borrowed; i++)
        require(PDI_release(borrowed[i]), "PDI_release", current_path);
    xfer_pdi_calls++;
}

static void expose_to_plugin(int access, const char *path, IOR_size_t *words, IOR_offset_t offset,
                             const IOR_param_t *params) {
    int64_t size = params->transferSize, position = offset, file_size = iorig_file_size(params);
    MPI_Comm ranks = params->filePerProc ? MPI_COMM_SELF : testComm;
    PDI_status_t status = PDI_multi_expose(
        "transfer", "ts", &size, PDI_OUT, "access", &access, PDI_OUT, "offset", &position, PDI_OUT,
        "file_size", &file_size, PDI_OUT, "communicator", &ranks, PDI_OUT, "buffer", words,
        access == WRITE ? PDI_OUT : PDI_IN, (char *)NULL);
    require(status, "PDI_multi_expose", path);
}

static iorig_phase plugin_phase = {.move = expose_to_plugin, .mover_name = "the PDI specification"};

static IOR_offset_t PDI_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                             IOR_param_t *params) {
    if (params->dryRun)
        return length;
    if (running->by_plugin) {
        iorig_move(handle, access, buffer, params);
        return length;
    }
    pdi_file *file = handle;
    bool writing = access == WRITE;
    int64_t size = length, position = params->offset, result = 0;
    current_path = file->path;
    xfer_pdi_calls = 0;

    /* "buffer" goes last: its size needs "ts", and sharing it is what calls xfer_pdi. */
    PDI_status_t status =
        PDI_multi_expose("transfer", "ts", &size, PDI_OUT, "access", &access, PDI_OUT, "file",
                         file->descriptor, PDI_OUT, "offset", &position, PDI_OUT, "return", &result,
                         PDI_INOUT, "buffer", buffer, writing ? PDI_OUT : PDI_IN, (char *)NULL);
    require(status, "PDI_multi_expose", file->path);
    if (xfer_pdi_calls != 1)
        iorig_fail(
            "the PDI specification \"%s\" called xfer_pdi %d times for one transfer of \"%s\"; "
            "it must call it once, as in plugins: {user_code: {on_data: {buffer: {xfer_pdi: "
            "{value: $buffer}}}}}",
            specification_name(running), xfer_pdi_calls, file->path);
    iorig_conclude_transfer(writing, *file->descriptor, file->path, result, length, params);
    return length;
}

/* Opening is left to the POSIX backend, so that both apply the same flags and striping. */
static void *open_with(void *(*posix_open)(char *, IOR_param_t *), char *path,
                       IOR_param_t *params) {
    start_pdi(params->backend_options, path);
    if (running->by_plugin) {
        iorig_begin_phase(&plugin_phase, path);
        return &plugin_phase;
    }
    pdi_file *file = iorig_allocate(sizeof *file + strlen(path) + 1);
    strcpy(file->path, path);
    file->descriptor = posix_open(path, params);
    return file;
}

static void *PDI_Create(char *path, IOR_param_t *params) {
    return open_with(POSIX_Create, path, params);
}

static void *PDI_Open(char *path, IOR_param_t *params) {
    return open_with(POSIX_Open, path, params);
}

static void PDI_Fsync(void *handle, IOR_param_t *params) {
    pdi_file *file = handle;
    if (!params->dryRun)
        iorig_fsync(*file->descriptor, file->path);
}

static void close_file(pdi_file *file, const IOR_param_t *params) {
    if (!params->dryRun && close(*file->descriptor) != 0)
        iorig_fail_call("close", file->path, errno);
    free(file->descriptor);
    free(file);
}

static void PDI_Close(void *handle, IOR_param_t *params) {
    if (!running->by_plugin)
        close_file(handle, params);
    if (!running->init_once)
        stop_pdi();
}

static IOR_offset_t PDI_GetFileSize(IOR_param_t *params, MPI_Comm ranks, char *path) {
    const pdi_options *options = params->backend_options;
    if (!options->by_plugin)
        return POSIX_GetFileSize(params, ranks, path);
    start_pdi(options, path);
    IOR_offset_t size = iorig_proven_size(&plugin_phase, ranks, params);
    if (!options->init_once)
        stop_pdi();
    return size;
}

/* Asks the library that was loaded, not its header. Only the stand-in answers 0. */
static char *PDI_GetVersion(void) {
    static char text[32];
    unsigned long version = 0;
    /* Before PDI_init, 1.x gives the version and then raises an error, by default a fatal one. */
    PDI_errhandler_t handler = PDI_errhandler(PDI_NULL_HANDLER);
    PDI_version(&version, 0);
    PDI_errhandler(handler);
    if (version == 0)
        return strcpy(text, "PDI stand-in");
    snprintf(text, sizeof text, "PDI %lu.%lu.%lu", (version >> 24) & 255, (version >> 16) & 255,
             (version >> 8) & 255);
    return text;
}

static option_help *PDI_Options(void **backend_options, void *initial) {
    static char config_help[128];
    snprintf(config_help, sizeof config_help,
             "YAML specification to use instead of the published one (runtime: %s)",
             PDI_GetVersion());
    pdi_options defaults = {0};
    pdi_options *options = iorig_copy(initial ? initial : &defaults, sizeof defaults);
    *backend_options = options;
    option_help table[] = {
        {0, "pdi.config", config_help, OPTION_OPTIONAL_ARGUMENT, 's', &options->config},
        {0, "pdi.init", "initialise PDI at each open, or once before all timing [open|once]",
         OPTION_OPTIONAL_ARGUMENT, 's', &options->init},
        {0, "pdi.odirect", "open files with O_DIRECT", OPTION_FLAG, 'd', &options->direct_io},
        LAST_OPTION};
    return iorig_copy(table, sizeof table);
}

/* Parses the specification and tries it out. That also loads PDI's plugins, which is as little
 * part of an open as loading any other library. Returns what is wrong, or NULL. */
static const char *load_specification(pdi_options *options, const char *path) {
    if (!options->parsed) {
        PC_errhandler_t handler = PC_errhandler(PC_NULL_HANDLER);
        options->specification = options->config ? PC_parse_path(options->config)
                                                 : PC_parse_string(published_specification);
        PC_errhandler(handler);
        if (PC_status(options->specification) != PC_OK)
            return PC_errmsg();
        options->parsed = true;
        options->parsed_before = last_parsed;
        last_parsed = options;
        if (options->specification.node != NULL)
            options->path_uses = iorig_find_path_uses(options->specification);
    }
    /* An empty file parses, to a tree that some versions of paraconf crash on. */
    if (options->specification.node == NULL)
        return "it is empty";
    options->by_plugin = !iorig_mentions(options->specification, "xfer_pdi");
    if (options->path_uses != NULL && strpbrk(path, "$\\") != NULL)
        return "PDI would interpret the $ or \\ in the test file's name; choose another with -o";
    stop_pdi();
    iorig_set_path(options->path_uses, path);
    bool works = PDI_init(options->specification) == PDI_OK && PDI_finalize() == PDI_OK;
    if (!works)
        return PDI_errmsg();
    if (options->by_plugin && options->path_uses == NULL)
        return "it must call xfer_pdi, or have a plugin write and read the file " IORIG_PATH_MARK;
    return NULL;
}

static bool load_on_every_rank(pdi_options *options, const char *path) {
    char what[4096];
    snprintf(what, sizeof what, "the PDI specification \"%s\"", specification_name(options));
    return iorig_loaded_on_every_rank(what, load_specification(options, path));
}

static bool accepts_flags(const pdi_options *options, IOR_param_t *params) {
    if (!options->by_plugin) {
        iorig_reset(&params->showHints, "hints not available in PDI");
        iorig_reset(&params->collective, "collective not available in PDI");
        return true;
    }
    if (options->direct_io)
        return iorig_refuse("a PDI plugin opens the file itself; drop --pdi.odirect");
    return iorig_accepts_reopening("a PDI plugin", params);
}

static int PDI_CheckParams(IOR_param_t *params) {
    pdi_options *options = params->backend_options;
    const char *init = options->init;
    if (init != NULL && strcasecmp(init, "once") != 0 && strcasecmp(init, "open") != 0)
        return iorig_refuse("--pdi.init takes open or once, not \"%s\"", init);

    /* The name that IOR will open first. */
    char path[sizeof running_path];
    if (params->filePerProc)
        snprintf(path, sizeof path, "%s.%08d", params->testFileName, rank);
    else
        snprintf(path, sizeof path, "%s", params->testFileName);

    /* PDI's own handler would exit without ending the other ranks or naming this one. */
    PDI_errhandler(PDI_NULL_HANDLER);
    if (!load_on_every_rank(options, path) || !accepts_flags(options, params))
        return false;
    /* Applications start PDI once, and decl_hdf5 of 1.x shuts HDF5 down with every finalize. */
    options->init_once = init ? strcasecmp(init, "once") == 0 : options->by_plugin;
    if (options->init_once)
        start_pdi(options, path);
    return true;
}

static void PDI_Finalize(void) {
    stop_pdi();
    iorig_end_phases(&plugin_phase);
    for (; last_parsed != NULL; last_parsed = last_parsed->parsed_before) {
        iorig_free_path_uses(last_parsed->path_uses);
        last_parsed->path_uses = NULL;
        PC_tree_destroy(&last_parsed->specification);
        last_parsed->parsed = false;
    }
}

ior_aiori_t pdi_aiori = {
    .name = "PDI",
    .create = PDI_Create,
    .mknod = POSIX_Mknod,
    .open = PDI_Open,
    .xfer = PDI_Xfer,
    .close = PDI_Close,
    .delete = POSIX_Delete,
    .get_version = PDI_GetVersion,
    .fsync = PDI_Fsync,
    .get_file_size = PDI_GetFileSize,
    .statfs = aiori_posix_statfs,
    .mkdir = aiori_posix_mkdir,
    .rmdir = aiori_posix_rmdir,
    .access = aiori_posix_access,
    .stat = aiori_posix_stat,
    .finalize = PDI_Finalize,
    .get_options = PDI_Options,
    .check_params = PDI_CheckParams,
};
