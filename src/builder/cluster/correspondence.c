#include "correspondence.h"

bool ml_make_correspondence(ml_cluster* cluster, uint32_t refs, uint32_t fragments, ml_allocator allocator) {
    size_t size = sizeof(ml_correspondence) + refs * sizeof(ml_triangle_ref) + fragments * sizeof(ml_fragment);
    ml_correspondence* correspondence = cluster->correspondence =
        (ml_correspondence*)allocator.allocate(allocator.user, size);
    if (!correspondence)
        return false;
    ML_ZERO(*correspondence);
    correspondence->size = size;
    correspondence->refs = (ml_triangle_ref*)(void*)(correspondence + 1);
    correspondence->fragments = (ml_fragment*)(void*)(correspondence->refs + refs);
    return true;
}

void ml_release_correspondence(ml_cluster* cluster, ml_allocator allocator) {
    if (cluster->correspondence)
        allocator.release(allocator.user, cluster->correspondence, cluster->correspondence->size);
    cluster->correspondence = NULL;
}
