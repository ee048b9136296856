#include "engine/zones.hpp"

#include <pybind11/stl.h>

#include "rows.hpp"

namespace dkw {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Returns each hit's zone, each zone's (gain_db, thickness_ratio), and the main zone's thickness frequency.
py::tuple zones(const Array<float>& signatures, const Array<std::uint32_t>& flags,
                const Array<std::int32_t>& steps, bool is_stated, double thickness_hz) {
  const auto count = std::size_t(flags.size());
  const std::span all_steps(steps.data(), std::size_t(steps.size()));
  if (count == 0 || std::size_t(signatures.size()) != count * 2 * kBandCount || steps.ndim() != 2 ||
      std::size_t(steps.shape(1)) != count || all_steps.empty() || std::ranges::min(all_steps) < 0) {
    throw InputError("each hit needs its signature, its flags and a step on each axis");
  }
  const std::span hits(reinterpret_cast<const Signature*>(signatures.data()), count);
  std::vector<Axis> axes;
  for (std::size_t first = 0; first < all_steps.size(); first += count)
    axes.push_back(all_steps.subspan(first, count));
  const Zoning zoning = [&] {
    const py::gil_scoped_release released;
    return is_stated ? stated_zones(hits, {flags.data(), count}, axes[0], thickness_hz)
                     : find_zones(hits, {flags.data(), count}, axes, thickness_hz);
  }();
  std::vector<std::pair<double, double>> changes;
  for (const Zone zone : zoning.zones) changes.emplace_back(zone.gain_db, zone.thickness_ratio);
  return py::make_tuple(Array<std::int32_t>(py::ssize_t(count), zoning.zone_of_hit.data()), changes,
                        zoning.thickness_hz);
}

}  // namespace

void bind_zones(py::module_& module) {
  module.def("zones", zones);
  module.def("gain_change_db", gain_change_db);
}

}  // namespace dkw
