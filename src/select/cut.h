// The list of meshlets that a selection or a cut writes.
#pragma once

#include "../api/select.h"
#include "../core/vector.h"

typedef struct ml_cut_list {
    const meshlod_hierarchy* hierarchy;
    uint32_t* entries; // NULL only counts
    size_t capacity;
    meshlod_cut cut;
} ml_cut_list;

// Floats that are not negative are in the order of their bits. Of groups whose errors tie, the coarser has the higher
// index.
static inline uint64_t ml_rank(float error, uint32_t group) {
    uint32_t bits;
    memcpy(&bits, &error, sizeof(bits));
    return (uint64_t)bits << 32 | group;
}

// Clears the message, empties `cut` and checks the two pointers.
ML_PRIVATE meshlod_result ml_begin_cut_list(ml_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                                            const meshlod_hierarchy* hierarchy, meshlod_message* message);

// The same, for a cut that reads the hierarchy's own meshlets.
ML_PRIVATE meshlod_result ml_begin_cut(ml_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                                       const meshlod_hierarchy* hierarchy, meshlod_message* message);

// Lists `entry`, which stands for the meshlet. Of the hierarchy, only groups and levels are read.
static inline void ml_add_to_cut(ml_cut_list* list, uint32_t entry, const meshlod_meshlet* meshlet) {
    meshlod_cut* cut = &list->cut;
    if (list->entries && cut->meshlet_count < list->capacity)
        list->entries[cut->meshlet_count] = entry;
    cut->meshlet_count += 1;
    cut->triangle_count += meshlet->triangle_count;
    if (meshlet->source_group != MESHLOD_NONE) {
        const meshlod_group* source = &list->hierarchy->groups[meshlet->source_group];
        cut->error = ml_maxf(cut->error, source->error);
        cut->geometric_error = ml_maxf(cut->geometric_error, source->geometric_error);
    }
}

// Fills `cut`, or fails if the list was too short.
ML_PRIVATE meshlod_result ml_end_cut(meshlod_cut* cut, const ml_cut_list* list, meshlod_message* message);
