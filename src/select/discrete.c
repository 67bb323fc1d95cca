// Picks among whole meshes: the levels of a chain, or the caller's own.
#include "../api/chain.h"
#include "../core/arena.h"
#include "../core/vector.h"
#include "view.h"

void meshlod_release_chain(meshlod_chain* chain) {
    if (chain) {
        ml_release_storage(chain->storage);
        ML_ZERO(*chain);
    }
}

meshlod_result meshlod_select_level(uint32_t* level, const meshlod_chain* chain, const meshlod_view* view,
                                    const meshlod_instance* instance, uint32_t previous, float hysteresis,
                                    meshlod_message* message) {
    ml_clear_message(message);
    if (!level)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the level is NULL");
    *level = 0;
    if (!chain || !chain->levels || chain->level_count == 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the chain is NULL or has no level");
    if (!(hysteresis >= 0 && hysteresis < 1))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "hysteresis is %g: it must be from 0 to below 1",
                       (double)hysteresis);
    meshlod_result result = ml_check_detail_view(view, message);
    if (result != MESHLOD_OK)
        return result;

    meshlod_detail detail = meshlod_get_detail(view->detail, instance ? *instance : ml_identity_instance());
    *level = chain->level_count - 1;
    while (!meshlod_is_level_allowed(*level, chain->levels[*level].error, chain->bounds, detail, previous, hysteresis))
        --*level;
    return MESHLOD_OK;
}

static meshlod_result ml_check_distances(const float* distances, uint32_t count, float fade, meshlod_message* message) {
    for (uint32_t i = 0; i < count; ++i) {
        double here = (double)distances[i], before = i > 0 ? (double)distances[i - 1] : 0;
        if (!(distances[i] >= 0 && distances[i] <= FLT_MAX))
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "distance %u is %g: it must be finite and not negative", i,
                           here);
        if (i > 0 && here <= before)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the distances must rise, but %u is %g and %u is %g", i - 1,
                           before, i, here);
        // Fades that only touch are fine, however the caller's numbers rounded.
        if (i > 0 && here * (1 + 4 * (double)FLT_EPSILON) - before < 2 * (double)fade)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "the fades at distances %u (%g) and %u (%g) overlap: the fade is %g, and at most %g fits",
                           i - 1, before, i, here, (double)fade, (here - before) / 2);
    }
    return MESHLOD_OK;
}

meshlod_result meshlod_select_explicit(meshlod_blend* blend, const float* distances, size_t count, float fade,
                                       float eye_distance, meshlod_message* message) {
    ml_clear_message(message);
    if (blend)
        ML_ZERO(*blend);
    if (!blend || (count > 0 && !distances) || count >= MESHLOD_NONE)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the blend or the distances are NULL, or there are too many");
    if (!(fade >= 0 && fade <= FLT_MAX))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the fade is %g: it must be finite and not negative",
                       (double)fade);
    if (!(eye_distance >= 0))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "eye_distance is %g: it must be 0 or more",
                       (double)eye_distance);
    meshlod_result result = ml_check_distances(distances, (uint32_t)count, fade, message);
    if (result != MESHLOD_OK)
        return result;

    blend->finer_weight = 1;
    for (uint32_t level = 0; level < count; ++level)
        *blend = meshlod_step_blend(*blend, level, distances[level], fade, eye_distance);
    return MESHLOD_OK;
}
