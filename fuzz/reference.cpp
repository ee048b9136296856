// Any bytes as a reference; one that loads must save, load again and compare.
#include "core/error.hpp"
#include "engine/network_inputs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dkw::Reference reference;
  try {
    reference = dkw::Reference::from_text({reinterpret_cast<const char*>(data), size});
  } catch (const dkw::ModelError&) {
    return 0;
  }
  if (dkw::Reference::from_text(reference.to_text()).to_text() != reference.to_text()) __builtin_trap();
  float input[2 * dkw::kNetworkInputs];
  dkw::compare_for_network({reference.typical.ring, reference.typical.strike}, &reference, NAN, input);
  dkw::reference_for_network(reference, NAN, input + dkw::kNetworkInputs);
  for (const float value : input) {
    if (!std::isfinite(value)) __builtin_trap();
  }
  return 0;
}
