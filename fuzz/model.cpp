// Any bytes as a model file.
#include "core/error.hpp"
#include "deckwave.h"
#include "model/evaluator.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dkw_model* model;
  dkw_scorer* scorer;
  if (dkw_model_open_bytes(data, int64_t(size), DKW_DEVICE_CPU, &model) == DKW_ERROR_INTERNAL)
    __builtin_trap();
  dkw_scorer_create(model, nullptr, 50'000, 1000, 0, 0, &scorer);
  dkw_scorer_close(scorer);
  dkw_model_close(model);

  // The checksum stops nearly every mutation above, so the evaluators are also reached without it.
  for (const char* kind : {"linear", "rbf-svm", "physics-network"}) {
    try {
      const float input[dkw::Evaluator::kMaxInputs] = {1, -2, 1e30f};
      dkw::Evaluator::of_kind(kind, dkw::OnnxFile({reinterpret_cast<const char*>(data), size}))
          ->probability(input);
    } catch (const dkw::ModelError&) {
    }
  }
  return 0;
}
