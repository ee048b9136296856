// One time step of elastic waves in a plate, in a single sweep: stresses are made from the displacements,
// used and dropped, so only displacements and velocities pass through memory.
#pragma once

#include "core/kernels.hpp"
#include "kernels/vector.hpp"

namespace dkw {
namespace {

class RowSweep {
  static constexpr size_t W = kLanes<float>;
  using V = Vec<float>;

 public:
  RowSweep(const PlateView& plate, size_t row)
      : plate_(plate),
        row_(plate.motion + row * kPlateFields * plate.stride),
        below_(row_ + kPlateFields * plate.stride) {}

  // A vector's radial motion needs the stress just outside it, so it is finished one turn late.
  template <bool kAbsorbs>
  void advance(const PlateRow row, size_t start, size_t stop) {
    for (size_t i = start; i < stop; i += W) {
      const V q = load<V>(field(kRadial) + i), w = load<V>(field(kVertical) + i);
      const V q_rate = load<V>(field(kRadialRate) + i), w_rate = load<V>(field(kVerticalRate) + i);
      const float* const w_below = below_ + kVertical * plate_.stride + i;
      const V per_area = load<V>(plate_.per_area + i), per_gap = load<V>(plate_.radius_per_gap + i);

      const V spread = per_area * (q - inner(last_q_, q)), stretch = load<V>(w_below) - w;
      V radial = row.radial_by_spread * spread + row.radial_by_stretch * stretch;
      const V normal = row.normal_by_spread * spread + row.normal_by_stretch * stretch;
      const V shear_below = row.shear_by_slide * (load<V>(below_ + kRadial * plate_.stride + i) - q) +
                            row.shear_by_tilt * (per_gap * (load<V>(w_below + 1) - load<V>(w_below)));
      const V normal_above = load<V>(plate_.normal + i), shear_above = load<V>(plate_.shear + i);
      store(plate_.normal + i, normal);
      store(plate_.shear + i, shear_below);

      V lift = row.lift_by_shear * (shear_above - inner(last_shear_, shear_above));
      if constexpr (kAbsorbs) {
        const V viscosity = load<V>(plate_.viscosity + i);
        radial += viscosity * per_area * (q_rate - inner(last_q_rate_, q_rate));
        const V drag = viscosity * per_gap * (load<V>(field(kVerticalRate) + i + 1) - w_rate);
        lift += drag - inner(last_drag_, drag);
        last_drag_ = drag;
      }
      const V new_w_rate = w_rate + row.lift_by_normal * (normal - normal_above) + per_area * lift;
      store(field(kVerticalRate) + i, new_w_rate);
      store(field(kVertical) + i, w + new_w_rate);

      finish(i, radial);
      pending_q_rate_ = q_rate + row.push_by_shear * (shear_below - shear_above);
      last_q_ = q, last_q_rate_ = q_rate, last_radial_ = radial, last_shear_ = shear_above;
      last_per_gap_ = per_gap;
    }
  }

  // Moves the vector that ends at column `end`.
  void finish(size_t end, V next_radial) {
    const V outer = shuffle<W>(last_radial_, next_radial, [](size_t lane) { return lane + 1; });
    const V rate = pending_q_rate_ + last_per_gap_ * (outer - last_radial_);
    store(field(kRadialRate) + end - W, rate);
    store(field(kRadial) + end - W, last_q_ + rate);
  }

 private:
  float* field(PlateField which) const { return row_ + which * plate_.stride; }

  // Each lane's neighbour towards the axis.
  static V inner(V last, V current) {
    return shuffle<W>(last, current, [](size_t lane) { return lane + W - 1; });
  }

  const PlateView plate_;
  float *const row_, *const below_;
  V last_q_{}, last_q_rate_{}, last_radial_{}, last_shear_{}, last_drag_{}, last_per_gap_{},
      pending_q_rate_{};
};

DKW_FLATTEN void step_plate(const PlateView& plate, size_t reached) {
  const size_t tip = smaller(plate.crack_tip, reached), edge = smaller(plate.absorber, reached);
  std::memset(plate.normal, 0, reached * sizeof(float));
  std::memset(plate.shear, 0, reached * sizeof(float));
  for (size_t row = 0; row < plate.rows; ++row) {
    RowSweep sweep(plate, row);
    sweep.advance<false>(plate.inner_rows[row], kMaxLanes, tip);
    sweep.advance<false>(plate.outer_rows[row], tip, edge);
    sweep.advance<true>(plate.outer_rows[row], edge, reached);
    sweep.finish(reached, Vec<float>{});
  }
}

}  // namespace
}  // namespace dkw
