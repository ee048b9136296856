// Axisymmetric elastic waves on a staggered grid of rings, after a blow on the axis.
#pragma once

#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "core/kernels.hpp"

namespace dkw {

// A row of cells, and the plane on top of it. Time is counted in steps.
struct Slice {
  double height, density;
  double c11, c13, c33;  // radial, cross and vertical stiffness
  double top_mass;       // what moves vertically with the plane, for each unit of area
  double top_shear;      // the plane's shear modulus; 0 on a free face
};

struct PlateGrid {
  std::span<const double> radii;      // each ring's outer radius
  std::span<const double> viscosity;  // each ring's, which absorbs what travels outwards
  // From the top down, ending in one with no height for the underside. The first `inner_rings` rings have
  // the inner slices, and no viscosity.
  std::span<const Slice> inner, outer;
  std::size_t inner_rings;
};

class StruckPlate {
 public:
  // At rest, but for a unit impulse on the first ring.
  explicit StruckPlate(const PlateGrid& grid);

  // Writes a row for each step: how far the surface of each of `rings` moved down in it.
  void advance(std::size_t steps, std::span<const std::size_t> rings, float* out);

 private:
  std::size_t rings_, first_, columns_, stride_, crack_tip_, absorber_, steps_done_ = 0;
  std::vector<PlateRow> inner_rows_, outer_rows_;
  Buffer<float> motion_, per_area_, radius_per_gap_, viscosity_, normal_, shear_;
};

}  // namespace dkw
