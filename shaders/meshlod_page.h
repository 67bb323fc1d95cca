// The layout of a decoded page, and how to find a meshlet among the resident ones. This file is both C and HLSL.
//
// Decoded pages lie in one buffer of 32-bit words, the pool, and an address is the index of a word in it. A page holds
// consecutive meshlets of one hierarchy, and is either packed, as meshlod_geometry.h says, or of floats:
//
//     meshlod_page_header
//     meshlod_page_meshlet   for each meshlet
//     triangles              a word each: three of the meshlet's own vertices, a byte each from the lowest
//     vertices               `vertex_words` each: 3 floats of position, the attribute floats, any keys and, in a file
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
// The cut rule becomes: draw a meshlet when its group is resident and needed, and the group that it was made from is
// not needed or not resident. A walk asks for each needed group whose leaf it reaches, and for each needed group that
// an unculled meshlet was made from, resident or not: it raises that group's priority to meshlod_group_priority.
#ifndef MESHLOD_PAGE_H
#define MESHLOD_PAGE_H

#include "meshlod_shared.h"

#define MESHLOD_PAGE_HEADER_WORDS 16u
#define MESHLOD_PAGE_MESHLET_WORDS 16u
#define MESHLOD_PAGE_FIRST_MESHLET 0u // the word of a page that holds `first_meshlet`

MESHLOD_STRUCT(meshlod_page_header) {
    meshlod_uint first_meshlet; // in the hierarchy
    meshlod_uint meshlet_count;
    meshlod_uint triangle_count;
    meshlod_uint vertex_count;

    meshlod_uint reserved0, reserved1, reserved2, reserved3;
    meshlod_uint reserved4, reserved5, reserved6, reserved7;
    meshlod_uint reserved8, reserved9, reserved10, reserved11;
};

// The address of this record is all that it takes to draw the meshlet.
MESHLOD_STRUCT(meshlod_page_meshlet) {
    meshlod_meshlet meshlet; // `first_vertex` and `first_triangle` count words from the start of this record

    meshlod_uint index;        // of the meshlet in the hierarchy
    meshlod_uint vertex_words; // from one vertex to the next
    meshlod_uint reserved0, reserved1;
};

// `page` is the page's address, and `index` counts from its first meshlet.
MESHLOD_FUNCTION meshlod_uint meshlod_page_meshlet_address(meshlod_uint page, meshlod_uint index) {
    return page + MESHLOD_PAGE_HEADER_WORDS + index * MESHLOD_PAGE_MESHLET_WORDS;
}

// For float pages only; meshlod_accessors.h reads both kinds. `address` is that of `record`, and `index` counts within
// the meshlet.
MESHLOD_FUNCTION meshlod_uint meshlod_page_triangle_address(meshlod_uint address, meshlod_page_meshlet record,
                                                            meshlod_uint index) {
    return address + record.meshlet.first_triangle + index;
}

MESHLOD_FUNCTION meshlod_uint meshlod_page_vertex_address(meshlod_uint address, meshlod_page_meshlet record,
                                                          meshlod_uint index) {
    return address + record.meshlet.first_vertex + index * record.vertex_words;
}

// How much a needed group is needed: its error on screen over the threshold. It is above 0 and finite, so an integer
// maximum of its bits is the maximum of the floats.
MESHLOD_FUNCTION float meshlod_group_priority(meshlod_group group, meshlod_detail detail) {
    float ratio = meshlod_projected_error(group.bounds, group.error, detail) / meshlod_max_(detail.threshold, 1e-6f);
    return ratio < 1e30f ? meshlod_max_(ratio, 1e-30f) : 1e30f;
}

#endif
