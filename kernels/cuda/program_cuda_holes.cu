// `program_cuda.cu`, for a scene with holes.
#define HAS_HOLES
#include "program_cuda.cu"
