#include "engine/zones.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace dkw {
namespace {

using Parts = std::vector<std::vector<std::size_t>>;

constexpr std::size_t kMostSampled = 2000;
constexpr double kThickestBands = -6, kThinnestBands = 4;
// Two areas of one real deck differ by nearly this much, and do well enough with one reference.
constexpr double kNotableDb = 4.5, kNotableBands = 1.5;
constexpr double kAlikeDb = 2.5, kAlikeBands = 0.7;
constexpr double kClearPeakDb = 3, kKeptPeakShare = 0.6;
// A smaller part may have been drawn around its own chance values, or around mild damage.
constexpr std::size_t kFewestNotableHits = 50;
// A wide, deep crack rings exactly as a thinner slab does. Only its extent tells them apart.
constexpr double kLeastThinShare = 0.25;

// How a part's sound concrete differs from the main part's: louder, and with its peak further up the bands.
struct Change {
  double gain_db = 0, bands = 0;

  bool within(Change other, double most_db, double most_bands) const {
    return std::abs(gain_db - other.gain_db) < most_db && std::abs(bands - other.bands) < most_bands;
  }
};

Reference learnt(std::span<const Signature> signatures, std::span<const std::uint32_t> flags,
                 const std::vector<std::size_t>& hits, double thickness_hz) {
  std::vector<Signature> sample;
  std::vector<std::uint32_t> its_flags;
  for (std::size_t i = 0; i < hits.size(); i += (hits.size() / kMostSampled) | 1) {
    sample.push_back(signatures[hits[i]]);
    its_flags.push_back(flags[hits[i]]);
  }
  return Reference::learn(sample, its_flags, thickness_hz);
}

double level_db(const Levels& levels, double band) { return mean_level_db(levels, band - 0.5, band + 0.5); }

// A thickness mode stands out in the ring, and outlasts the bands beside it; a sensor's resonance may only
// stand out.
bool keeps_the_peak(const Reference& part, const Reference& main, double bands) {
  const auto peaks_db = [](const Signature& typical, double band) {
    Levels lasting;
    std::ranges::transform(typical.ring, typical.strike, lasting.begin(), std::minus{});
    return std::pair(most_prominent(typical.ring, band - 0.6, band + 0.6).prominence_db,
                     most_prominent(lasting, band - 1, band + 1).prominence_db);
  };
  const auto [usual_db, usual_lasting_db] = peaks_db(main.typical, main.thickness_band);
  const auto [own_db, own_lasting_db] = peaks_db(part.typical, main.thickness_band + bands);
  return own_db >= std::max(kClearPeakDb, kKeptPeakShare * usual_db) &&
         (usual_lasting_db < kClearPeakDb || own_lasting_db >= kKeptPeakShare * usual_lasting_db);
}

// The whole spectrum has moved along the bands, or only grown louder, and kept its shape.
std::optional<Change> as_a_whole(const Reference& part, const Reference& main) {
  const double band = main.thickness_band, reach = main.has_thickness_peak ? 1 : 0;
  Change best;
  double least_misfit_db = INFINITY;
  for (double bands = reach * kThickestBands; bands <= reach * kThinnestBands; bands += 0.25) {
    double sum = 0, squares = 0, count = 0;
    for (const auto levels : {&Signature::strike, &Signature::ring}) {
      for (double at = std::max(band - 13, 6.0); at < band + 6.5; ++at, ++count) {
        const double gap_db = level_db(part.typical.*levels, at + bands) - level_db(main.typical.*levels, at);
        sum += gap_db, squares += gap_db * gap_db;
      }
    }
    const double misfit_db = std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2)));
    if (misfit_db < least_misfit_db) least_misfit_db = misfit_db, best = {sum / count, bands};
  }
  // The windows and the sensor do not move with it, so a long way fits less well.
  // With the peak in its place, a large change of level outweighs the difference between two real areas.
  const double by_gain_db = std::abs(best.bands) < kNotableBands ? 0.15 * std::abs(best.gain_db) : 0;
  if (least_misfit_db > 1.7 + 0.3 * std::abs(best.bands) + by_gain_db) return {};
  return best;
}

// Only the peak has moved, under the same sensor. A thicker slab yields less to the blow; damage yields more.
std::optional<Change> by_its_peak(const Reference& part, const Reference& main) {
  const double band = main.thickness_band;
  const double own = most_prominent(part.typical.ring, band + kThickestBands, band + kThinnestBands).band;
  if (!main.has_thickness_peak || std::abs(own - band) < kNotableBands) return {};
  const auto gap_db = [&](const Levels Signature::* levels, double from, double to) {
    return mean_level_db(part.typical.*levels, from, to) - mean_level_db(main.typical.*levels, from, to);
  };
  const double low = std::min(own, band), high = std::max(own, band);
  const double gain_db = gap_db(&Signature::strike, high + 2, high + 9);
  // A plate's give goes as the square of its thickness frequency, which is 2 dB a band.
  const double allowed_db = gain_db + 2 * (own - band) + 3.5;
  if (gap_db(&Signature::strike, low - 12, low - 4) > allowed_db ||
      gap_db(&Signature::ring, low - 12, low - 3) > std::max(allowed_db, gain_db + 2)) {
    return {};
  }
  return Change{gain_db, own - band};
}

// Nothing if damage is as good an explanation.
std::optional<Change> explained(const Reference& part, const Reference& main) {
  for (const auto change : {as_a_whole(part, main), by_its_peak(part, main)}) {
    if (change && (!main.has_thickness_peak || keeps_the_peak(part, main, change->bands))) return change;
  }
  return {};
}

struct Examined {
  std::vector<std::size_t> by_size;  // the parts that are large enough, the main one first
  std::vector<Reference> references;
  std::vector<std::optional<Change>> changes;

  Examined(std::span<const Signature> signatures, std::span<const std::uint32_t> flags, const Parts& parts,
           double thickness_hz)
      : references(parts.size()), changes(parts.size()) {
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (parts[part].size() < kFewestZoneHits) continue;
      by_size.push_back(part);
      references[part] = learnt(signatures, flags, parts[part], thickness_hz);
    }
    std::ranges::stable_sort(by_size, std::greater{}, [&](std::size_t part) {
      return std::pair(!references[part].doubtful, parts[part].size());
    });
    for (const std::size_t part : by_size)
      changes[part] = part == by_size[0] ? Change{} : explained(references[part], main());
  }

  const Reference& main() const { return references[by_size[0]]; }
};

Zoning one_zone(std::size_t hits) { return {{Zone{}}, std::vector<std::int32_t>(hits)}; }

Zoning zoning_of(const std::vector<Change>& changes, std::vector<std::int32_t> zone_of_hit,
                 const Reference& main) {
  Zoning zoning{
      {}, std::move(zone_of_hit), main.thickness_hz() * std::exp2(changes[0].bands / kBandsPerOctave)};
  for (const Change change : changes) {
    zoning.zones.push_back({change.gain_db - changes[0].gain_db,
                            std::exp2((changes[0].bands - change.bands) / kBandsPerOctave)});
  }
  return zoning;
}

}  // namespace

double gain_change_db(const Reference& later, const Reference& earlier) {
  const auto change = explained(later, earlier);
  return change && std::abs(change->bands) < kNotableBands ? change->gain_db : NAN;
}

Zoning find_zones(std::span<const Signature> signatures, std::span<const std::uint32_t> flags,
                  std::span<const Axis> axes, double thickness_hz) {
  const Partition partition(signatures, axes, nominal_band(thickness_hz));
  const Parts& parts = partition.parts();
  if (parts.size() < 2) return one_zone(signatures.size());
  Examined examined(signatures, flags, parts, thickness_hz);

  const auto share_as_thick_as = [&](Change change) {
    double hits = 0;
    for (const std::size_t part : examined.by_size) {
      const auto& other = examined.changes[part];
      if (other && other->within(change, INFINITY, kAlikeBands)) hits += double(parts[part].size());
    }
    return hits / double(signatures.size());
  };
  std::vector<bool> kept(parts.size());
  std::vector<std::size_t> order;
  bool is_notable = false;
  for (const std::size_t part : examined.by_size) {
    const auto& change = examined.changes[part];
    const bool could_be_a_crack = change && change->bands >= kNotableBands &&
                                  (thickness_hz > 0 || share_as_thick_as(*change) < kLeastThinShare);
    if (!change || could_be_a_crack) continue;
    kept[part] = true;
    order.push_back(part);
    is_notable |= parts[part].size() >= kFewestNotableHits && !change->within({}, kNotableDb, kNotableBands);
  }
  if (!is_notable) return one_zone(signatures.size());
  // With no thickness stated, the deck's own is the commonest.
  if (!(thickness_hz > 0)) {
    const auto usual = std::ranges::max_element(
        order, {}, [&](std::size_t part) { return share_as_thick_as(*examined.changes[part]); });
    std::rotate(order.begin(), usual, usual + 1);
  }

  std::vector<Change> zones;
  std::vector<std::int32_t> zone_of_part(parts.size()), zone_of_hit;
  for (const std::size_t part : order) {
    const Change change = *examined.changes[part];
    const auto alike =
        std::ranges::find_if(zones, [&](Change zone) { return zone.within(change, kAlikeDb, kAlikeBands); });
    zone_of_part[part] = std::int32_t(alike - zones.begin());
    if (alike == zones.end()) zones.push_back(change);
  }
  for (const std::size_t part : partition.nearest_kept(kept)) zone_of_hit.push_back(zone_of_part[part]);
  return zoning_of(zones, std::move(zone_of_hit), examined.main());
}

Zoning stated_zones(std::span<const Signature> signatures, std::span<const std::uint32_t> flags, Axis stated,
                    double thickness_hz) {
  Parts parts(std::size_t(std::ranges::max(stated)) + 1);
  for (std::size_t hit = 0; hit < stated.size(); ++hit) parts[std::size_t(stated[hit])].push_back(hit);
  const Examined examined(signatures, flags, parts, thickness_hz);
  if (examined.by_size.size() < 2) return one_zone(signatures.size());

  std::vector<Change> zones;
  std::vector<std::int32_t> zone_of_hit(signatures.size());
  for (const std::size_t part : examined.by_size) {
    const Reference &own = examined.references[part], &main = examined.main();
    if (!examined.changes[part] && own.doubtful) continue;
    for (const std::size_t hit : parts[part]) zone_of_hit[hit] = std::int32_t(zones.size());
    // The user may know of another sensor, which nothing here explains.
    zones.push_back(examined.changes[part].value_or(
        Change{gain_db(own.typical) - gain_db(main.typical), own.thickness_band - main.thickness_band}));
  }
  return zoning_of(zones, std::move(zone_of_hit), examined.main());
}

}  // namespace dkw
