/* IOR 3.3 backend that sends each transfer through PDI (0.5.1 or 1.x).
 *
 * The buffer is exposed to PDI, whose user_code plugin calls xfer_pdi, which makes the system
 * calls of the POSIX backend. The executable must be linked with -rdynamic. */
#ifdef HAVE_CONFIG_H
#include "config.h"
#endif

#include <paraconf.h>
#include <pdi.h>
#include <strings.h>

#include "iorig-backend.h"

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
    PC_tree_t specification;
    struct pdi_options *parsed_before;
} pdi_options;

typedef struct {
    int *descriptor; /* The POSIX backend's handle. */
    char path[];
} pdi_file;

static pdi_options *last_parsed;
static const pdi_options *running;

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

static void start_pdi(const pdi_options *options) {
    if (running == options)
        return;
    stop_pdi();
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

static IOR_offset_t PDI_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                             IOR_param_t *params) {
    pdi_file *file = handle;
    if (params->dryRun)
        return length;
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
    start_pdi(params->backend_options);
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

static void PDI_Close(void *handle, IOR_param_t *params) {
    pdi_file *file = handle;
    if (!params->dryRun && close(*file->descriptor) != 0)
        iorig_fail_call("close", file->path, errno);
    free(file->descriptor);
    free(file);
    if (!running->init_once)
        stop_pdi();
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
    pdi_options defaults = {.init = "open"};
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
static const char *load_specification(pdi_options *options) {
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
    }
    /* An empty file parses, to a tree that some versions of paraconf crash on. */
    if (options->specification.node == NULL)
        return "it is empty";
    stop_pdi();
    bool works = PDI_init(options->specification) == PDI_OK && PDI_finalize() == PDI_OK;
    return works ? NULL : PDI_errmsg();
}

static bool load_on_every_rank(pdi_options *options) {
    char what[4096];
    snprintf(what, sizeof what, "the PDI specification \"%s\"", specification_name(options));
    return iorig_loaded_on_every_rank(what, load_specification(options));
}

static int PDI_CheckParams(IOR_param_t *params) {
    pdi_options *options = params->backend_options;
    iorig_reset(&params->showHints, "hints not available in PDI");
    iorig_reset(&params->collective, "collective not available in PDI");
    options->init_once = strcasecmp(options->init, "once") == 0;
    if (!options->init_once && strcasecmp(options->init, "open") != 0)
        return iorig_refuse("--pdi.init takes open or once, not \"%s\"", options->init);

    /* PDI's own handler would exit without ending the other ranks or naming this one. */
    PDI_errhandler(PDI_NULL_HANDLER);
    if (!load_on_every_rank(options))
        return false;
    if (options->init_once)
        start_pdi(options);
    return true;
}

static void PDI_Finalize(void) {
    stop_pdi();
    for (; last_parsed != NULL; last_parsed = last_parsed->parsed_before) {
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
    .get_file_size = POSIX_GetFileSize,
    .statfs = aiori_posix_statfs,
    .mkdir = aiori_posix_mkdir,
    .rmdir = aiori_posix_rmdir,
    .access = aiori_posix_access,
    .stat = aiori_posix_stat,
    .finalize = PDI_Finalize,
    .get_options = PDI_Options,
    .check_params = PDI_CheckParams,
};
