// The tuned recipe's hidden layer. A block has the regions that start at one token.

enum Term { START, INSIDE, END };

KERNEL represent(
    const int* offsets,   // (blocks + 1,) rows of `vectors`
    int first_token,
    float* vectors,
    const float* terms,   // (T, 3, U)
    const float* widths,  // (L, U)
    int size              // U
) {
    const int i = first_token + blockIdx.x, narrowest = offsets[blockIdx.x];
    const int widest = offsets[blockIdx.x + 1] - narrowest;
    SHARE_OUT(k, size) {
        const float start = row(terms, 3 * i + START, size)[k];
        float total = 0.0f;
        for (int extra = 0; extra < widest; ++extra) {
            const int j = i + extra;
            const float end = row(terms, 3 * j + END, size)[k];
            total += row(terms, 3 * j + INSIDE, size)[k];
            const float sum = start + total / (extra + 1) + end + start * end;
            row(vectors, narrowest + extra, size)[k] = relu(sum + row(widths, extra, size)[k]);
        }
    }
}

KERNEL represent_backward(
    const int* offsets,
    int first_token,
    const float* vectors,
    const float* terms,
    const float* widths,
    int size,
    const float* g_vectors,
    float* g_terms,
    float* g_widths
) {
    const int i = first_token + blockIdx.x, narrowest = offsets[blockIdx.x];
    const int widest = offsets[blockIdx.x + 1] - narrowest;
    SHARE_OUT(k, size) {
        const float start = row(terms, 3 * i + START, size)[k];
        float g_start = 0.0f, g_total = 0.0f;
        // Widest first, since token j is inside this region and every wider one.
        for (int extra = widest - 1; extra >= 0; --extra) {
            const int j = i + extra, region = narrowest + extra;
            const bool active = row(vectors, region, size)[k] > 0.0f;
            const float slope = active ? row(g_vectors, region, size)[k] : 0.0f;
            g_start += slope * (1.0f + row(terms, 3 * j + END, size)[k]);
            g_total += slope / (extra + 1);
            atomicAdd(row(g_terms, 3 * j + END, size) + k, slope * (1.0f + start));
            atomicAdd(row(g_terms, 3 * j + INSIDE, size) + k, g_total);
            atomicAdd(row(g_widths, extra, size) + k, slope);
        }
        row(g_terms, 3 * i + START, size)[k] = g_start;
    }
}
