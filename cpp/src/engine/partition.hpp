// Dividing a survey where its hits change, with no thought yet of why they do.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/front_end.hpp"

namespace dkw {

// Each hit's step along something that a change may follow: a line of points, the order of testing, a lane.
// Steps count from 0.
using Axis = std::span<const std::int32_t>;

constexpr std::size_t kFewestZoneHits = 30;

// A tree of cuts. Each takes whole steps of one axis, so scattered damage cannot draw one to itself.
class Partition {
 public:
  // Of two axes that cut alike, the earlier is taken.
  Partition(std::span<const Signature> signatures, std::span<const Axis> axes, double thickness_band);

  const std::vector<std::vector<std::size_t>>& parts() const { return parts_; }
  // Each hit's part if that is kept, or else the kept one that it would have fallen in. One must be kept.
  std::vector<std::size_t> nearest_kept(const std::vector<bool>& kept) const;

 private:
  struct Node {
    std::size_t axis = 0, part = 0;
    std::size_t children[2] = {};       // 0 for a leaf
    std::vector<std::int32_t> changes;  // the steps at which the side changes, starting from the first child
  };
  std::size_t grow(std::vector<std::size_t> hits, int depth);
  std::size_t side(const Node& node, std::size_t hit) const;

  std::span<const Signature> signatures_;
  std::span<const Axis> axes_;
  double band_;
  std::vector<Node> nodes_;
  std::vector<std::vector<std::size_t>> parts_;
};

}  // namespace dkw
