// Softmax cross-entropy and its gradient, a thread for each region.

KERNEL cross_entropy(
    const float* scores,   // (R, C)
    const float* targets,  // (R, C) probabilities
    int regions,
    int labels,
    float scale,
    float* losses,         // (R,)
    float* slopes          // (R, C)
) {
    const int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= regions) return;
    const float* score = row(scores, r, labels);
    const float* target = row(targets, r, labels);
    float top = score[0], total = 0.0f, agreement = 0.0f;
    for (int c = 1; c < labels; ++c) top = fmaxf(top, score[c]);
    for (int c = 0; c < labels; ++c) {
        total += expf(score[c] - top);
        agreement += target[c] * (score[c] - top);
    }
    losses[r] = scale * (logf(total) - agreement);
    for (int c = 0; c < labels; ++c) {
        row(slopes, r, labels)[c] = scale * (expf(score[c] - top) / total - target[c]);
    }
}
