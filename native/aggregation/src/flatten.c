#include "flatten.h"

#include <pthread.h>
#include <stdlib.h>

#include "contents.h"

static void describe(struct layout *layout, MPI_Datatype type);

static int64_t extent_of(MPI_Datatype type) {
    MPI_Count lower, extent;
    PMPI_Type_get_extent_x(type, &lower, &extent);
    return extent;
}

static void describe_predefined(struct layout *layout, MPI_Datatype type) {
    MPI_Count size, lower, extent;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_true_extent_x(type, &lower, &extent);
    /* MPI_SHORT_INT has a hole, and no call says where. */
    layout->unusable |= size != extent;
    layout_add(layout, (struct span){lower, size, 0, 1});
}

/* Adds `count` blocks of `length` elements, the blocks `stride` bytes apart. */
static void add_blocks(struct layout *layout, const struct layout *element, int64_t offset,
                       int64_t count, int64_t length, int64_t stride) {
    if (count == 0)
        return;
    struct layout block = {0};
    layout_repeat(&block, element, 0, length, element->extent);
    layout_repeat(layout, &block, offset, count, stride);
    free(block.runs);
}

/* Along one dimension of `size` elements: blocks of `length` every `period`, from `start` on. */
struct selection {
    int64_t size, start, length, period;
};

static struct selection select_subarray(const int64_t *numbers, int64_t dimension) {
    int64_t dimensions = numbers[0];
    const int64_t *size = numbers + 1 + dimension;
    return (struct selection){size[0], size[2 * dimensions], size[dimensions], size[0]};
}

static struct selection select_darray(const int64_t *numbers, int64_t dimension) {
    int64_t place = numbers[1], dimensions = numbers[2];
    const int64_t *sizes = numbers + 3, *kinds = sizes + dimensions, *blocks = kinds + dimensions,
                  *grid = blocks + dimensions;
    /* The process grid is row-major whatever the array's order. */
    for (int64_t later = dimensions - 1; later > dimension; later--)
        place /= grid[later];
    int64_t size = sizes[dimension], processes = grid[dimension], length = blocks[dimension];
    if (kinds[dimension] == MPI_DISTRIBUTE_NONE)
        length = divide_up(size, processes);
    else if (length == MPI_DISTRIBUTE_DFLT_DARG)
        length = kinds[dimension] == MPI_DISTRIBUTE_BLOCK ? divide_up(size, processes) : 1;
    return (struct selection){size, place % processes * length, length, processes * length};
}

/* Replaces `element` by one dimension's selection of such elements. */
static void add_dimension(struct layout *element, struct selection chosen) {
    int64_t unit = element->extent, room = chosen.size - chosen.start;
    int64_t whole = room < chosen.length ? 0 : (room - chosen.length) / chosen.period + 1;
    int64_t rest = chosen.start + whole * chosen.period;
    struct layout row = {.extent = chosen.size * unit};
    add_blocks(&row, element, chosen.start * unit, whole, chosen.length, chosen.period * unit);
    layout_repeat(&row, element, rest * unit, larger(chosen.size - rest, 0), unit);
    free(element->runs);
    *element = row;
}

static void describe_array(struct layout *layout, struct layout *element,
                           const struct contents *made) {
    const int64_t *numbers = made->numbers;
    bool sub = made->combiner == MPI_COMBINER_SUBARRAY;
    int64_t dimensions = numbers[sub ? 0 : 2];
    bool row_major = numbers[sub ? 1 + 3 * dimensions : 3 + 4 * dimensions] == MPI_ORDER_C;
    for (int64_t step = 0; step < dimensions; step++) {
        int64_t dimension = row_major ? dimensions - 1 - step : step;
        add_dimension(element, (sub ? select_subarray : select_darray)(numbers, dimension));
    }
    layout_repeat(layout, element, 0, 1, 0);
}

static void describe_indexed(struct layout *layout, const struct layout *element,
                             const struct contents *made) {
    int combiner = made->combiner;
    bool alike = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_bytes = combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    int64_t count = made->numbers[0], unit = in_bytes ? 1 : element->extent;
    const int64_t *lengths = made->numbers + 1, *places = lengths + (alike ? 1 : count);
    for (int64_t i = 0; i < count; i++)
        layout_repeat(layout, element, places[i] * unit, lengths[alike ? 0 : i], element->extent);
}

static void describe_struct(struct layout *layout, const struct contents *made) {
    int64_t count = made->numbers[0];
    const int64_t *lengths = made->numbers + 1, *places = lengths + count;
    for (int64_t i = 0; i < count && !layout->unusable; i++) {
        struct layout member = {0};
        describe(&member, made->types[i]);
        layout_repeat(layout, &member, places[i], lengths[i], member.extent);
        free(member.runs);
    }
}

static void describe_from_one_type(struct layout *layout, const struct contents *made) {
    const int64_t *numbers = made->numbers;
    struct layout element = {0};
    describe(&element, made->types[0]);
    switch (made->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        layout_repeat(layout, &element, 0, 1, 0);
        break;
    case MPI_COMBINER_CONTIGUOUS:
        layout_repeat(layout, &element, 0, numbers[0], element.extent);
        break;
    case MPI_COMBINER_VECTOR:
        add_blocks(layout, &element, 0, numbers[0], numbers[1], numbers[2] * element.extent);
        break;
    case MPI_COMBINER_HVECTOR:
        add_blocks(layout, &element, 0, numbers[0], numbers[1], numbers[2]);
        break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        describe_indexed(layout, &element, made);
        break;
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        describe_array(layout, &element, made);
        break;
    default:
        layout->unusable = true;
    }
    free(element.runs);
}

/* Fills an empty layout with the runs and the extent of `type`. */
static void describe(struct layout *layout, MPI_Datatype type) {
    struct contents made;
    layout->extent = extent_of(type);
    if (is_predefined(type)) {
        describe_predefined(layout, type);
    } else if (contents_get(type, &made)) {
        if (made.combiner == MPI_COMBINER_STRUCT)
            describe_struct(layout, &made);
        else if (made.type_count == 1)
            describe_from_one_type(layout, &made);
        else
            layout->unusable = true;
        contents_free(&made);
    } else {
        layout->unusable = true;
    }
}

/* MPI may simplify a type as it stores it, so its own measures are the check on our reading. */
static bool agrees_with_mpi(const struct layout *layout, MPI_Datatype type) {
    MPI_Count size, lower, extent;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_true_extent_x(type, &lower, &extent);
    int64_t bytes = 0, start = INT64_MAX, end = INT64_MIN;
    for (int64_t i = 0; i < layout->count; i++) {
        struct span span = layout->runs[i].span;
        int64_t last = span_end(span) - span.length;
        bytes += span_bytes(span);
        start = smaller(start, smaller(span.offset, last));
        end = larger(end, larger(span.offset, last) + span.length);
    }
    return bytes == size && (size == 0 || (start >= lower && end <= lower + extent));
}

static struct layout *build(MPI_Datatype type) {
    struct layout *layout = layout_new();
    if (!layout)
        return NULL;
    describe(layout, type);
    if (layout->unusable || !agrees_with_mpi(layout, type)) {
        free(layout->runs);
        *layout = (struct layout){.unusable = true, .references = 1};
    }
    MPI_Count size;
    PMPI_Type_size_x(type, &size);
    layout->type_size = size;
    layout_finish(layout, layout->extent);
    return layout;
}

static int forget(MPI_Datatype type, int key, void *layout, void *state) {
    (void)type, (void)key, (void)state;
    layout_release(layout);
    return MPI_SUCCESS;
}

/* MPI has no query for this, but refuses to pack an uncommitted type. */
static bool is_committed(MPI_Datatype type, MPI_Comm comm) {
    char nothing = 0, packed;
    int position = 0;
    return PMPI_Pack(&nothing, 0, type, &packed, 1, &position, comm) == MPI_SUCCESS;
}

struct layout *flatten(MPI_Datatype type, MPI_Comm comm) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int key = MPI_KEYVAL_INVALID;
    if (type == MPI_DATATYPE_NULL || !type)
        return NULL;
    struct layout *layout;
    int known;
    pthread_mutex_lock(&lock);
    if (key == MPI_KEYVAL_INVALID)
        PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &key, NULL);
    PMPI_Type_get_attr(type, key, &layout, &known);
    if (!known && (layout = is_committed(type, comm) ? build(type) : NULL))
        PMPI_Type_set_attr(type, key, layout);
    layout = layout && !layout->unusable ? layout_retain(layout) : NULL;
    pthread_mutex_unlock(&lock);
    return layout;
}
