// The compressed form of a packed page, written: the choices that the page's codec leaves to an encoder.
#pragma once

#include "compress.h"

// `vertex_words` is what a vertex takes as floats, which bounds how small the block may be.
ML_PRIVATE ml_coded_block ml_compress_packed_page(const uint32_t* page, uint32_t page_size,
                                                  const ml_packed_format* format, uint32_t vertex_words,
                                                  ml_arena* arena);
