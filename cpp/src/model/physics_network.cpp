#include "model/physics_network.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <string>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"

namespace dkw {
namespace {

constexpr std::size_t kRoom = Evaluator::kMaxInputs + kDenseTile;

class Layer {
 public:
  Layer(const OnnxFile& file, const std::string& name) {
    const auto weights = file.floats(name + "_weights"), bias = file.floats(name + "_bias");
    outputs = bias.size(), inputs = weights.size() / outputs;
    require_shapes(inputs * outputs == weights.size() && std::max(inputs, outputs) <= Evaluator::kMaxInputs);
    tiles_.resize((outputs + kDenseTile - 1) / kDenseTile * kDenseTile * (inputs + 1));
    for (std::size_t column = 0; column < outputs; ++column) {
      float* tile = tiles_.data() + column / kDenseTile * kDenseTile * (inputs + 1) + column % kDenseTile;
      for (std::size_t row = 0; row < inputs; ++row) tile[row * kDenseTile] = weights[column * inputs + row];
      tile[inputs * kDenseTile] = bias[column];
    }
  }

  void operator()(const float* input, float floor, float* out) const {
    kernels().dense({inputs, outputs, tiles_.data()}, input, floor, out);
  }

  std::size_t inputs, outputs;

 private:
  Buffer<float> tiles_;
};

float dot(std::span<const float> weights, const float* values) {
  return std::inner_product(weights.begin(), weights.end(), values, 0.0f);
}

class PhysicsNetwork final : public Evaluator {
 public:
  explicit PhysicsNetwork(const OnnxFile& file)
      : layers_{Layer(file, "first"), Layer(file, "second"), Layer(file, "depths")},
        deep_mask_(file.floats("deep_mask")),
        signs_(file.floats("sign_weights")),
        no_reference_(file.floats("no_reference_weights")),
        softening_(file.floats("softening")[0]),
        scales_(file.floats("route_scales")),
        biases_(file.floats("route_biases")) {
    require_shapes(layers_[1].inputs == layers_[0].outputs && layers_[2].inputs == layers_[1].outputs &&
                   deep_mask_.size() == depths() && signs_.size() == inputs() &&
                   no_reference_.size() == inputs() && scales_.size() == 3 && biases_.size() == 3);
    for (auto* weights : {&signs_, &no_reference_}) {
      while (!weights->empty() && weights->back() == 0) weights->pop_back();
    }
  }

  std::size_t inputs() const override { return layers_[0].inputs; }
  std::size_t evidence_size() const override { return 1 + depths(); }

  float probability(const float* input) const override {
    float evidence[kRoom];
    return weigh(input, evidence);
  }

  float weigh(const float* input, float* evidence) const override {
    float first[kRoom], second[kRoom], at_depth[kRoom];
    layers_[0](input, 0, first);
    layers_[1](first, 0, second);
    layers_[2](second, -INFINITY, at_depth);

    // In double, so that deep cracks' odds do not vanish beside a sure shallow one's.
    const float greatest = *std::max_element(at_depth, at_depth + depths());
    double odds = 0, deep_odds = 1e-300;
    for (std::size_t depth = 0; depth < depths(); ++depth) {
      const double share = std::exp(double(at_depth[depth] - greatest));
      odds += share;
      if (deep_mask_[depth] == 0) deep_odds += share;
    }
    const float any = greatest + float(std::log(odds)), deep = greatest + float(std::log(deep_odds));
    const float by_signs = dot(signs_, input) + scales_[0] * std::tanh(any * softening_) + biases_[0],
                by_echo = scales_[1] * deep + biases_[1], alone = scales_[2] * any + biases_[2];
    const float either = std::max(by_signs, by_echo) + std::log1p(std::exp(-std::abs(by_signs - by_echo)));
    evidence[0] = by_signs;
    std::copy_n(at_depth, depths(), evidence + 1);
    return sigmoid(either + dot(no_reference_, input) * (alone - either));
  }

 private:
  std::size_t depths() const { return layers_[2].outputs; }

  std::array<Layer, 3> layers_;
  std::vector<float> deep_mask_, signs_, no_reference_;
  float softening_;
  std::vector<float> scales_, biases_;
};

}  // namespace

std::unique_ptr<const Evaluator> physics_network(const OnnxFile& file) {
  return std::make_unique<PhysicsNetwork>(file);
}

}  // namespace dkw
