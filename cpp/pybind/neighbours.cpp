#include <pybind11/stl.h>

#include <cstring>

#include "engine/pooling.hpp"
#include "rows.hpp"

namespace dkw {
namespace {

template <class T>
using Array = py::array_t<T, int(py::array::c_style) | int(py::array::forcecast) |
                                 py::detail::npy_api::NPY_ARRAY_ALIGNED_>;
using Logits = std::span<const double>;

constexpr py::ssize_t kNeighbours = 4 * kBlockNeighbours;
static_assert(sizeof(Blocks) == kNeighbours * sizeof(std::int32_t));

void add(NeighbourGrid& grid, const Array<double>& xy_steps) {
  if (xy_steps.ndim() != 2 || xy_steps.shape(1) != 2) throw InputError("places must be rows of x and y");
  for (py::ssize_t row = 0; row < xy_steps.shape(0); ++row)
    grid.add(xy_steps.at(row, 0), xy_steps.at(row, 1));
}

Array<std::int32_t> blocks_of(const NeighbourGrid& grid) {
  Array<std::int32_t> blocks(std::vector<py::ssize_t>{py::ssize_t(grid.size()), 4, kBlockNeighbours});
  for (std::int32_t point = 0; point < blocks.shape(0); ++point)
    std::memcpy(blocks.mutable_data(point), &grid.blocks(point), sizeof(Blocks));
  return blocks;
}

// The neighbourhoods of all the points of a survey, viewed in place.
class Pool {
 public:
  Pool(Array<std::int32_t> blocks, Array<int> block_size, Array<double> trust)
      : blocks_(std::move(blocks)), block_size_(std::move(block_size)), trust_(std::move(trust)) {
    const auto is_point = [&](std::int32_t point) { return point >= kNoPoint && point < size(); };
    if (block_size_.size() != size() || blocks_.size() != size() * kNeighbours ||
        !std::all_of(blocks_.data(), blocks_.data() + blocks_.size(), is_point))
      throw InputError("each point needs four blocks of other points, a block size and a trust");
  }

  py::ssize_t size() const { return trust_.size(); }

  // Returns rule(neighbourhood, logits) for each point, which has `columns` logits.
  template <class Rule>
  Array<double> each(const Array<double>& logits, py::ssize_t columns, Rule rule) const {
    if (logits.size() != size() * columns) throw InputError("each point needs its logits");
    Array<double> results(size());
    double* const result = results.mutable_data();
    const Logits all(logits.data(), std::size_t(logits.size()));
    in_parallel(std::size_t(size()), std::size_t(kNeighbours * columns), 1, [&](std::size_t point) {
      Neighbourhood around{point, {}, block_size_.data()[point], trust_.data()[point]};
      std::memcpy(&around.blocks, blocks_.data() + point * kNeighbours, sizeof(Blocks));
      result[point] = rule(around, all);
    });
    return results;
  }

  const bool* marks(const Array<bool>& is_repeated) const {
    if (is_repeated.size() != size()) throw InputError("each point is repeated or not");
    return is_repeated.data();
  }

 private:
  Array<std::int32_t> blocks_;
  Array<int> block_size_;
  Array<double> trust_;
};

Array<double> evidence(const Pool& pool, const Array<double>& logits) {
  return pool.each(logits, 1, [](const Neighbourhood& around, Logits all) { return around.evidence(all); });
}

Array<double> smoothed(const Pool& pool, const Array<double>& logits) {
  return pool.each(logits, 1, [](const Neighbourhood& around, Logits all) { return around.smoothed(all); });
}

Array<double> agreed(const Pool& pool, const Array<double>& logits) {
  const py::ssize_t columns = logits.shape(1);
  return pool.each(logits, columns, [&](const Neighbourhood& around, Logits all) {
    return around.agreed(all, std::size_t(columns));
  });
}

Array<double> confirmed(const Pool& pool, const Array<double>& logits, const Array<bool>& is_repeated) {
  return pool.each(logits, 1, [repeated = pool.marks(is_repeated)](const Neighbourhood& around, Logits all) {
    return around.confirmed(all, repeated[around.point]);
  });
}

Array<double> pooled(const Pool& pool, const Array<double>& logits, const Array<bool>& is_repeated,
                     const std::array<double, 3>& weights) {
  const bool* const repeated = pool.marks(is_repeated);
  return pool.each(logits, 1, [&](const Neighbourhood& around, Logits all) {
    return around.pooled(all, repeated[around.point], weights);
  });
}

}  // namespace

void bind_neighbours(py::module_& module) {
  py::class_<NeighbourGrid>(module, "NeighbourGrid")
      .def(py::init())
      .def("add", add)
      .def("blocks", blocks_of)
      .def("block_size", &NeighbourGrid::block_size);
  py::class_<Pool>(module, "Pool")
      .def(py::init<Array<std::int32_t>, Array<int>, Array<double>>())
      .def("evidence", evidence)
      .def("smoothed", smoothed)
      .def("agreed", agreed)
      .def("confirmed", confirmed)
      .def("pooled", pooled);
}

}  // namespace dkw
