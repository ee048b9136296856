#include "engine/scorer.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "engine/network_inputs.hpp"

namespace dkw {
namespace {

constexpr double kMostSuspicion = 3;

double logit(double probability) {
  const double clipped = std::clamp(probability, 1e-6, 1 - 1e-6);
  return std::log(clipped / (1 - clipped));
}

// Returns p_hit, or NaN, and notes in `compared` why.
double judge(const Model& model, bool is_network, const Signature& signature, const Reference* reference,
             double thickness_hz, float* input, Comparison& compared) {
  compared = (is_network ? compare_for_network : compare)(signature, reference, thickness_hz, input);
  if (!compared.scorable) return NAN;
  double p_hit = model.evaluator()->probability(input);
  if (reference && (!reference->doubtful || p_hit >= model.threshold())) return p_hit;
  if (reference && is_network) {
    // To be like concrete that may be delaminated itself says nothing, so only the physics is left.
    compare_for_network(signature, nullptr, thickness_hz, input);
    p_hit = sigmoid(float(logit(model.evaluator()->probability(input)) + reference->suspicion));
  }
  const auto [sound_below, defect_from] = model.undecided_range();
  if ((!reference || is_network) && (p_hit < sound_below || p_hit >= defect_from)) return p_hit;
  compared.flags |= kUndecided;
  return NAN;
}

}  // namespace

Reference vetted(const Model& model, const FrontEnd& front_end, Reference reference, double thickness_hz) {
  // A clear thickness peak is never overruled: to the network, a strange sensor can sound like a crack.
  if (!front_end.feeds_network() || !reference.doubtful) return reference;
  float input[kNetworkInputs];
  reference_for_network(reference, thickness_hz, input);
  const double excess = logit(model.require_evaluator().probability(input)) - model.number("doubt_logit");
  reference.doubtful = !(excess <= 0);
  reference.suspicion = std::clamp(excess, 0.0, kMostSuspicion);
  return reference;
}

Score score(const Model& model, const FrontEnd& front_end, const Reference* reference, Signal signal,
            double rate_hz, double thickness_hz, Detail detail, Workspace& workspace) {
  const Evaluator& evaluator = model.require_evaluator();
  float* input = at_least(workspace.input, std::max(front_end.output_size(), front_end.model_inputs()));
  const Hit hit = front_end.measure(signal, rate_hz, thickness_hz, detail, workspace, input);
  Score result{.peak_hz = hit.peak_hz, .flags = hit.flags};
  if (!hit.scorable) return result;

  Comparison compared{.grade_if_sound = kNoGrade, .grade_if_defect = kNoGrade};
  if (front_end.kind() == FrontEnd::Kind::signature) {
    Signature signature;
    std::memcpy(&signature, input, sizeof signature);
    result.p_hit =
        judge(model, front_end.feeds_network(), signature, reference, thickness_hz, input, compared);
    result.flags |= compared.flags;
  } else {
    result.p_hit = evaluator.probability(input);
  }
  if (std::isnan(result.p_hit)) return result;
  result.verdict = result.p_hit >= model.threshold() ? kDefect : kSound;
  result.grade = result.verdict == kDefect ? compared.grade_if_defect : compared.grade_if_sound;
  return result;
}

Scorer::Scorer(Settings settings, std::size_t max_samples)
    : settings_(std::move(settings)), max_samples_(max_samples), front_end_(*settings_.model) {
  settings_.model->require_evaluator();
  if (settings_.reference && front_end_.kind() != FrontEnd::Kind::signature) {
    throw InputError("this model uses no reference; leave it out, or use the default model");
  }
  if (settings_.reference)
    reference_ = vetted(*settings_.model, front_end_, *settings_.reference, settings_.thickness_hz);
  front_end_.reserve(max_samples, settings_.rate_hz, workspace_);
}

Score Scorer::operator()(Signal signal) {
  const Reference* reference = reference_ ? &*reference_ : nullptr;
  return score(*settings_.model, front_end_, reference, signal, settings_.rate_hz, settings_.thickness_hz,
               Detail::everything, workspace_);
}

}  // namespace dkw
