#include "waves/struck_plate.hpp"

#include <algorithm>
#include <numbers>

#include "core/dispatch.hpp"
#include "core/error.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace dkw {
namespace {

// Ahead of a wave the motion is subnormal, which x86 processors handle very slowly.
class SubnormalsFlushed {
#if defined(__SSE2__) || defined(_M_X64)
 public:
  SubnormalsFlushed() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~SubnormalsFlushed() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
#endif
};

std::size_t whole_vectors(std::size_t count) { return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes; }

std::vector<PlateRow> rows_of(std::span<const Slice> slices) {
  std::vector<PlateRow> rows(slices.size());
  for (std::size_t j = 0; j < slices.size(); ++j) {
    const Slice& slice = slices[j];
    PlateRow& row = rows[j];
    row.lift_by_normal = float(1 / slice.top_mass);
    if (j > 0) row.lift_by_shear = float((slices[j - 1].height + slice.height) / 2 / slice.top_mass);
    if (j + 1 == slices.size()) break;
    const Slice& below = slices[j + 1];
    row.radial_by_spread = float(slice.c11 / slice.density);
    row.radial_by_stretch = float(slice.c13 / slice.density / slice.height);
    row.normal_by_spread = float(slice.c13);
    row.normal_by_stretch = float(slice.c33 / slice.height);
    row.shear_by_slide = float(below.top_shear * 2 / (slice.height + below.height));
    row.shear_by_tilt = float(below.top_shear);
    row.push_by_shear = float(1 / (slice.density * slice.height));
  }
  return rows;
}

}  // namespace

StruckPlate::StruckPlate(const PlateGrid& grid)
    : rings_(grid.radii.size()), inner_rows_(rows_of(grid.inner)), outer_rows_(rows_of(grid.outer)) {
  if (grid.inner_rings >= rings_ || grid.viscosity.size() != rings_ || grid.inner.size() < 2 ||
      grid.inner.size() != grid.outer.size()) {
    throw InputError("the parts of the plate's grid do not match");
  }
  // Dead columns in front put the crack's tip between two vectors, so that no vector holds two materials.
  crack_tip_ = kMaxLanes + whole_vectors(grid.inner_rings);
  first_ = crack_tip_ - grid.inner_rings;
  columns_ = whole_vectors(first_ + rings_);
  // An odd number of cache lines, so that a row's fields fall in different cache sets.
  stride_ = (columns_ / kMaxLanes + 1) / 2 * 2 * kMaxLanes + kMaxLanes;
  const auto viscous = std::ranges::find_if(grid.viscosity, [](double value) { return value > 0; });
  absorber_ = std::max(crack_tip_, (first_ + (viscous - grid.viscosity.begin())) / kMaxLanes * kMaxLanes);

  for (auto* values : {&per_area_, &radius_per_gap_, &viscosity_, &normal_, &shear_}) values->resize(stride_);
  for (std::size_t i = 0; i < rings_; ++i) {
    const double inside = i ? grid.radii[i - 1] : 0, outside = grid.radii[i];
    per_area_[first_ + i] = float(2 / (outside * outside - inside * inside));
    if (i + 1 < rings_) radius_per_gap_[first_ + i] = float(2 * outside / (grid.radii[i + 1] - inside));
    viscosity_[first_ + i] = float(grid.viscosity[i]);
  }
  motion_.resize((inner_rows_.size() + 1) * kPlateFields * stride_);
  const double top_mass = (grid.inner_rings ? grid.inner : grid.outer)[0].top_mass;
  motion_[kVertical * stride_ + first_] = motion_[kVerticalRate * stride_ + first_] =
      float(1 / (std::numbers::pi * grid.radii[0] * grid.radii[0] * top_mass));
}

void StruckPlate::advance(std::size_t steps, std::span<const std::size_t> rings, float* out) {
  if (std::ranges::any_of(rings, [&](std::size_t ring) { return ring >= rings_; }))
    throw InputError("a sensor lies outside the plate's grid");
  const PlateView plate{.rows = inner_rows_.size(),
                        .stride = stride_,
                        .crack_tip = crack_tip_,
                        .absorber = absorber_,
                        .inner_rows = inner_rows_.data(),
                        .outer_rows = outer_rows_.data(),
                        .per_area = per_area_.data(),
                        .radius_per_gap = radius_per_gap_.data(),
                        .viscosity = viscosity_.data(),
                        .motion = motion_.data(),
                        .normal = normal_.data(),
                        .shear = shear_.data()};
  const auto step_plate = kernels().step_plate;
  const float* const surface = motion_.data() + kVerticalRate * stride_ + first_;
  [[maybe_unused]] const SubnormalsFlushed flushed;
  for (std::size_t step = 0; step < steps; ++step) {
    for (const std::size_t ring : rings) *out++ = surface[ring];
    // Motion spreads by at most a ring a step.
    step_plate(plate, std::min(columns_, whole_vectors(first_ + ++steps_done_ + 1)));
  }
}

}  // namespace dkw
