#pragma once

#include "../../shaders/meshlod_page.h"
#include "chain.h"

// ---------------------------------------------------------------------------------------------------------------------
// Files
// ---------------------------------------------------------------------------------------------------------------------

// A file is a small header, with the groups, the tree and the coarsest meshlets, and then pages of finer meshlets.
// Load it whole with meshlod_load, or open the header and stream the pages. The library does no I/O: it reads from and
// writes to memory, which needs no alignment. Every byte is under a checksum, and every index is checked before use.
//
// A call that reads fails with MESHLOD_ERROR_FILE for bytes that are damaged, cut short or not a meshlod file, with
// MESHLOD_ERROR_VERSION for a file that needs a later release, and with MESHLOD_ERROR_UNSUPPORTED for compressed float
// pages under MESHLOD_NO_COMPRESSION. What it allocates is in proportion to the bytes that it is given.

#define MESHLOD_PREFIX_SIZE 48u // the first bytes of a file, which say how long its header is
#define MESHLOD_DEFAULT_PAGE_SIZE 65536u
#define MESHLOD_MAX_PAGE_SIZE 16777216u

typedef enum meshlod_encoding {
    // Gives back every bit of the hierarchy.
    MESHLOD_ENCODING_EXACT = 0,
    // Snaps positions to one grid, so that no crack opens, quantizes attributes, and reorders the triangles and the
    // vertices within each meshlet. Spheres and cones cover what the positions moved, and errors also how far
    // textures slid. The errors of level 0 are those two distances alone. Pages decode to floats.
    MESHLOD_ENCODING_COMPRESSED = 1,
    // Quantizes and reorders likewise, and keeps the integers, in as many bits as each meshlet needs. Such a page is
    // drawn as it is stored, through the accessors, and takes a quarter to a half of the GPU memory of floats.
    MESHLOD_ENCODING_PACKED = 2,
    // The smallest file. Its pages decode to those of the packed encoding, bit for bit, without meshoptimizer.
    MESHLOD_ENCODING_PACKED_COMPRESSED = 3
} meshlod_encoding;

typedef struct meshlod_save_options {
    uint32_t encoding; // a meshlod_encoding

    // The most bytes that a page decodes to: a multiple of 64 that holds the largest meshlet. 0 is the default size.
    uint32_t page_size;

    // For data of your own that is too large for `keep_keys`, such as morph targets. Each vertex of a page gets the
    // index of its source vertex, and the file keeps the numbering of the hierarchy's vertices, as an exact one always
    // does.
    uint32_t keep_sources;

    // The next two are for all encodings but the exact one.

    // The grid's spacing in mesh units, rounded down to a power of two. The grid passes through the origin, so give
    // neighbouring tiles the same step to keep them shut. 0 is 1/32768 of the mesh's extent or 1/32 of a typical edge,
    // whichever is less; for packed pages it is finer still where the mesh has thin parts, or no normals. A compressed
    // mesh can span 2^24 steps, and a packed one reach 2^29 from the origin.
    float position_step;

    // For each attribute, in the mesh's order, from 4 to 24; 0 is the default. Normals (9 by default; 8 if packed) and
    // tangents (7) get this many bits, or at most 16, for each of two octahedral coordinates. UVs (13; if packed, up to
    // 16 where a texture is stretched over much of the mesh) and colours (8) are rounded to multiples of 2^-bits, as
    // far as 2^30 of those from zero. Others (16) get this many bits over their span.
    uint8_t attribute_bits[MESHLOD_MAX_ATTRIBUTES];

    // Bytes of your own, such as the names of materials. They go into the header, and meshlod_open gives them back.
    const void* user_data;
    size_t user_size;

    uint32_t reserved[8 - 2 * MESHLOD_POINTER_WORDS_];
} meshlod_save_options;

// The bytes of a file.
typedef struct meshlod_bytes {
    uint8_t* data;
    size_t size;
    meshlod_storage* storage;
    uint64_t reserved[2];
} meshlod_bytes;

// Encodes a hierarchy; free the bytes with meshlod_release_bytes. They depend on it and the options alone, unless the
// program has called meshopt_encodeIndexVersion. Fails with MESHLOD_ERROR_INVALID if an index or a range of the
// hierarchy is wrong, and with MESHLOD_ERROR_LIMIT if `position_step` is too small for it. Part of the builder.
MESHLOD_API meshlod_result meshlod_save(meshlod_bytes* bytes, const meshlod_hierarchy* hierarchy,
                                        const meshlod_save_options* options, const meshlod_host* host,
                                        meshlod_message* message);

// Frees the bytes and empties the struct. An empty one is fine. Part of the builder.
MESHLOD_API void meshlod_release_bytes(meshlod_bytes* bytes);

// Decodes a whole file, of exactly `size` bytes. The result keeps no pointer into `data`; free it with
// meshlod_release_hierarchy. From a compressed file that was saved without `keep_sources`, the vertices are those in
// use, equal ones welded, in a new order, and all count as source vertices. The file's `user_data` is not part
// of a hierarchy: meshlod_open gives it, from the header alone.
MESHLOD_API meshlod_result meshlod_load(meshlod_hierarchy* hierarchy, const void* data, size_t size,
                                        const meshlod_host* host, meshlod_message* message);

// The same two for a chain, whose file gives back every bit, and whose `user_data` comes back in the chain. Of the
// options, only `user_data` applies, and the encoding must be the exact one. Free a loaded chain with
// meshlod_release_chain. Saving is part of the builder.
MESHLOD_API meshlod_result meshlod_save_chain(meshlod_bytes* bytes, const meshlod_chain* chain,
                                              const meshlod_save_options* options, const meshlod_host* host,
                                              meshlod_message* message);
MESHLOD_API meshlod_result meshlod_load_chain(meshlod_chain* chain, const void* data, size_t size,
                                              const meshlod_host* host, meshlod_message* message);

// Consecutive meshlets that decode alone. Page 0 has the coarsest, and each next page those before them.
typedef struct meshlod_page {
    uint64_t offset;       // from the start of the .mlod file, also where that lies inside a cooked scene
    uint64_t checksum;     // of the stored bytes, so a page of another file or version of it is refused
    uint32_t stored_size;  // bytes in the file
    uint32_t decoded_size; // bytes, a multiple of 64
    uint32_t first_meshlet, meshlet_count;
    uint32_t triangle_count, vertex_count;
    uint32_t reserved[2];
} meshlod_page;

// Where the bytes of a file go. The first six add up to `total`.
typedef struct meshlod_file_sizes {
    uint64_t groups;   // with the tree, and the links from finer to coarser groups
    uint64_t meshlets; // their bounds, cones and counts
    uint64_t triangles;
    uint64_t vertices;  // positions and attributes
    uint64_t numbering; // vertex indices, source indices and unused vertices
    uint64_t other;     // the table of pages, levels, materials and padding
    uint64_t total;
    uint64_t header; // the part of `total` that meshlod_open reads
    // All pages once decoded, those of the header included. For packed pages, all that the mesh takes in a meshlod_pool
    // when it is fully resident: its groups, tree and table too, and the unused ends of slots.
    uint64_t decoded;
    uint64_t pinned; // what the mesh takes of a meshlod_pool's `pinned_size`, whatever is resident
    uint64_t reserved[6];
} meshlod_file_sizes;

typedef struct meshlod_file_index meshlod_file_index;

// An open header. It is never written, so any threads may share it.
typedef struct meshlod_file {
    // The hierarchy without what the pages hold: all counts, `groups`, `nodes`, `levels`, `materials`, `bounds` and
    // `vertices.slots` are set, and the other arrays are NULL. It belongs to the file, and no cut can be taken of it.
    meshlod_hierarchy outline;

    const meshlod_page* pages;
    uint32_t page_count;
    uint32_t header_page_count; // the first pages, which hold the root and lie inside the header
    uint32_t page_size;         // no page decodes to more
    uint32_t vertex_words;      // of a vertex in a decoded page; 0 if pages are packed

    // The header's pages, decoded and end to end. Copy them into the pool.
    const void* header_pages;
    size_t header_pages_size;

    uint32_t version;     // of the format
    uint32_t encoding;    // a meshlod_encoding
    uint32_t has_sources; // it was saved with `keep_sources`
    float position_step;  // 0 in the exact encoding
    meshlod_file_sizes sizes;

    const meshlod_file_index* index; // private
    meshlod_storage* storage;

    const void* user_data; // a copy of what it was saved with
    size_t user_size;

    uint64_t reserved[8 - MESHLOD_POINTER_WORDS_];
} meshlod_file;

// From the first MESHLOD_PREFIX_SIZE bytes of a file, or more: how many of its first bytes meshlod_open needs.
MESHLOD_API meshlod_result meshlod_get_header_size(size_t* header_size, const void* data, size_t size,
                                                   meshlod_message* message);

// Reads a file's header, and ignores any bytes after it. The result keeps no pointer into `data`; free it with
// meshlod_release_file.
MESHLOD_API meshlod_result meshlod_open(meshlod_file* file, const void* data, size_t size, const meshlod_host* host,
                                        meshlod_message* message);

// Frees an open header and empties it. An empty one is fine.
MESHLOD_API void meshlod_release_file(meshlod_file* file);

// Checks the `stored_size` bytes of a page, and decodes them into `decoded_size` bytes laid out as meshlod_page.h says.
// It runs on any thread, allocates nothing and takes under 48 KB of stack, or 64 KB if the page is packed and
// compressed. `decoded` must be aligned to 4 bytes, and is read as well as written, so decode into ordinary memory and
// copy to upload memory. After a failure it holds nothing of use. MESHLOD_ERROR_CAPACITY if `capacity` bytes are too
// few.
//
// Exact and packed pages are stored as they are drawn. For those, `decoded` may be `data`, which is then only checked.
MESHLOD_API meshlod_result meshlod_decode_page(void* decoded, size_t capacity, const meshlod_file* file, uint32_t page,
                                               const void* data, size_t size, meshlod_message* message);
