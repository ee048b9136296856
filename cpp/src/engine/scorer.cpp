#include "engine/scorer.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "engine/network_inputs.hpp"

namespace dkw {
namespace {

// Returns p_hit, or NaN, and notes in `compared` why.
double judge(const Model& model, bool is_network, const Signature& signature, const Reference* reference,
             double thickness_hz, float* input, Comparison& compared) {
  compared = (is_network ? compare_for_network : compare)(signature, reference, thickness_hz, input);
  if (!compared.scorable) return NAN;
  double p_hit = model.evaluator()->probability(input);
  bool is_decided = true;
  if (!reference) {
    is_decided = p_hit < model.undecided_range()[0] || p_hit >= model.undecided_range()[1];
  } else if (reference->doubtful && p_hit < model.threshold()) {
    // To be like concrete that may be delaminated itself says nothing, so only the physics is left.
    Comparison alone;
    p_hit = is_network ? judge(model, is_network, signature, nullptr, thickness_hz, input, alone) : NAN;
    is_decided = !std::isnan(p_hit);
  }
  if (!is_decided) compared.flags |= kUndecided;
  return is_decided ? p_hit : NAN;
}

}  // namespace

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
  front_end_.reserve(max_samples, settings_.rate_hz, workspace_);
}

Score Scorer::operator()(Signal signal) {
  const Reference* reference = settings_.reference ? &*settings_.reference : nullptr;
  return score(*settings_.model, front_end_, reference, signal, settings_.rate_hz, settings_.thickness_hz,
               Detail::everything, workspace_);
}

}  // namespace dkw
