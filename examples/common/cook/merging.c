#include "merging.h"

#include <stdlib.h>

#include "../gltf/check.h"
#include "../gltf/primitive.h"
#include "job.h"

// docs/cook.md states these.
enum {
    SMALL_MESH_TRIANGLES = 1024,
    MIN_SET_MESHES = 8,
    MAX_SET_TRIANGLES = 1 << 20
};

// Merging renumbers meshes and takes them from their nodes, which an extension that we do not know may rely on.
static bool may_merge(const json_t* root) {
    json_t* names = json_object();
    collect_extensions(names, json_object_get(root, "animations"));
    json_object_update(names, json_object_get(root, "extensions"));
    bool known = true;
    FOR_EACH_MEMBER (member, names)
        known = known && is_known_extension(json_object_iter_key(member));
    json_decref(names);
    return known;
}

// Joints and animated nodes move, and an extension may hide a node. Among several scenes, a root decides which it is
// in.
static bool* find_anchors(const json_t* root, const gltf_nodes* nodes) {
    size_t count = get_length(root, "nodes");
    bool* anchors = must_allocate(count, sizeof(bool));
    for (size_t n = 0; n < count; ++n)
        anchors[n] = json_object_get(get_item(root, "nodes", n), "extensions") ||
                     (get_length(root, "scenes") > 1 && nodes->parents[n] == NO_INDEX);
    for (size_t s = 0; s < get_length(root, "skins"); ++s)
        for (size_t j = 0; j < get_length(get_item(root, "skins", s), "joints"); ++j)
            anchors[as_index(get_item(get_item(root, "skins", s), "joints", j))] = true;
    for (size_t a = 0; a < get_length(root, "animations"); ++a)
        for (size_t c = 0; c < get_length(get_item(root, "animations", a), "channels"); ++c) {
            const json_t* channel = get_item(get_item(root, "animations", a), "channels", c);
            uint32_t node = get_index(json_object_get(channel, "target"), "node");
            if (node < count)
                anchors[node] = true;
        }
    return anchors;
}

static uint32_t* count_uses(const json_t* root) {
    uint32_t* uses = must_allocate(get_length(root, "meshes"), sizeof(uint32_t));
    for (size_t n = 0; n < get_length(root, "nodes"); ++n) {
        uint32_t mesh = get_index(get_item(root, "nodes", n), "mesh");
        if (mesh != NO_INDEX)
            ++uses[mesh];
    }
    return uses;
}

// 0 for a mesh that has anything which a merged one could not keep.
static size_t count_plain_triangles(const json_t* root, const json_t* mesh) {
    size_t count = 0;
    for (size_t p = 0; p < get_length(mesh, "primitives"); ++p) {
        const json_t* primitive = get_item(mesh, "primitives", p);
        if (!is_cookable(root, primitive) || has_streams(primitive) || count > SMALL_MESH_TRIANGLES)
            return 0;
        count += count_triangles(root, primitive);
    }
    return json_object_get(mesh, "extensions") || json_object_get(mesh, "extras") ? 0 : count;
}

// False for a mesh with a fault. Left alone, it then fails under its own name.
static bool measure(merge_candidate* candidate, const gltf* document) {
    for (int k = 0; k < 3; ++k) {
        candidate->low[k] = DBL_MAX;
        candidate->high[k] = -DBL_MAX;
    }
    bool ok = true;
    for (size_t p = 0; ok && p < get_length(get_item(document->root, "meshes", candidate->mesh), "primitives"); ++p) {
        gltf_primitive primitive;
        meshlod_message ignored;
        ok = read_primitive(&primitive, document, candidate->mesh, p, false, &ignored);
        for (size_t i = 0; ok && i < 3 * primitive.part.triangle_count; ++i) {
            double point[3];
            affine_move_point(point, &candidate->transform,
                              primitive.part.positions + 3 * (size_t)primitive.part.indices[i]);
            for (int k = 0; k < 3; ++k) {
                ok = ok && fabs(point[k]) < MESHLOD_MAX_COORDINATE;
                candidate->low[k] = fmin(candidate->low[k], point[k]);
                candidate->high[k] = fmax(candidate->high[k], point[k]);
            }
        }
        free_primitive(&primitive);
    }
    double size = 0;
    for (int k = 0; k < 3; ++k)
        size = fmax(size, candidate->high[k] - candidate->low[k]);
    for (int k = 0; k < 3; ++k) {
        candidate->low[k] -= size;
        candidate->high[k] += size;
    }
    return ok && size > 0;
}

static array find_candidates(const gltf* document, const gltf_nodes* nodes) {
    const json_t* root = document->root;
    bool* is_anchor = find_anchors(root, nodes);
    uint32_t *uses = count_uses(root), *anchors = make_indices(get_length(root, "nodes"));
    affine* transforms = must_allocate(get_length(root, "nodes"), sizeof(affine));
    array candidates = {0};
    for (size_t i = 0; i < nodes->scene_count; ++i) {
        uint32_t n = nodes->parents_first[i], parent = nodes->parents[n];
        const json_t* node = get_item(root, "nodes", n);
        affine local = get_local_transform(node);
        anchors[n] = is_anchor[n] ? n : parent == NO_INDEX ? NO_INDEX : anchors[parent];
        transforms[n] = is_anchor[n]         ? affine_identity
                        : parent == NO_INDEX ? local
                                             : affine_multiply(transforms + parent, &local);

        merge_candidate candidate = {
            .node = n, .mesh = get_index(node, "mesh"), .anchor = anchors[n], .transform = transforms[n]};
        if (candidate.mesh == NO_INDEX || uses[candidate.mesh] > 1 || json_object_get(node, "extensions") ||
            json_object_get(node, "skin"))
            continue;
        candidate.triangle_count = count_plain_triangles(root, get_item(root, "meshes", candidate.mesh));
        if (candidate.triangle_count && candidate.triangle_count <= SMALL_MESH_TRIANGLES &&
            measure(&candidate, document))
            APPEND(candidates, merge_candidate) = candidate;
    }
    free(is_anchor);
    free(uses);
    free(anchors);
    free(transforms);
    return candidates;
}

static int compare_candidates(const void* first, const void* second) {
    const merge_candidate *a = first, *b = second;
    return a->sort_key != b->sort_key ? (a->sort_key < b->sort_key ? -1 : 1)
                                      : (a->node > b->node) - (a->node < b->node);
}

// By the low end of their boxes on an axis; or, with -1, by node alone.
static void sort_along(merge_candidate* set, size_t count, int axis) {
    for (size_t i = 0; i < count; ++i)
        set[i].sort_key = axis < 0 ? 0 : set[i].low[axis];
    qsort(set, count, sizeof(merge_candidate), compare_candidates);
}

static void divide(merge_plan* plan, merge_candidate* set, size_t count);

// False if there is no gap along the axis.
static bool divide_at_gaps(merge_plan* plan, merge_candidate* set, size_t count, int axis) {
    sort_along(set, count, axis);
    size_t first = 0;
    double reach = set[0].high[axis];
    for (size_t i = 1; i < count; ++i) {
        if (set[i].low[axis] > reach) {
            divide(plan, set + first, i - first);
            first = i;
        }
        reach = fmax(reach, set[i].high[axis]);
    }
    if (first)
        divide(plan, set + first, count - first);
    return first != 0;
}

// Parts the set wherever an axis-aligned plane passes between its boxes, and halves what is still too large.
static void divide(merge_plan* plan, merge_candidate* set, size_t count) {
    if (count < MIN_SET_MESHES)
        return;
    int longest = 0;
    double lengths[3];
    for (int axis = 0; axis < 3; ++axis) {
        if (divide_at_gaps(plan, set, count, axis))
            return;
        lengths[axis] = set[count - 1].low[axis] - set[0].low[axis];
        longest = lengths[axis] > lengths[longest] ? axis : longest;
    }
    size_t triangles = 0;
    for (size_t i = 0; i < count; ++i)
        triangles += set[i].triangle_count;
    if (triangles > MAX_SET_TRIANGLES) {
        sort_along(set, count, longest);
        divide(plan, set, count / 2);
        divide(plan, set + count / 2, count - count / 2);
        return;
    }
    sort_along(set, count, -1);
    for (size_t i = 0; i < count; ++i)
        APPEND(plan->members, merge_candidate) = set[i];
    APPEND(plan->sizes, size_t) = count;
}

merge_plan plan_merges(const gltf* document, const gltf_nodes* nodes) {
    merge_plan plan = {{0}, {0}};
    array candidates = may_merge(document->root) ? find_candidates(document, nodes) : (array){0};
    merge_candidate* all = candidates.items;
    for (size_t i = 0; i < candidates.count; ++i)
        all[i].sort_key = all[i].anchor;
    if (all)
        qsort(all, candidates.count, sizeof(merge_candidate), compare_candidates);
    for (size_t first = 0, end = 0; all && first < candidates.count; first = end) {
        while (end < candidates.count && all[end].anchor == all[first].anchor)
            ++end;
        divide(&plan, all + first, end - first);
    }
    free(all);
    return plan;
}
