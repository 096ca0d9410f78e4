// Equation 1 and ReLU. A block has the regions that start at one token, narrowest first.
// A vector is the start, inside and end terms of F values each, less those that are switched off.

KERNEL represent(
    const int* offsets,  // (blocks + 1,) rows of `vectors`
    int first_token,
    float* vectors,
    const float* h,      // (T, F)
    int size,            // F
    int boundary,
    int inside
) {
    const int i = first_token + blockIdx.x, narrowest = offsets[blockIdx.x];
    const int widest = offsets[blockIdx.x + 1] - narrowest, width = (2 * boundary + inside) * size;
    SHARE_OUT(k, size) {
        const float start = row(h, i, size)[k];
        float total = 0.0f;
        for (int extra = 0; extra < widest; ++extra) {
            float* vector = row(vectors, narrowest + extra, width);
            const float end = row(h, i + extra, size)[k];
            total += end;
            if (inside) vector[boundary * size + k] = relu(total / (extra + 1));
            if (boundary) {
                vector[k] = relu(start);
                vector[width - size + k] = relu(end);
            }
        }
    }
}

KERNEL represent_backward(
    const int* offsets,
    int first_token,
    const float* vectors,
    const float* h,
    int size,
    int boundary,
    int inside,
    const float* g_vectors,
    float* gh
) {
    const int i = first_token + blockIdx.x, narrowest = offsets[blockIdx.x];
    const int widest = offsets[blockIdx.x + 1] - narrowest, width = (2 * boundary + inside) * size;
    SHARE_OUT(k, size) {
        float g_start = 0.0f, g_total = 0.0f;
        // Widest first, since a region's last token is inside it and every wider one.
        for (int extra = widest - 1; extra >= 0; --extra) {
            const float* vector = row(vectors, narrowest + extra, width);
            const float* g = row(g_vectors, narrowest + extra, width);
            const int middle = boundary * size + k, last = width - size + k;
            if (inside && vector[middle] > 0.0f) g_total += g[middle] / (extra + 1);
            if (boundary && vector[k] > 0.0f) g_start += g[k];
            const float g_end = boundary && vector[last] > 0.0f ? g[last] : 0.0f;
            atomicAdd(row(gh, i + extra, size) + k, g_total + g_end);
        }
        atomicAdd(row(gh, i, size) + k, g_start);
    }
}
