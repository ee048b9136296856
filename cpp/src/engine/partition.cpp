#include "engine/partition.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace dkw {
namespace {

constexpr int kDeepest = 6;
// In units of log likelihood. One hit says little, since a delamination can make it anything.
constexpr double kMostOfAHit = 1.5, kCostOfAChange = 7, kLeastEvidence = 12;
constexpr double kLeastStepDb = 3;
constexpr double kLaterAxisHandicap = 1.1;
constexpr std::size_t kMostSampled = 2000;

// The hits' steps, renumbered over those that they hold.
struct Steps {
  std::vector<std::int32_t> of_hit, original;

  Steps(Axis axis, std::span<const std::size_t> hits) {
    std::vector<std::int32_t> numbers(std::size_t(std::ranges::max(axis)) + 1);
    for (const std::size_t hit : hits) numbers[std::size_t(axis[hit])] = 1;
    for (std::size_t step = 0; step < numbers.size(); ++step) {
      if (!numbers[step]) continue;
      numbers[step] = std::int32_t(original.size());
      original.push_back(std::int32_t(step));
    }
    for (const std::size_t hit : hits) of_hit.push_back(numbers[std::size_t(axis[hit])]);
  }
};

struct Cut {
  double evidence = 0;
  std::vector<char> is_high;  // for each step
};

float quantile(std::vector<float>& values, double share) {
  const auto at = values.begin() + std::ptrdiff_t(share * double(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The likeliest run of high and low steps, by Viterbi's algorithm. `for_high` is each step's evidence.
Cut likeliest(const std::vector<double>& for_high) {
  std::vector<std::array<char, 2>> came_from(for_high.size());
  double low = 0, high = 0, all_high = 0;
  for (std::size_t step = 0; step < for_high.size(); ++step) {
    came_from[step] = {high - kCostOfAChange > low, high >= low - kCostOfAChange};
    const double next_low = std::max(low, high - kCostOfAChange);
    high = std::max(high, low - kCostOfAChange) + for_high[step];
    low = next_low;
    all_high += for_high[step];
  }
  Cut cut{std::max(low, high) - std::max(0.0, all_high), std::vector<char>(for_high.size())};
  char state = high > low;
  for (std::size_t step = for_high.size(); step-- > 0;) {
    cut.is_high[step] = state;
    state = came_from[step][std::size_t(state)];
  }
  return cut;
}

// Two levels, and the steps that hold each, fitted in turn.
Cut best_cut(const std::vector<float>& values, const Steps& steps) {
  const std::size_t stride = (values.size() / kMostSampled) | 1;
  std::vector<float> sides[2];
  for (std::size_t i = 0; i < values.size(); i += stride) sides[0].push_back(values[i]);
  double low = quantile(sides[0], 0.3), high = quantile(sides[0], 0.75), spread = 0.6 * (high - low);
  Cut cut;
  for (int round = 0; round < 3 && spread > 0; ++round) {
    std::vector<double> for_high(steps.original.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double nearer_high = (std::abs(values[i] - low) - std::abs(values[i] - high)) / spread;
      for_high[std::size_t(steps.of_hit[i])] += std::clamp(nearer_high, -kMostOfAHit, kMostOfAHit);
    }
    cut = likeliest(for_high);
    sides[0].clear(), sides[1].clear();
    for (std::size_t i = 0; i < values.size(); ++i)
      sides[std::size_t(cut.is_high[std::size_t(steps.of_hit[i])])].push_back(values[i]);
    if (std::min(sides[0].size(), sides[1].size()) < kFewestZoneHits) return {};
    low = quantile(sides[0], 0.5), high = quantile(sides[1], 0.5), spread = 0;
    for (const float value : sides[0]) spread += std::abs(value - low) / double(values.size());
    for (const float value : sides[1]) spread += std::abs(value - high) / double(values.size());
  }
  return high - low >= kLeastStepDb ? cut : Cut{};
}

// What a change of gain moves, and what a change of thickness does.
std::array<float, 4> traits_of(const Signature& hit, double band) {
  const double low_db = mean_level_db(hit.strike, band - 21.5, band - 13.5);
  return {float((mean_level_db(hit.strike, 0, kBandCount) + mean_level_db(hit.ring, 0, kBandCount)) / 2),
          float(low_db),
          float(mean_level_db(hit.ring, band - 1.5, band + 2.5) -
                mean_level_db(hit.ring, band - 5.5, band - 1.5)),
          float(low_db - mean_level_db(hit.strike, band - 2.5, band + 3.5))};
}

}  // namespace

Partition::Partition(std::span<const Signature> signatures, std::span<const Axis> axes, double thickness_band)
    : signatures_(signatures), axes_(axes), band_(thickness_band) {
  std::vector<std::size_t> hits(signatures.size());
  std::iota(hits.begin(), hits.end(), 0);
  grow(std::move(hits), 0);
}

std::size_t Partition::side(const Node& node, std::size_t hit) const {
  return std::size_t(std::ranges::upper_bound(node.changes, axes_[node.axis][hit]) - node.changes.begin()) %
         2;
}

std::size_t Partition::grow(std::vector<std::size_t> hits, int depth) {
  Node node;
  if (depth < kDeepest && hits.size() >= 2 * kFewestZoneHits) {
    std::array<std::vector<float>, 4> traits;
    for (const std::size_t hit : hits) {
      const auto own = traits_of(signatures_[hit], band_);
      for (std::size_t trait = 0; trait < own.size(); ++trait) traits[trait].push_back(own[trait]);
    }
    double best = kLeastEvidence;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const Steps steps(axes_[axis], hits);
      if (steps.original.size() < 2) continue;
      if (!node.changes.empty() && node.axis + 1 == axis) best *= kLaterAxisHandicap;
      for (const auto& values : traits) {
        const Cut cut = best_cut(values, steps);
        if (cut.evidence <= best) continue;
        best = cut.evidence, node.axis = axis;
        node.changes.clear();
        for (std::size_t step = 1; step < cut.is_high.size(); ++step) {
          if (cut.is_high[step] != cut.is_high[step - 1])
            node.changes.push_back(std::midpoint(steps.original[step], steps.original[step - 1]));
        }
      }
    }
  }
  const std::size_t place = nodes_.size();
  nodes_.push_back(node);
  if (node.changes.empty()) {
    nodes_[place].part = parts_.size();
    parts_.push_back(std::move(hits));
    return place;
  }
  std::vector<std::size_t> sides[2];
  for (const std::size_t hit : std::exchange(hits, {})) sides[side(node, hit)].push_back(hit);
  for (std::size_t child = 0; child < 2; ++child) {
    const std::size_t grown = grow(std::move(sides[child]), depth + 1);
    nodes_[place].children[child] = grown;
  }
  return place;
}

std::vector<std::size_t> Partition::nearest_kept(const std::vector<bool>& kept) const {
  std::vector<bool> leads_to_kept(nodes_.size());
  for (std::size_t place = nodes_.size(); place-- > 0;) {
    const Node& node = nodes_[place];
    leads_to_kept[place] = node.changes.empty()
                               ? kept[node.part]
                               : leads_to_kept[node.children[0]] || leads_to_kept[node.children[1]];
  }
  std::vector<std::size_t> parts(signatures_.size());
  for (std::size_t hit = 0; hit < parts.size(); ++hit) {
    const Node* node = &nodes_[0];
    while (!node->changes.empty()) {
      const std::size_t own = side(*node, hit);
      node = &nodes_[node->children[leads_to_kept[node->children[own]] ? own : 1 - own]];
    }
    parts[hit] = node->part;
  }
  return parts;
}

}  // namespace dkw
