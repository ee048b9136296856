#include "model/evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "model/physics_network.hpp"

namespace dkw {
namespace {

class Linear final : public Evaluator {
 public:
  explicit Linear(const OnnxFile& file) : weights_(file.floats("weights")), bias_(file.floats("bias")[0]) {
    require_shapes(weights_.size() <= kMaxInputs);
  }

  std::size_t inputs() const override { return weights_.size(); }

  float probability(const float* input) const override {
    return sigmoid(std::inner_product(weights_.begin(), weights_.end(), input, bias_));
  }

 private:
  std::vector<float> weights_;
  float bias_;
};

// |z - s|^2 is expanded, so each kernel value is the exponential of one dot product with (z, |z|^2, 1).
class RbfSvm final : public Evaluator {
 public:
  explicit RbfSvm(const OnnxFile& file)
      : mean_(file.floats("input_mean")),
        scale_(file.floats("input_scale")),
        limit_(file.floats("input_limit")[0]),
        bias_(file.floats("bias")[0]) {
    constexpr std::size_t kTile = 4 * kMaxLanes;
    const auto support = file.floats("support"), offsets = file.floats("support_bias");
    const auto weights = file.floats("weights");
    const std::size_t count = weights.size(), rows = mean_.size() + 2;
    require_shapes(mean_.size() <= kMaxInputs && scale_.size() == mean_.size() && limit_ > 0 &&
                   offsets.size() == count && support.size() == (rows - 1) * count);
    weights_.assign(weights.begin(), weights.end());
    weights_.resize((count + kTile - 1) / kTile * kTile);
    exponent_.resize(rows * weights_.size());
    for (std::size_t column = 0; column < count; ++column) {
      float* tile = exponent_.data() + column / kTile * kTile * rows + column % kTile;
      for (std::size_t row = 0; row + 1 < rows; ++row) tile[row * kTile] = support[row * count + column];
      tile[(rows - 1) * kTile] = offsets[column];
    }
  }

  std::size_t inputs() const override { return mean_.size(); }

  float probability(const float* input) const override {
    float z[kMaxInputs + 2];
    float norm = 0;
    for (std::size_t i = 0; i < inputs(); ++i) {
      z[i] = std::clamp((input[i] - mean_[i]) * scale_[i], -limit_, limit_);
      norm += z[i] * z[i];
    }
    if (std::isnan(norm)) return NAN;
    z[inputs()] = norm;
    z[inputs() + 1] = 1;
    return sigmoid(bias_ +
                   kernels().rbf_sum({inputs() + 2, weights_.size(), exponent_.data(), weights_.data()}, z));
  }

 private:
  std::vector<float> mean_, scale_;
  float limit_, bias_;
  Buffer<float> exponent_, weights_;
};

}  // namespace

std::unique_ptr<const Evaluator> Evaluator::of_kind(std::string_view kind, const OnnxFile& file) {
  if (kind == "linear") return std::make_unique<Linear>(file);
  if (kind == "rbf-svm") return std::make_unique<RbfSvm>(file);
  if (kind == "physics-network") return physics_network(file);
  return nullptr;
}

}  // namespace dkw
