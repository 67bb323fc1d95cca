#include "clusterize.h"

#include "../geometry/adjacency.h"
#include "../geometry/simd.h"

// The triangles are halved again and again, at counts that leave every meshlet full. Each halving floods the surface
// from one end of its longest direction, lowest triangle first, so a half stays connected where a plane would cut
// through several sheets. It takes a few tens of nanoseconds a triangle, and leaves no scraps between meshlets.

enum {
    ML_FLOOD_DEPTHS = 64,
    ML_AXIS_SAMPLES = 24,
    ML_PEELED_MESHLETS = 12,
    ML_FEATURES = 6 // a centroid and a normal
};

// A triangle's state during one flood: how many of its neighbours are flooded, or that it is outside the flood or
// flooded.
enum {
    ML_FLOOD_CLOSED = 8
};

typedef struct ml_flood_entry {
    uint32_t triangle, next;
} ml_flood_entry;

typedef struct ml_clusterizer {
    const ml_patch* patch;
    const meshlod_meshlet_options* options;
    ml_clustering* clustering;
    uint32_t* neighbors; // three a triangle; where there is none, a dummy that is always closed
    ml_vec* centroids;
    ml_vec* normals; // NULL with no cone weight
    float* heights;
    uint8_t* depths; // heights as whole numbers from 1
    uint8_t* states;
    uint32_t* reordered;
    uint32_t* seeds; // the triangles by depth, for when the flood has nowhere to go
    ml_flood_entry* entries;
    uint32_t* vertex_marks;
    uint32_t mark;
} ml_clusterizer;

uint32_t ml_meshlet_capacity(const meshlod_meshlet_options* options, uint32_t vertices, uint32_t triangles) {
    // A meshlet of n triangles has density * n vertices, plus those that its rim shares, which grow as sqrt(n).
    float density = ml_clampf((float)vertices / (float)triangles, 0.5f, 3);
    float rim = 1.9f * ml_clampf((2 - density) / 1.5f, 0, 1);
    float root = (sqrtf(rim * rim + 4 * density * (float)options->max_vertices) - rim) / (2 * density);
    return ml_min(ml_max((uint32_t)(root * root + 0.01f), 1), options->max_triangles);
}

// Those that do not have the present mark, and gives it to them.
static inline uint32_t ml_count_new_vertices(ml_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count) {
    uint32_t mark = clusterizer->mark, vertices = 0;
    for (uint32_t i = 0; i < count; ++i) {
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t* seen = &clusterizer->vertex_marks[clusterizer->patch->indices[triangles[i] * 3 + k]];
            vertices += *seen != mark;
            *seen = mark;
        }
    }
    return vertices;
}

static uint32_t ml_count_vertices(ml_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count) {
    ++clusterizer->mark;
    return ml_count_new_vertices(clusterizer, triangles, count);
}

// Centred samples of the triangles' features, with normals scaled to compete with the piece's size.
static float ml_sample_features(float features[][ML_FEATURES], uint32_t samples, const ml_clusterizer* clusterizer,
                                const uint32_t* triangles, uint32_t count) {
    float mean[ML_FEATURES] = {0}, spread = 0;
    for (uint32_t s = 0; s < samples; ++s) {
        uint32_t t = triangles[((uint64_t)s * count + (s * 0x9e3779b1u >> 8) % count) / samples];
        ml_vec pair[2] = {clusterizer->centroids[t],
                          clusterizer->normals ? clusterizer->normals[t] : ml_make_vec(0, 0, 0)};
        memcpy(features[s], pair, sizeof(pair));
        for (uint32_t f = 0; f < ML_FEATURES; ++f)
            mean[f] += features[s][f];
    }
    for (uint32_t s = 0; s < samples; ++s) {
        for (uint32_t f = 0; f < ML_FEATURES; ++f)
            features[s][f] -= mean[f] / (float)samples;
        spread += ml_dot(ml_load_vec(features[s]), ml_load_vec(features[s]));
    }
    float normal_scale = 8 * clusterizer->options->cone_weight * sqrtf(spread / (float)samples);
    for (uint32_t s = 0; s < samples; ++s)
        for (uint32_t f = 3; f < ML_FEATURES; ++f)
            features[s][f] *= normal_scale;
    return normal_scale;
}

// The direction of most variance, by power iteration from the farthest sample.
static void ml_find_flood_axis(ml_vec axis[2], const ml_clusterizer* clusterizer, const uint32_t* triangles,
                               uint32_t count) {
    float features[ML_AXIS_SAMPLES][ML_FEATURES];
    uint32_t samples = ml_min(count, ML_AXIS_SAMPLES);
    float normal_scale = ml_sample_features(features, samples, clusterizer, triangles, count), most = -1;
    axis[0] = axis[1] = ml_make_vec(0, 0, 0);
    for (uint32_t s = 0; s < samples; ++s) {
        ml_vec place = ml_load_vec(features[s]), facing = ml_load_vec(features[s] + 3);
        if (ml_dot(place, place) + ml_dot(facing, facing) > most) {
            most = ml_dot(place, place) + ml_dot(facing, facing);
            axis[0] = place;
            axis[1] = facing;
        }
    }
    for (uint32_t step = 0; step < 3 && most > 1e-20f; ++step) {
        ml_vec next[2] = {{0, 0, 0}, {0, 0, 0}};
        for (uint32_t s = 0; s < samples; ++s) {
            ml_vec place = ml_load_vec(features[s]), facing = ml_load_vec(features[s] + 3);
            float along = (ml_dot(place, axis[0]) + ml_dot(facing, axis[1])) / most;
            next[0] = ml_add_scaled(next[0], place, along);
            next[1] = ml_add_scaled(next[1], facing, along);
        }
        memcpy(axis, next, sizeof(next));
    }
    axis[1] = ml_scale(axis[1], normal_scale);
}

// Opens the triangles to the flood, and returns the lowest. A round flood spreads from that one in rings.
static uint32_t ml_set_depths(ml_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count, bool is_round) {
    ml_vec axis[2];
    ml_find_flood_axis(axis, clusterizer, triangles, count);
    float low = FLT_MAX, high = -FLT_MAX;
    uint32_t lowest = triangles[0];
    for (uint32_t i = 0; i < count; ++i) {
        float height = ml_dot(clusterizer->centroids[triangles[i]], axis[0]);
        if (clusterizer->normals)
            height += ml_dot(clusterizer->normals[triangles[i]], axis[1]);
        clusterizer->heights[i] = height;
        lowest = height < low ? triangles[i] : lowest;
        low = ml_minf(low, height);
        high = ml_maxf(high, height);
    }
    if (is_round) {
        low = high = 0;
        for (uint32_t i = 0; i < count; ++i) {
            clusterizer->heights[i] =
                ml_length(ml_sub(clusterizer->centroids[triangles[i]], clusterizer->centroids[lowest]));
            high = ml_maxf(high, clusterizer->heights[i]);
        }
    }
    float scale = high - low > 1e-30f ? ((float)ML_FLOOD_DEPTHS - 1.5f) / (high - low) : 0;
    for (uint32_t i = 0; i < count; ++i) {
        clusterizer->depths[triangles[i]] = (uint8_t)(1 + (int)((clusterizer->heights[i] - low) * scale));
        clusterizer->states[triangles[i]] = 0;
    }
    return lowest;
}

static void ml_sort_seeds(ml_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count) {
    uint32_t starts[ML_FLOOD_DEPTHS + 1] = {0};
    for (uint32_t i = 0; i < count; ++i)
        ++starts[clusterizer->depths[triangles[i]] + 1];
    for (uint32_t depth = 1; depth < ML_FLOOD_DEPTHS; ++depth)
        starts[depth] += starts[depth - 1];
    for (uint32_t i = 0; i < count; ++i)
        clusterizer->seeds[starts[clusterizer->depths[triangles[i]]]++] = triangles[i];
}

typedef struct ml_flood {
    uint32_t heads[ML_FLOOD_DEPTHS + 1]; // a stack of entries for each depth, and one that is never read
    uint64_t occupied;                   // a bit for each stack that is not empty
    uint32_t entry_count;
} ml_flood;

// A neighbour with two flooded sides goes first, whatever its depth: that fills the notches, and shortens the rim.
static inline void ml_flood_triangle(const ml_clusterizer* clusterizer, ml_flood* flood, uint32_t triangle) {
    clusterizer->states[triangle] = ML_FLOOD_CLOSED;
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t neighbor = clusterizer->neighbors[triangle * 3 + k], state = clusterizer->states[neighbor];
        uint32_t open = state < ML_FLOOD_CLOSED;
        uint32_t depth = clusterizer->depths[neighbor] & (0u - (state == 0));
        uint32_t stack = depth | (open ^ 1) * ML_FLOOD_DEPTHS;
        ml_flood_entry entry = {neighbor, flood->heads[stack]};
        clusterizer->states[neighbor] = (uint8_t)(state + open);
        clusterizer->entries[flood->entry_count] = entry;
        flood->heads[stack] = flood->entry_count;
        flood->entry_count += open;
        flood->occupied |= (uint64_t)open << depth;
    }
}

static inline uint32_t ml_next_to_flood(const ml_clusterizer* clusterizer, ml_flood* flood) {
    while (flood->occupied) {
        uint32_t depth = ml_lowest_bit(flood->occupied);
        ml_flood_entry entry = clusterizer->entries[flood->heads[depth]];
        flood->heads[depth] = entry.next;
        flood->occupied ^= (uint64_t)(entry.next == MESHLOD_NONE) << depth;
        if (clusterizer->states[entry.triangle] < ML_FLOOD_CLOSED)
            return entry.triangle;
    }
    return MESHLOD_NONE;
}

// Whether the triangle's vertices fit with those of the flood so far.
static inline bool ml_admit(ml_clusterizer* clusterizer, uint32_t triangle, uint32_t* room) {
    uint32_t vertices = ml_count_new_vertices(clusterizer, &triangle, 1);
    bool fits = vertices <= *room;
    *room -= fits ? vertices : *room;
    return fits;
}

// Moves about `wanted` triangles to the front, and returns how many: as few as `least` if a piece ends there. With
// `room` other than 0, they are one meshlet that has no more vertices than that.
static uint32_t ml_flood_fill(ml_clusterizer* clusterizer, uint32_t* triangles, uint32_t count, uint32_t least,
                              uint32_t wanted, uint32_t room) {
    ml_flood flood;
    memset(flood.heads, 0xff, sizeof(flood.heads));
    flood.occupied = 0;
    flood.entry_count = 0;
    bool is_meshlet = room > 0;
    uint32_t flooded = 0, seed = 0;
    ++clusterizer->mark;
    for (uint32_t next = ml_set_depths(clusterizer, triangles, count, is_meshlet); flooded < wanted;
         next = ml_next_to_flood(clusterizer, &flood)) {
        if (next == MESHLOD_NONE) {
            if (flooded >= least)
                break;
            if (seed == 0)
                ml_sort_seeds(clusterizer, triangles, count);
            do
                next = clusterizer->seeds[seed++];
            while (clusterizer->states[next] >= ML_FLOOD_CLOSED);
        }
        if (is_meshlet && !ml_admit(clusterizer, next, &room))
            break;
        clusterizer->reordered[flooded++] = next;
        ml_flood_triangle(clusterizer, &flood, next);
    }
    for (uint32_t i = 0, placed = flooded; i < count; ++i) {
        clusterizer->reordered[placed] = triangles[i];
        placed += clusterizer->states[triangles[i]] < ML_FLOOD_CLOSED;
        clusterizer->states[triangles[i]] = ML_FLOOD_CLOSED;
    }
    memcpy(triangles, clusterizer->reordered, count * sizeof(uint32_t));
    return flooded;
}

// Splits the triangles from `begin` to `end`, which are of one material.
static void ml_clusterize_range(ml_clusterizer* clusterizer, uint32_t begin, uint32_t end) {
    ml_clustering* clustering = clusterizer->clustering;
    const meshlod_meshlet_options* options = clusterizer->options;
    uint32_t ends[64], depth = 0;
    ends[depth++] = end;
    while (depth > 0) {
        uint32_t* triangles = clustering->triangles + begin;
        uint32_t count = ends[depth - 1] - begin, capacity = options->max_triangles;
        uint32_t meshlets = ml_divide_up(count, capacity), front = meshlets / 2;
        uint32_t vertices = meshlets <= ML_PEELED_MESHLETS ? ml_count_vertices(clusterizer, triangles, count) : 0;
        if (meshlets == 1 && vertices <= options->max_vertices) {
            begin = ends[--depth];
            clustering->offsets[++clustering->count] = begin;
        } else if (meshlets == 1 || (vertices && ml_meshlet_capacity(options, vertices, count) < capacity &&
                                     vertices * 8 > meshlets * options->max_vertices * 6)) {
            // Vertices run out before triangles do, at a count that cannot be foreseen: take a full meshlet off the
            // end.
            uint32_t most = ml_min(capacity, count);
            ends[depth++] = begin + ml_flood_fill(clusterizer, triangles, count, most, most, options->max_vertices);

        } else {
            // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no range is empty
            uint32_t wanted = (uint32_t)(((uint64_t)count * front + meshlets - 1) / meshlets);
            uint32_t least = ml_max(count - ml_min((meshlets - front) * capacity, count), wanted - wanted / 4);
            ends[depth++] = begin + ml_flood_fill(clusterizer, triangles, count, least, wanted, 0);
        }
    }
}

static bool ml_make_clusterizer(ml_clusterizer* clusterizer, ml_arena* arena) {
    const ml_patch* patch = clusterizer->patch;
    uint32_t count = patch->triangle_count;
    ml_space space = ml_space_of_points(patch->positions, patch->point_count);
    const ml_vec* points = ml_localize(&space, patch->positions, patch->point_count, arena);
    clusterizer->neighbors = ml_find_twins(patch->corners, count, patch->point_count, arena);
    clusterizer->centroids = ML_PUSH(arena, ml_vec, count);
    clusterizer->normals = clusterizer->options->cone_weight > 0 ? ML_PUSH(arena, ml_vec, count) : NULL;
    clusterizer->heights = ML_PUSH(arena, float, count);
    clusterizer->depths = ML_PUSH_ZERO(arena, uint8_t, count + 1);
    clusterizer->states = (uint8_t*)ml_push_filled(arena, count + 1, 1, ML_FLOOD_CLOSED);
    clusterizer->reordered = ML_PUSH(arena, uint32_t, count + 1);
    clusterizer->seeds = ML_PUSH(arena, uint32_t, count);
    clusterizer->entries = ML_PUSH(arena, ml_flood_entry, (size_t)count * 3 / 2 + 1);
    clusterizer->vertex_marks = ML_PUSH_ZERO(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < count * 3; ++c)
        clusterizer->neighbors[c] = ml_min(clusterizer->neighbors[c] / 3, count);
    for (uint32_t t = 0; t < count; ++t) {
        const uint32_t* corner = patch->corners + (size_t)t * 3;
        clusterizer->centroids[t] = ml_centroid(points[corner[0]], points[corner[1]], points[corner[2]]);
        if (clusterizer->normals)
            clusterizer->normals[t] =
                ml_normalize(ml_face_normal(points[corner[0]], points[corner[1]], points[corner[2]]));
    }
    return true;
}

// Two stable passes, a byte each.
static void ml_sort_by_material(uint32_t* triangles, uint32_t* spare, const ml_patch* patch) {
    uint32_t differences = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        triangles[t] = t;
        differences |= (uint32_t)(patch->materials[t] ^ patch->materials[0]);
    }
    for (uint32_t shift = 0; differences >> shift; shift += 8) {
        uint32_t starts[257] = {0};
        for (uint32_t t = 0; t < patch->triangle_count; ++t)
            ++starts[(patch->materials[t] >> shift & 0xff) + 1];
        for (uint32_t byte = 1; byte < 256; ++byte)
            starts[byte] += starts[byte - 1];
        for (uint32_t i = 0; i < patch->triangle_count; ++i)
            spare[starts[patch->materials[triangles[i]] >> shift & 0xff]++] = triangles[i];
        memcpy(triangles, spare, patch->triangle_count * sizeof(uint32_t));
    }
}

bool ml_clusterize(ml_clustering* clustering, const ml_patch* patch, const meshlod_meshlet_options* options,
                   ml_arena* arena) {
    uint32_t count = patch->triangle_count;
    clustering->count = 0;
    clustering->offsets = ML_PUSH(arena, uint32_t, count + 1);
    clustering->triangles = ML_PUSH(arena, uint32_t, count);
    ml_mark mark = ml_get_mark(arena);
    ml_clusterizer clusterizer;
    ML_ZERO(clusterizer);
    clusterizer.patch = patch;
    clusterizer.options = options;
    clusterizer.clustering = clustering;
    if (!ml_make_clusterizer(&clusterizer, arena))
        return false;

    clustering->offsets[0] = 0;
    ml_sort_by_material(clustering->triangles, clusterizer.reordered, patch);
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count &&
               patch->materials[clustering->triangles[end]] == patch->materials[clustering->triangles[begin]])
            ++end;
        ml_clusterize_range(&clusterizer, begin, end);
    }
    ml_pop(arena, mark);
    return true;
}
