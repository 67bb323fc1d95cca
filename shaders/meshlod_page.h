// The layout of a decoded page, and how to find a meshlet among the resident ones. This file is both C and HLSL.
//
// Decoded pages lie in one buffer of 32-bit words, the pool, and an address is the index of a word in it. A page holds
// consecutive meshlets of one hierarchy, and is the same whichever encoding its file has:
//
//     meshlod_page_header
//     meshlod_page_meshlet   for each meshlet
//     triangles              a word each: three of the meshlet's own vertices, a byte each from the lowest
//     vertices               `vertex_words` each: 3 floats of position, the attribute floats and, in a file that was
//                            saved with `keep_sources`, the index of the source vertex
//
// The residency table of a mesh has a word for each group, then one for each page. A group's word is MESHLOD_NONE
// unless the group is resident, which means that its pages are and so are all coarser groups made from it. Otherwise it
// is the index of a page's word, which is that page's address. A group may span pages. To find its meshlet `m`:
//
//     entry = table[group];
//     while (m < pool[table[entry] + MESHLOD_PAGE_FIRST_MESHLET])
//         ++entry;
//     address = meshlod_page_meshlet_address(table[entry], m - pool[table[entry] + MESHLOD_PAGE_FIRST_MESHLET]);
//
// The cut rule becomes: draw a meshlet when its group is resident and projects over the threshold, and the group that
// it was made from projects at or under the threshold or is not resident.
#ifndef MESHLOD_PAGE_H
#define MESHLOD_PAGE_H

#include "meshlod_shared.h"

#ifdef __HLSL_VERSION
#define MESHLOD_PAGE_FUNCTION
#else
#define MESHLOD_PAGE_FUNCTION static inline
#endif

#define MESHLOD_PAGE_HEADER_WORDS 16u
#define MESHLOD_PAGE_MESHLET_WORDS 16u
#define MESHLOD_PAGE_FIRST_MESHLET 0u // the word of a page that holds `first_meshlet`

typedef struct meshlod_page_header {
    meshlod_uint first_meshlet; // in the hierarchy
    meshlod_uint meshlet_count;
    meshlod_uint triangle_count;
    meshlod_uint vertex_count;

    meshlod_uint reserved0, reserved1, reserved2, reserved3;
    meshlod_uint reserved4, reserved5, reserved6, reserved7;
    meshlod_uint reserved8, reserved9, reserved10, reserved11;
} meshlod_page_header;

// The address of this record is all that it takes to draw the meshlet.
typedef struct meshlod_page_meshlet {
    meshlod_meshlet meshlet; // `first_vertex` and `first_triangle` count words from the start of this record

    meshlod_uint index;        // of the meshlet in the hierarchy
    meshlod_uint vertex_words; // from one vertex to the next
    meshlod_uint reserved0, reserved1;
} meshlod_page_meshlet;

// `page` is the page's address, and `index` counts from its first meshlet.
MESHLOD_PAGE_FUNCTION meshlod_uint meshlod_page_meshlet_address(meshlod_uint page, meshlod_uint index) {
    return page + MESHLOD_PAGE_HEADER_WORDS + index * MESHLOD_PAGE_MESHLET_WORDS;
}

// In these two, `address` is that of `record`, and `index` counts within the meshlet.
MESHLOD_PAGE_FUNCTION meshlod_uint meshlod_page_triangle_address(meshlod_uint address, meshlod_page_meshlet record,
                                                                 meshlod_uint index) {
    return address + record.meshlet.first_triangle + index;
}

MESHLOD_PAGE_FUNCTION meshlod_uint meshlod_page_vertex_address(meshlod_uint address, meshlod_page_meshlet record,
                                                               meshlod_uint index) {
    return address + record.meshlet.first_vertex + index * record.vertex_words;
}

#endif
