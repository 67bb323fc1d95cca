#include "error.h"

ml_error ml_next_level_error(ml_error finer, ml_error step, bool is_measured) {
    ml_error error = {is_measured ? step.geometric : ml_add_estimates(finer.geometric, step.geometric),
                      is_measured ? ml_maxf(finer.appearance, step.appearance)
                                  : ml_add_estimates(finer.appearance, step.appearance)};
    return error;
}
