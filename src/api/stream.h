#pragma once

#include "file.h"
#include "select.h"

// ---------------------------------------------------------------------------------------------------------------------
// Streaming
// ---------------------------------------------------------------------------------------------------------------------

// A residency manager shares one pool of decoded pages among any number of open files. It only keeps the books: the
// engine owns the pool, reads, decodes and uploads. Each frame:
//
//   1. Selection, on the CPU or the GPU, draws from the resident groups and raises the priority of each group it wants.
//   2. meshlod_update_residency takes the priorities, changes the residency tables and lists the pages to load.
//   3. The engine uploads what changed in the tables and starts those loads. It reports each with meshlod_end_load.
//
// Whatever is resident, the cut has no hole and no overlap. Calls on one manager must not overlap in time.
//
// This is for an engine that lays out its own buffers. A meshlod_pool does that too, and is less work to use.

typedef struct meshlod_residency meshlod_residency;

typedef enum meshlod_residency_flags {
    // Small pages share a slot. The engine then writes only a page's `decoded_size` bytes at a load's address.
    MESHLOD_RESIDENCY_SHARED_SLOTS = 1,
    // The engine never writes a stream's `priorities` itself, but calls meshlod_raise_priority or selects on the CPU.
    // An update then spends no time on streams that nobody asked for.
    MESHLOD_RESIDENCY_RAISED_PRIORITIES = 2,
    // The engine reads pages through the accessors, so it can draw packed ones as well as floats.
    MESHLOD_RESIDENCY_PACKED_PAGES = 4
} meshlod_residency_flags;

typedef struct meshlod_residency_options {
    // The first `budget` bytes of the pool, at most 8 GB and 2^22 pages, are the manager's. With less than a page, as
    // with 0, each mesh is drawn from its header alone.
    uint64_t budget;
    uint32_t page_size; // of a slot in the pool: a multiple of 64, and no less than any file's. 0 is the default size.
    uint32_t flags;     // meshlod_residency_flags
    uint32_t reserved[12];
} meshlod_residency_options;

// One file in a residency manager, which owns this struct. The caller writes only `priorities` and `user`.
typedef struct meshlod_stream {
    const meshlod_file* file;
    void* user;

    // One for each group: meshlod_group_priority, or any other measure of need; 0 if it is not wanted. Selection raises
    // them, and each update takes them and sets them to 0. The coarser groups that a wanted group depends on need not
    // be named.
    float* priorities;

    // The residency table, as meshlod_page.h describes it. Only an update changes it, within the given range of words.
    const uint32_t* table;
    uint32_t table_count;
    uint32_t changed_first, changed_count;

    // As of the last update, and without the header's pages.
    uint32_t wanted_pages;
    uint32_t missing_pages; // wanted and not resident: 0 before any request, above 0 while the budget is too small
    uint32_t resident_pages;

    uint64_t reserved[4];
} meshlod_stream;

// A page to read from the file, decode with meshlod_decode_page and put into the pool.
typedef struct meshlod_page_load {
    meshlod_stream* stream;
    uint32_t page;    // `stream->file->pages[page]` says where it is in the file
    uint32_t address; // where it goes in the pool, in 32-bit words
    float priority;
    uint32_t reserved[3];
} meshlod_page_load;

// Free the manager with meshlod_release_residency. It keeps the host's allocator, and allocates only here and in
// meshlod_add_stream. Fails with MESHLOD_ERROR_LIMIT for too large a budget.
MESHLOD_API meshlod_result meshlod_make_residency(meshlod_residency** residency,
                                                  const meshlod_residency_options* options, const meshlod_host* host,
                                                  meshlod_message* message);

// Frees a manager and its streams. NULL is fine.
MESHLOD_API void meshlod_release_residency(meshlod_residency* residency);

// Starts to stream a file, which must stay open and in place until the stream is removed. The caller copies
// `file->header_pages` into the pool at `header_address`, in 32-bit words and past the budget, and uploads the whole
// table, in which the header's groups are resident already. Fails with MESHLOD_ERROR_CAPACITY if the file's pages are
// larger than the manager's, and with MESHLOD_ERROR_VERSION if they are packed and it lacks
// MESHLOD_RESIDENCY_PACKED_PAGES.
MESHLOD_API meshlod_result meshlod_add_stream(meshlod_stream** stream, meshlod_residency* residency,
                                              const meshlod_file* file, uint32_t header_address,
                                              meshlod_message* message);

// Frees a stream. Its slots are reused once the frames that may read them have ended. Loads of it that are under way
// must still be reported, and their `stream` is no longer valid.
MESHLOD_API void meshlod_remove_stream(meshlod_residency* residency, meshlod_stream* stream);

// Makes resident what has been loaded, and lists up to `capacity` pages to load, most urgent first and never before
// what they depend on. For room it evicts the pages that have gone unwanted for longest, then those wanted least.
//
// The tables as they are after this call are for frame number `frame` and later ones, and all frames numbered below
// `ended_frames` have ended on the GPU. A slot is reused only when no frame that saw its page can still be running.
// Neither number may fall, and `ended_frames` is at most `frame`; with no frames in flight, pass 0 for both.
MESHLOD_API meshlod_result meshlod_update_residency(uint32_t* load_count, meshlod_page_load* loads, size_t capacity,
                                                    meshlod_residency* residency, uint64_t frame, uint64_t ended_frames,
                                                    meshlod_message* message);

// The streams whose tables the last update changed: the first for a `stream` of NULL, then each next, and at last NULL.
MESHLOD_API meshlod_stream* meshlod_next_changed_stream(meshlod_residency* residency, meshlod_stream* stream);

// Reports each listed load once, in any order. `succeeded` means that the frame of the next update will see the page in
// the pool. A page that failed is listed again while it is wanted, after a wait that doubles, up to 64 updates.
MESHLOD_API meshlod_result meshlod_end_load(meshlod_residency* residency, const meshlod_page_load* load, int succeeded,
                                            meshlod_message* message);

// meshlod_select over what is resident: where a needed group is missing, the meshlets made from it stand in. It lists
// the addresses of meshlod_page_meshlet records in `pool`, the caller's copy of the pool, and raises the priorities of
// the groups that it wants. Between two updates, any number of threads may call this and the next two functions at
// once.
MESHLOD_API meshlod_result meshlod_select_resident(meshlod_cut* cut, uint32_t* addresses, size_t capacity,
                                                   meshlod_stream* stream, const uint32_t* pool,
                                                   const meshlod_view* view, const meshlod_instance* instance,
                                                   const meshlod_select_options* options, meshlod_message* message);

// Raises priorities from the header alone, for an engine that keeps no copy of the pool and reads nothing back from the
// GPU, or to load ahead for a view to come. It culls by the groups' spheres, so it asks for more than selection does.
MESHLOD_API meshlod_result meshlod_request_groups(meshlod_stream* stream, const meshlod_view* view,
                                                  const meshlod_instance* instance, meshlod_message* message);

// Raises one group's priority to `priority`, unless it is higher already. A group that the file lacks is ignored.
MESHLOD_API void meshlod_raise_priority(meshlod_stream* stream, uint32_t group, float priority);
