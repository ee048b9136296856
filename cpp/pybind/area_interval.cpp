#include "engine/area_interval.hpp"

#include <cmath>

#include "rows.hpp"

namespace dkw {
namespace {

// A row for each point, with TestPoint's fields in their order.
void add_rows(AreaInterval& interval, const py::array_t<double, py::array::forcecast>& points) {
  if (points.ndim() != 2 || points.shape(1) != 9) throw InputError("give nine numbers for each point");
  const auto at = points.unchecked<2>();
  for (py::ssize_t i = 0; i < at.shape(0); ++i) {
    if (!(std::abs(at(i, 3)) < 1e15)) throw InputError("a point's part must be a whole number");
    interval.add({at(i, 0), at(i, 1), at(i, 2), std::int64_t(at(i, 3)), at(i, 4), at(i, 5), at(i, 6),
                  at(i, 7) != 0, at(i, 8) != 0});
  }
}

}  // namespace

void bind_area_interval(py::module_& module) {
  py::class_<ErrorModel>(module, "ErrorModel")
      .def(py::init<>())
      .def_readwrite("sharpness", &ErrorModel::sharpness)
      .def_readwrite("lean", &ErrorModel::lean)
      .def_readwrite("deck_sd", &ErrorModel::deck_sd)
      .def_readwrite("part_sd", &ErrorModel::part_sd)
      .def_readwrite("tile_sd", &ErrorModel::tile_sd)
      .def_readwrite("tile_m", &ErrorModel::tile_m);
  py::class_<Outlook>(module, "Outlook")
      .def_readonly("lean", &Outlook::lean)
      .def_readonly("deck_sd", &Outlook::deck_sd);
  py::class_<AreaInterval>(module, "AreaInterval")
      .def(py::init<double, const ErrorModel&>())
      .def("add", add_rows)
      .def("outlook", &AreaInterval::outlook)
      .def("shift_logit", &AreaInterval::shift_logit)
      .def("bounds", [](const AreaInterval& interval, const Outlook& outlook) {
        const auto [low, high] = interval.bounds(outlook);
        return py::make_tuple(low, high);
      });
}

}  // namespace dkw
