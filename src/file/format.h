// The records of the file format, which docs/format.md specifies. None has padding, so on a little-endian host each is
// copied to and from a file as it is.
#pragma once

#include "../api/file.h"
#include "../packed/layout.h"

#define ML_MAGIC "\x89MLOD\r\n\x1a" // a transfer that clears high bits or changes line ends breaks it

enum {
    ML_FORMAT_VERSION = 1,

    ML_CHUNK_ALIGNMENT = 16,
    ML_CHUNK_REQUIRED = 1, // a reader that does not know the chunk must refuse the file

    ML_FILE_HAS_SOURCES = 1,   // the vertices of a page end in a source index
    ML_FILE_HAS_NUMBERING = 2, // the three lists below are there
    ML_FILE_HAS_KEYS = 4,      // the vertices have the engine's own bytes

    ML_PAGE_ALIGNMENT = 64,
    ML_LIST_BLOCK_ELEMENTS = 16384,

    // The triangles of a compressed page are coded in runs of meshlets with up to this many triangles and vertices.
    ML_RUN_LIMIT = 2048,
    ML_MAX_HALF_RANGE = 32767,
    ML_NO_DIRECTION = 0xffff, // as the first coordinate: a vector of no length

    // A block decodes to at most this many times its size, which bounds what a file can make a reader allocate.
    ML_MAX_EXPANSION = 32,
    ML_MAX_UNPACKED_EXPANSION = 256, // the same for a packed page, once it is turned into floats

    // In a pool, a page takes a whole number of these parts of a slot.
    ML_SLOT_PARTS = 64,
    ML_POOL_MESH_BYTES = 64 // of a mesh's record there
};

// In the order of ml_chunk_tag.
typedef enum ml_chunk_kind {
    ML_CHUNK_INFO,
    ML_CHUNK_SLOTS,
    ML_CHUNK_LEVELS,
    ML_CHUNK_MATERIALS,
    ML_CHUNK_GROUPS,
    ML_CHUNK_NODES,
    ML_CHUNK_LINKS,
    ML_CHUNK_PAGES,
    ML_CHUNK_BLOCKS,
    ML_CHUNK_GRIDS,
    ML_CHUNK_SIZES,
    ML_CHUNK_ORIGIN, // this and the rest are written only if they hold something
    ML_CHUNK_USER,
    ML_CHUNK_CHAIN, // the rest are a chain's
    ML_CHUNK_CHAIN_LEVELS,
    ML_CHUNK_INDICES,
    ML_CHUNK_POSITIONS,
    ML_CHUNK_ATTRIBUTES,
    ML_CHUNK_SOURCES,
    ML_CHUNK_KEYS,
    ML_CHUNK_KINDS
} ml_chunk_kind;

// The lists are what only a whole load needs: the hierarchy's own numbering of its vertices.
typedef enum ml_block_kind {
    ML_LIST_INDICES, // meshlet_vertices
    ML_LIST_SOURCES, // vertices.sources
    ML_LIST_UNUSED,  // the position, attributes and keys of each vertex that no meshlet uses
    ML_LIST_KINDS,
    ML_BLOCK_PAGE = ML_LIST_KINDS,
    ML_BLOCK_UNKNOWN
} ml_block_kind;

static inline uint32_t ml_chunk_tag(uint32_t kind) {
    uint32_t tag;
    const char* tags = "INFOATTRLEVLMATLGRUPNODELINKPAGEBLOKGRIDSIZEORIGUSERCHANCLVLINDXPOSNVATTSRCSKEYS";
    memcpy(&tag, &tags[(size_t)kind * 4], sizeof(tag));
    return tag;
}

static inline uint32_t ml_block_tag(uint32_t kind) {
    uint32_t tag;
    memcpy(&tag, &"indxsrcsidlepage"[(size_t)kind * 4], sizeof(tag));
    return tag;
}

typedef struct ml_prefix {
    char magic[8];
    uint32_t version; // the oldest reader that can read the file
    uint32_t chunk_count;
    uint64_t header_size;
    uint64_t file_size;
    uint64_t header_checksum; // of the header after the prefix
    uint64_t prefix_checksum; // of all before it
} ml_prefix;

typedef struct ml_chunk_header {
    uint32_t tag;
    uint32_t flags;
    uint64_t size; // of what follows, without its padding
} ml_chunk_header;

typedef struct ml_file_info {
    uint32_t encoding;
    uint32_t flags; // ML_FILE_HAS_
    uint32_t page_size;
    uint32_t hierarchy_flags;
    uint32_t max_meshlet_vertices, max_meshlet_triangles;
    uint32_t vertex_count, source_count, unused_count;
    uint32_t key_size;
    uint32_t reserved[2];
    meshlod_sphere bounds;
} ml_file_info;

// A meshlet that was made from `finer` is in `coarser`.
typedef struct ml_group_link {
    uint32_t finer, coarser;
} ml_group_link;

typedef struct ml_page_counts {
    uint32_t meshlets, triangles, vertices;
    uint32_t packed_size; // what a packed page decodes to
} ml_page_counts;

// Blocks lie end to end from the last chunk to the end of the file.
typedef struct ml_block_entry {
    uint32_t tag;
    uint32_t size;
    uint64_t checksum;
} ml_block_entry;

// How the integers of a compressed vertex become floats.
typedef struct ml_value_grid {
    float origin[4]; // component c is origin[c] + integer * step
    float step;
    uint32_t half_range; // for a direction instead: its two octahedral coordinates run from 0 to twice this
    uint32_t wide;       // 1 if an integer takes 32 bits, and 0 if 16
    uint32_t reserved;
} ml_value_grid;

typedef struct ml_stored_sizes {
    uint64_t meshlets, triangles, vertices;
} ml_stored_sizes;

typedef struct ml_list_shape {
    uint32_t count; // of elements
    uint32_t words; // of one
} ml_list_shape;

static inline bool ml_is_packed(uint32_t encoding) {
    return (encoding & MESHLOD_ENCODING_PACKED) != 0;
}

static inline bool ml_is_compressed(uint32_t encoding) {
    return (encoding & MESHLOD_ENCODING_COMPRESSED) != 0;
}

// Lists are compressed with meshoptimizer, which packed files do without.
static inline bool ml_are_lists_compressed(uint32_t encoding) {
    return encoding == MESHLOD_ENCODING_COMPRESSED;
}

// The words of a vertex as floats, before any source index.
static inline uint32_t ml_plain_vertex_words(const meshlod_vertices* vertices) {
    return 3 + vertices->attribute_floats + ml_key_words(vertices);
}

static inline uint64_t ml_align_size(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static inline uint64_t ml_decoded_page_size(ml_page_counts counts, uint32_t vertex_words) {
    uint64_t words = MESHLOD_PAGE_HEADER_WORDS + (uint64_t)counts.meshlets * MESHLOD_PAGE_MESHLET_WORDS +
                     counts.triangles + (uint64_t)counts.vertices * vertex_words;
    return ml_align_size(words * 4, ML_PAGE_ALIGNMENT);
}

// Only a slot of whole 4 KB can be shared, so that every page starts on 64 bytes.
static inline uint32_t ml_slot_part_size(uint32_t slot_size) {
    return slot_size % (ML_SLOT_PARTS * ML_PAGE_ALIGNMENT) ? slot_size : slot_size / ML_SLOT_PARTS;
}

static inline bool ml_is_page_size(uint32_t size) {
    return size && size % ML_PAGE_ALIGNMENT == 0 && size <= MESHLOD_MAX_PAGE_SIZE;
}

static inline ml_list_shape ml_shape_of_list(uint32_t kind, const ml_file_info* info,
                                             const meshlod_hierarchy* outline) {
    ml_list_shape shape = {0, kind == ML_LIST_UNUSED ? ml_plain_vertex_words(&outline->vertices) : 1};
    if (info->flags & ML_FILE_HAS_NUMBERING)
        shape.count = kind == ML_LIST_INDICES   ? outline->meshlet_vertex_count
                      : kind == ML_LIST_SOURCES ? info->vertex_count - info->source_count
                                                : info->unused_count;
    return shape;
}

static inline uint32_t ml_list_block_count(ml_list_shape shape) {
    return ml_divide_up(shape.count, ML_LIST_BLOCK_ELEMENTS);
}

// The elements in block `part` of a list.
static inline uint32_t ml_list_part_count(ml_list_shape shape, uint32_t part) {
    return ml_min(shape.count - part * ML_LIST_BLOCK_ELEMENTS, ML_LIST_BLOCK_ELEMENTS);
}

static inline meshlod_result ml_check_byte_order(meshlod_message* message) {
    uint32_t word = 1;
    uint8_t first;
    memcpy(&first, &word, 1);
    return first ? MESHLOD_OK : ml_fail(message, MESHLOD_ERROR_UNSUPPORTED, "files need a little-endian processor");
}
