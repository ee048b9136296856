// The core's twin of the graph that python/deckwave/echo/learning/physics_graph.py writes and explains.
#pragma once

#include "model/evaluator.hpp"

namespace dkw {

std::unique_ptr<const Evaluator> physics_network(const OnnxFile& file);

}  // namespace dkw
