// The parts of a deck whose sound concrete, or whose instrument, differs, so that each needs its own
// reference.
#pragma once

#include "engine/partition.hpp"
#include "engine/reference.hpp"

namespace dkw {

// Against the first zone, which is the deck's main one.
struct Zone {
  double gain_db = 0;
  double thickness_ratio = 1;
};

struct Zoning {
  std::vector<Zone> zones;
  std::vector<std::int32_t> zone_of_hit;
  double thickness_hz = NAN;  // of the main zone, if there are others and it has a peak
};

// Both hold nothing between calls, so a survey that grows calls them again. `flags` are those of
// FrontEnd::measure, and `thickness_hz` is as stated, or NaN.
Zoning find_zones(std::span<const Signature> signatures, std::span<const std::uint32_t> flags,
                  std::span<const Axis> axes, double thickness_hz);
// A stated zone that is small, or holds no sound concrete, joins the main one.
Zoning stated_zones(std::span<const Signature> signatures, std::span<const std::uint32_t> flags, Axis stated,
                    double thickness_hz);

// How much louder one reference is than another, or NaN if they differ in more than that.
double gain_change_db(const Reference& later, const Reference& earlier);

}  // namespace dkw
