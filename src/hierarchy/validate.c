// What the values in a hierarchy promise, once its ranges are known to be safe.
#include "../api/validate.h"

#include "../core/matrix.h"
#include "../core/sphere.h"
#include "borders.h"

static meshlod_result ml_validate_level_totals(const meshlod_hierarchy* h, meshlod_message* message) {
    uint64_t triangles[MESHLOD_MAX_LEVELS] = {0};
    for (uint32_t m = 0; m < h->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &h->meshlets[m];
        for (uint32_t l = meshlod_meshlet_level(*meshlet); l <= h->groups[meshlet->group].level; ++l) {
            triangles[l] += meshlet->triangle_count;
            if (meshlet->source_group != MESHLOD_NONE && h->groups[meshlet->source_group].error > h->levels[l].error)
                return ML_INVALID(message, "level %u has less error than its meshlet %u", l, m);
        }
    }
    for (uint32_t l = 0; l < h->level_count; ++l)
        if (triangles[l] != h->levels[l].triangle_count)
            return ML_INVALID(message, "level %u has %llu triangles, but says %u", l, (unsigned long long)triangles[l],
                              h->levels[l].triangle_count);
    return MESHLOD_OK;
}

static meshlod_result ml_validate_cone(const meshlod_hierarchy* h, uint32_t m, meshlod_message* message) {
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    ml_row axis = ml_make_row(0, 0, 0, (double)meshlod_signed_byte_(meshlet->cone >> 24));
    axis.x = (double)meshlod_signed_byte_(meshlet->cone);
    axis.y = (double)meshlod_signed_byte_(meshlet->cone >> 8);
    axis.z = (double)meshlod_signed_byte_(meshlet->cone >> 16);
    double cosine_squared = ml_dot_rows(axis, axis) - axis.w * axis.w; // times the axis's length, squared
    if (axis.w < 0 || ml_dot_rows(axis, axis) > 128 * 128)
        return ML_INVALID(message, "meshlet %u has the cone 0x%08x, which is none", m, meshlet->cone);
    if (cosine_squared <= 0)
        return MESHLOD_OK;
    if (h->flags & MESHLOD_HIERARCHY_DEFORMABLE)
        return ML_INVALID(message, "meshlet %u has a cone that culls, though the mesh deforms", m);

    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        ml_row corners[3];
        for (uint32_t k = 0; k < 3; ++k) {
            ml_vec p = ml_meshlet_position(h, meshlet, ml_meshlet_corner(h, meshlet, t, k));
            corners[k] = ml_make_row((double)p.x, (double)p.y, (double)p.z, 0);
        }
        ml_row normal = ml_cross_rows(ml_add_row(corners[1], corners[0], -1), ml_add_row(corners[2], corners[0], -1));
        double along = ml_dot_rows(normal, axis);
        if (along < 0 || along * along < cosine_squared * ml_dot_rows(normal, normal) * (1 - 1e-12))
            return ML_INVALID(message, "triangle %u of meshlet %u faces outside its cone", t, m);
    }
    return MESHLOD_OK;
}

static meshlod_result ml_validate_meshlet(const void* data, uint32_t m, ml_arena* scratch, meshlod_message* message) {
    const meshlod_hierarchy* h = (const meshlod_hierarchy*)data;
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    const meshlod_group* group = &h->groups[meshlet->group];
    uint32_t innermost = meshlet->source_group != MESHLOD_NONE ? meshlet->source_group : meshlet->group;
    const meshlod_group* source = &h->groups[innermost];
    (void)scratch;
    if (!ml_sphere_holds(group->bounds, source->bounds))
        return ML_INVALID(message, "the sphere of group %u does not hold that of the finer group %u", meshlet->group,
                          innermost);
    if (group->error < source->error || group->geometric_error < source->geometric_error)
        return ML_INVALID(message, "group %u has less error than the finer group %u", meshlet->group, innermost);
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
        ml_vec position = ml_meshlet_position(h, meshlet, v);
        if (!ml_sphere_holds_point(meshlet->bounds, position))
            return ML_INVALID(message, "vertex %u of meshlet %u lies outside the meshlet's sphere", v, m);
        if (!ml_sphere_holds_point(source->bounds, position))
            return ML_INVALID(message, "vertex %u of meshlet %u lies outside the sphere of group %u", v, m, innermost);
        if (!ml_sphere_holds_point(h->bounds, position))
            return ML_INVALID(message, "vertex %u of meshlet %u lies outside the hierarchy's sphere", v, m);
    }
    return ml_validate_cone(h, m, message);
}

// Whether all that is true of `under` is true of `node`, so that a test that prunes the node would prune it too.
static bool ml_node_covers(const meshlod_node* node, const meshlod_node* under) {
    double reach = ml_center_distance(node->bounds, under->bounds) + (double)under->source_reach;
    return ml_sphere_holds(node->cull_bounds, under->cull_bounds) && ml_sphere_holds(node->bounds, under->bounds) &&
           node->error >= under->error && node->level >= under->level && node->source_level <= under->source_level &&
           node->source_error <= under->source_error &&
           (node->source_error == 0 || reach <= (double)node->source_reach);
}

// What a leaf over this one meshlet would say, if it were centred on the meshlet's source.
static meshlod_node ml_meshlet_as_node(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet) {
    const meshlod_group* group = &h->groups[meshlet->group];
    meshlod_node node = {group->bounds, meshlet->bounds, group->error, 0, 0, group->level, 0, 0, 0, 0};
    if (meshlet->source_group != MESHLOD_NONE) {
        const meshlod_group* source = &h->groups[meshlet->source_group];
        node.bounds = source->bounds;
        node.source_error = source->error;
        node.source_reach = -source->bounds.radius;
        node.source_level = source->level + 1;
    }
    return node;
}

static meshlod_result ml_validate_node(const void* data, uint32_t n, ml_arena* scratch, meshlod_message* message) {
    const meshlod_hierarchy* h = (const meshlod_hierarchy*)data;
    const meshlod_node* node = &h->nodes[n];
    (void)scratch;
    if (node->level >= h->level_count || !(node->source_error >= 0) || !(fabsf(node->source_reach) <= FLT_MAX))
        return ML_INVALID(message, "node %u has a level, a source error or a source reach out of range", n);
    for (uint32_t i = 0; i < node->count; ++i)
        if (!ml_node_covers(node, &h->nodes[node->first + i]))
            return ML_INVALID(message, "node %u does not cover node %u", n, node->first + i);
    if (node->count > 0)
        return MESHLOD_OK;

    const meshlod_group* group = &h->groups[node->first];
    for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
        meshlod_node under = ml_meshlet_as_node(h, &h->meshlets[m]);
        if (!ml_sphere_holds(node->bounds, group->bounds) || !ml_node_covers(node, &under))
            return ML_INVALID(message, "node %u does not cover meshlet %u of group %u", n, m, node->first);
    }
    return MESHLOD_OK;
}

// The walk makes as many visits as there are nodes. If each node is also under just one other, it misses none.
static bool ml_validate_tree_shape(const meshlod_hierarchy* h, ml_call* call) {
    bool* has_leaf = ML_PUSH_ZERO(&call->scratch, bool, h->group_count);
    bool* is_under = ML_PUSH_ZERO(&call->scratch, bool, h->node_count);
    for (uint32_t n = 0; n < h->node_count && ml_ok(call); ++n) {
        const meshlod_node* node = &h->nodes[n];
        if (n > 0 && !is_under[n])
            return ml_check(call, ML_INVALID(call->message, "node %u is under no other", n));
        if (node->count == 0 && has_leaf[node->first])
            return ml_check(call, ML_INVALID(call->message, "group %u has two leaves", node->first));
        if (node->count == 0)
            has_leaf[node->first] = true;
        for (uint32_t i = 0; i < node->count; ++i)
            is_under[node->first + i] = true;
    }
    for (uint32_t g = 0; g < h->group_count && ml_ok(call); ++g)
        if (!has_leaf[g])
            return ml_check(call, ML_INVALID(call->message, "group %u has no leaf", g));
    return ml_ok(call);
}

meshlod_result meshlod_validate(const meshlod_hierarchy* hierarchy, const meshlod_host* host,
                                meshlod_message* message) {
    if (!hierarchy)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the hierarchy is NULL");
    ml_call call;
    ml_begin_call(&call, host, message);
    if (ml_check_ranges(hierarchy, &call) && ml_progress(&call, 0.1f) &&
        ml_check_each(&call, ml_validate_meshlet, hierarchy, hierarchy->meshlet_count, 512) &&
        ml_check(&call, ml_validate_level_totals(hierarchy, message)) && ml_progress(&call, 0.5f) &&
        ml_validate_tree_shape(hierarchy, &call) &&
        ml_check_each(&call, ml_validate_node, hierarchy, hierarchy->node_count, 4096) &&
        ml_validate_borders(hierarchy, &call))
        ml_progress(&call, 1);
    return ml_end_call(&call);
}
