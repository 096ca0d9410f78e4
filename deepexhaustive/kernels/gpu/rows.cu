// Embedding look-ups, a block for each. Row -1 reads as zeros and takes no gradient.

KERNEL gather(const float* table, const int* rows, int size, float* gathered) {
    const int n = blockIdx.x;
    SHARE_OUT(k, size) {
        row(gathered, n, size)[k] = rows[n] < 0 ? 0.0f : row(table, rows[n], size)[k];
    }
}

KERNEL scatter(const float* g, const int* rows, int size, float* g_table) {
    const int n = blockIdx.x;
    if (rows[n] < 0) return;
    SHARE_OUT(k, size) {
        atomicAdd(row(g_table, rows[n], size) + k, row(g, n, size)[k]);
    }
}
