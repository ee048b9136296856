// A fully connected layer.
#pragma once

#include "core/kernels.hpp"
#include "kernels/vector.hpp"

namespace dkw {
namespace {

DKW_FLATTEN void dense(const DenseView& layer, const float* input, float floor, float* out) {
  using V = Vec<float>;
  constexpr size_t W = kLanes<float>, kVectors = kDenseTile / kMaxLanes;
  for (size_t column = 0; column < layer.outputs; column += kVectors * W) {
    const float* tile =
        layer.weights + column / kDenseTile * kDenseTile * (layer.inputs + 1) + column % kDenseTile;
    // Even and odd rows are summed apart, to hide the latency of the additions.
    V sums[2][kVectors] = {};
    const auto add = [&](V* sum, size_t row, float value) {
      unroll<kVectors>([&](auto k) { sum[k] += load<V>(tile + row * kDenseTile + k * W) * value; });
    };
    size_t row = 0;
    for (; row + 2 <= layer.inputs; row += 2) {
      add(sums[0], row, input[row]);
      add(sums[1], row + 1, input[row + 1]);
    }
    if (row < layer.inputs) add(sums[0], row, input[row]);
    add(sums[1], layer.inputs, 1.0f);
    unroll<kVectors>([&](auto k) {
      store(out + column + k * W, larger(splat<V>(floor), static_cast<V>(sums[0][k] + sums[1][k])));
    });
  }
}

}  // namespace
}  // namespace dkw
