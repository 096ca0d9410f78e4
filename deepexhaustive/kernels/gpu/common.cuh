// The start of every program. Arrays are contiguous, and blocks have one dimension.

// The bound keeps the compiler from using more registers than the largest block can have.
#define KERNEL extern "C" __global__ void __launch_bounds__(1024)

// The threads of a block share out the values of k below `count`, neighbours taking neighbours.
#define SHARE_OUT(k, count) for (int k = threadIdx.x; k < (count); k += blockDim.x)

template <typename Value>
__device__ Value* row(Value* matrix, long long number, int width) {
    return matrix + number * width;
}

// Unlike fmaxf, this lets a NaN through, so that the trainer notices it.
__device__ inline float relu(float x) { return x < 0.0f ? 0.0f : x; }
