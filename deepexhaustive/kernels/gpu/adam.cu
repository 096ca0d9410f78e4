// Clipping and Adam over all tensors at once. The blocks (*, n) share tensor n.

struct Tensor {
    float* w;
    const float* g;
    float* m;
    float* v;
    double rate;
    long long size;
};

#define EACH_VALUE(k, tensor) \
    for (long long k = blockIdx.x * blockDim.x + threadIdx.x; k < tensor.size; \
         k += gridDim.x * blockDim.x)

// The number of threads must be a power of two.
KERNEL add_squares(const Tensor* tensors, float* squared_norm) {
    __shared__ float sums[1024];
    const Tensor tensor = tensors[blockIdx.y];
    if (blockIdx.x * blockDim.x >= tensor.size) return;
    float sum = 0.0f;
    EACH_VALUE(k, tensor) sum += tensor.g[k] * tensor.g[k];
    sums[threadIdx.x] = sum;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(squared_norm, sums[0]);
}

KERNEL update(
    const Tensor* tensors,
    const float* squared_norm,
    float threshold,
    float m_rate,
    float v_rate,
    float eps
) {
    const Tensor tensor = tensors[blockIdx.y];
    const float norm = sqrtf(*squared_norm), clip = norm > threshold ? threshold / norm : 1.0f;
    const float rate = tensor.rate;
    EACH_VALUE(k, tensor) {
        const float slope = clip * tensor.g[k];
        const float mean = tensor.m[k] + m_rate * (slope - tensor.m[k]);
        const float square = tensor.v[k] + v_rate * (slope * slope - tensor.v[k]);
        tensor.m[k] = mean;
        tensor.v[k] = square;
        tensor.w[k] -= rate * mean / (sqrtf(square) + eps);
    }
}
