// `program_woven.cu`, for a scene with holes.
#define HAS_HOLES
#include "program_woven.cu"
