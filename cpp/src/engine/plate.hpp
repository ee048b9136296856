// A plate of thickness T rings at 0.96 Cp / (2 T), where Cp is the P-wave speed.
#pragma once

#include <cmath>

#include "core/error.hpp"

namespace dkw {

inline constexpr double kShapeFactor = 0.96, kUsualWaveSpeedMS = 4000;

// Either may be 0 for not known. With no thickness the result is NaN; with no speed, a usual one is assumed.
inline double thickness_frequency_hz(double thickness_m, double wave_speed_m_s) {
  if (!(thickness_m == 0 || (thickness_m >= 0.01 && thickness_m <= 5)) ||
      !(wave_speed_m_s == 0 || (wave_speed_m_s >= 1000 && wave_speed_m_s <= 7000))) {
    throw InputError(
        "the thickness must be 0.01 to 5 m and the wave speed 1,000 to 7,000 m/s, where they are known; "
        "check their units");
  }
  const double speed_m_s = wave_speed_m_s > 0 ? wave_speed_m_s : kUsualWaveSpeedMS;
  return thickness_m > 0 ? kShapeFactor * speed_m_s / (2 * thickness_m) : NAN;
}

inline double echo_depth_m(double frequency_hz, double wave_speed_m_s) {
  return kShapeFactor * wave_speed_m_s / (2 * frequency_hz);
}

inline double implied_wave_speed_m_s(double thickness_m, double frequency_hz) {
  return 2 * thickness_m * frequency_hz / kShapeFactor;
}

}  // namespace dkw
