#include "correspondence.h"

bool ml_make_duty(ml_draft* draft, uint32_t charges, uint32_t shards, ml_allocator allocator) {
    size_t size = sizeof(ml_duty) + charges * sizeof(ml_charge) + shards * sizeof(ml_shard);
    ml_duty* duty = draft->duty = (ml_duty*)allocator.allocate(allocator.user, size);
    if (!duty)
        return false;
    ML_ZERO(*duty);
    duty->size = size;
    duty->charges = (ml_charge*)(void*)(duty + 1);
    duty->shards = (ml_shard*)(void*)(duty->charges + charges);
    return true;
}

void ml_release_duty(ml_draft* draft, ml_allocator allocator) {
    if (draft->duty)
        allocator.release(allocator.user, draft->duty, draft->duty->size);
    draft->duty = NULL;
}
