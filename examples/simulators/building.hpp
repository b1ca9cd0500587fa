#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <string>
#include <vector>

/// A winter week in a flat of two thermal zones, whose occupants come, go, cook and open the window
/// at random. The physics is a sketch: its purpose is to behave as agent-based building models do.
namespace building {

namespace nk = nashkit;

inline nk::Variables variables() {
  return {nk::Integer{"occupants", 1, 5},
          nk::Real{"hours away", 4, 11},
          nk::Real{"thermostat (C)", 18, 23},
          nk::Real{"setback (K)", 0, 5},
          nk::Real{"heater (kW)", 3, 8},
          nk::Real{"walls (W/K)", 60, 180},
          nk::Log{"leakage (1/h)", 0.1, 1.5},
          nk::Real{"glazing (m2)", 2, 12},
          nk::Real{"stuffy at (ppm)", 700, 1600},
          nk::Real{"appliances (W)", 80, 400},
          nk::Integer{"lamps", 3, 14}};
}

inline std::vector<std::string> output_names() {
  return {"heating (kWh/day)", "appliances (kWh/day)", "lighting (kWh/day)", "peak load (kW)",
          "living room (C)",   "bedroom (C)",          "CO2 (ppm)",          "window open (h/day)",
          "too cold (h/day)",  "occupied (h/day)"};
}

/// Made-up records. Like real meters and surveys they disagree a little, so no flat matches all
/// ten.
inline std::vector<double> records() {
  return {52, 5.5, 1.1, 5.6, 20.4, 16.9, 880, 1.0, 2.5, 17.5};
}

/// The variables, in their order.
struct Flat {
  double occupants, hours_away, thermostat, setback, heater, walls, leakage, glazing, stuffy,
      appliances, lamps;
};

class Week {
 public:
  Week(const Flat& flat, std::uint64_t seed)
      : flat_{flat}, random_{seed}, living_{flat.thermostat - 1}, bedroom_{flat.thermostat - 3} {}

  nk::Vector run() && {
    for (int day = 0; day < days; ++day) {
      live_through_day();
    }
    return totals_ / days;
  }

 private:
  static constexpr int days = 7;
  static constexpr int steps_per_day = 48;
  static constexpr double step = 24.0 / steps_per_day;  // hours
  static constexpr double volume = 200;                 // m3
  static constexpr double outdoor_co2 = 420;            // ppm
  enum Output : std::uint8_t {
    heating,
    appliances,
    lighting,
    peak,
    living,
    bedroom,
    co2,
    window,
    cold,
    occupied
  };

  struct Moment {
    double outdoors;  // C
    double sun;       // W/m2
    double people;    // at home
    bool awake;
  };

  void live_through_day() {
    const double weather = 4 + 1.5 * random_.normal();
    const double clearness = random_.uniform(0.3, 1.0);
    std::array<std::array<double, 2>, 5> outings{};
    for (int person = 0; person < flat_.occupants; ++person) {
      const double leaves = 8 + 0.8 * random_.normal();
      outings.at(person) = {leaves, leaves + flat_.hours_away + random_.normal()};
    }
    double highest_load = 0;
    for (int k = 0; k < steps_per_day; ++k) {
      const double hour = k * step;
      const double daylight = std::max(0.0, 1 - std::pow((hour - 12.5) / 4.5, 2));
      const auto away = std::ranges::count_if(
          outings, [&](const auto& out) { return out[0] <= hour && hour < out[1]; });
      const Moment now{.outdoors = weather - 1 + 5 * daylight,
                       .sun = 160 * clearness * daylight,
                       .people = flat_.occupants - static_cast<double>(away),
                       .awake = hour >= 6.5 && hour < 23};
      highest_load = std::max(highest_load, advance(now));
    }
    totals_[peak] += highest_load / 1000;
  }

  /// One step of the occupants, the air and the heat. Returns the electric load in watts.
  double advance(const Moment& now) {
    const bool active = now.awake && now.people > 0;
    const double urge = 1 / (1 + std::exp((flat_.stuffy - co2_) / 150));
    const bool airing = active && random_.uniform() < 0.6 * urge;
    const double devices =
        60 + (active ? flat_.appliances * std::sqrt(now.people) * random_.uniform(0.3, 1.7) : 0);
    const double lamps = active ? 15 * flat_.lamps * std::exp(-now.sun * flat_.glazing / 400) : 0;

    const double air_changes = flat_.leakage + (airing ? 1.5 : 0);
    const double balance =
        outdoor_co2 + 18000 * now.people / (volume * air_changes);  // 18 l/h each
    co2_ = balance + (co2_ - balance) * std::exp(-air_changes * step);

    // Each zone is one heat capacity (Wh/K). The heater is proportional, and stands in the living
    // room.
    const double setpoint = flat_.thermostat - (active ? 0 : flat_.setback);
    const double heater = 1000 * flat_.heater * std::clamp((setpoint + 1 - living_) / 2, 0.0, 1.0);
    const double losses = flat_.walls + 0.34 * volume * air_changes;  // W/K
    const double through_door = 150 * (living_ - bedroom_);
    const double bodies = 90 * now.people;
    living_ += step / 2500 *
               (0.85 * heater + devices + lamps + now.sun * flat_.glazing +
                (now.awake ? bodies : 0) - through_door - 0.6 * losses * (living_ - now.outdoors));
    bedroom_ += step / 1500 *
                (0.15 * heater + (now.awake ? 0 : bodies) + through_door -
                 0.4 * losses * (bedroom_ - now.outdoors));

    totals_[heating] += step * heater / 1000;
    totals_[appliances] += step * devices / 1000;
    totals_[lighting] += step * lamps / 1000;
    totals_[living] += living_ / steps_per_day;
    totals_[bedroom] += bedroom_ / steps_per_day;
    totals_[co2] += co2_ / steps_per_day;
    totals_[window] += airing ? step : 0;
    totals_[cold] += active ? step / (1 + std::exp(living_ - 19)) : 0;
    totals_[occupied] += now.people > 0 ? step : 0;
    return heater + devices + lamps;
  }

  Flat flat_;
  nk::Random random_;
  double living_;
  double bedroom_;
  double co2_ = 800;
  nk::Vector totals_ = nk::Vector::Zero(10);
};

/// One random week.
inline nk::Vector simulate(nk::VectorView x, std::uint64_t seed) {
  const Flat flat{.occupants = x[0],
                  .hours_away = x[1],
                  .thermostat = x[2],
                  .setback = x[3],
                  .heater = x[4],
                  .walls = x[5],
                  .leakage = x[6],
                  .glazing = x[7],
                  .stuffy = x[8],
                  .appliances = x[9],
                  .lamps = x[10]};
  return Week{flat, seed}.run();
}

/// The mean of the same `weeks` weeks at any point, for checking an answer.
inline nk::Vector mean_outputs(nk::VectorView x, int weeks = 256) {
  nk::Vector sum = simulate(x, 0);
  for (int week = 1; week < weeks; ++week) {
    sum += simulate(x, week);
  }
  return sum / weeks;
}

}  // namespace building
