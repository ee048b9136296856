#pragma once

#include <cmath>
#include <memory>
#include <string_view>

#include "core/error.hpp"
#include "model/onnx_file.hpp"

namespace dkw {

// The core's own twin of a model's graph, built from its named tensors. Threads may share one.
class Evaluator {
 public:
  static constexpr std::size_t kMaxInputs = 256;

  // Null for a kind that only ONNX Runtime can run.
  static std::unique_ptr<const Evaluator> of_kind(std::string_view kind, const OnnxFile& file);

  virtual ~Evaluator() = default;
  virtual const char* runtime() const { return "core"; }
  virtual std::size_t inputs() const = 0;
  virtual float probability(const float* input) const = 0;
  // A graph may have a second output, `evidence`. `weigh` fills it, and returns the probability.
  virtual std::size_t evidence_size() const { return 0; }
  virtual float weigh(const float* input, float* /*evidence*/) const { return probability(input); }
};

inline float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

inline void require_shapes(bool agree) {
  if (!agree) throw ModelError("it is damaged: its tensors' sizes do not agree");
}

}  // namespace dkw
