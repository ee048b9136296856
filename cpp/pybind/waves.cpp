#include <pybind11/stl.h>

#include "rows.hpp"
#include "waves/struck_plate.hpp"

namespace dkw {
namespace {

using Table = std::vector<std::array<double, 7>>;

std::vector<Slice> slices_of(const Table& table) {
  std::vector<Slice> slices;
  for (const auto& [height, density, c11, c13, c33, top_mass, top_shear] : table)
    slices.push_back({height, density, c11, c13, c33, top_mass, top_shear});
  return slices;
}

py::array_t<float> strike_plate(const std::vector<double>& radii, const std::vector<double>& viscosity,
                                const Table& inner, const Table& outer, std::size_t inner_rings,
                                const std::vector<std::size_t>& rings, std::size_t steps) {
  StruckPlate plate({radii, viscosity, slices_of(inner), slices_of(outer), inner_rings});
  py::array_t<float> moved({steps, rings.size()});
  float* const out = moved.mutable_data();
  // In turns of a fraction of a second, so that Ctrl-C is heard.
  const std::size_t turn = 1 + 200'000'000 / (radii.size() * inner.size());
  for (std::size_t done = 0; done < steps; done += turn) {
    if (PyErr_CheckSignals()) throw py::error_already_set();
    const py::gil_scoped_release released;
    plate.advance(std::min(turn, steps - done), rings, out + done * rings.size());
  }
  return moved;
}

}  // namespace

void bind_waves(py::module_& module) { module.def("strike_plate", strike_plate); }

}  // namespace dkw
