#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/migrations/record_reader.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/saved_fields.hpp>
#include <span>
#include <string_view>

// The layout of each record in formats 1 to 3, and the fields of format 4 that it becomes. No type
// has the field "unused", so loading skips it.

namespace nashkit::detail {
namespace migrations {

inline void convert_method(RecordReader& reader) {
  constexpr std::string_view name = "Coordinated";
  reader.shape.is_coordinated =
      reader.read("method", 1)[0] == compute_checksum(Words(name.begin(), name.end()));
}

inline void convert_round(RecordReader& reader) {
  reader.read_each(
      {"number", "age", "position", "length", "hadamard", "step", "probe", "tikhonov", "noise"}, 1);
  reader.write_word("is_sequential", reader.version >= 3 ? reader.take(1)[0] : 0);
}

inline void convert_learner_state(RecordReader& reader) {
  reader.shape.dimension = reader.get_own_size("point");
  reader.shape.player_count = std::max<std::size_t>(reader.get_own_size("streams"), 1);
  reader.read_own_sizes({"point", "direction", "gradient", "gain", "random", "scale", "delta",
                         "cost", "flat", "settled"});
  if (reader.version >= 2) {
    reader.read_own_sizes({"units", "streams", "costs", "flats"});
  }
}

inline void convert_sign_probe(RecordReader& reader) {
  reader.read("slot or probe limit", 1);
  reader.read_each({"pivot", "inverse_delta"}, reader.shape.dimension);
  reader.read("widenings", reader.shape.player_count);
  if (reader.version >= 3) {
    reader.read("signs", reader.shape.dimension);
  }
  reader.write_word("has_signs", reader.version >= 3 ? reader.take(1)[0] : 0);
}

/// Formats 1 and 2 lack the direction, so the rest of an unfinished block probes nothing.
inline void convert_sphere_probe(RecordReader& reader) {
  if (reader.version >= 3) {
    reader.read("offset", reader.shape.dimension);
  }
}

inline void convert_block_estimator(RecordReader& reader) {
  reader.read_each({"product_sums", "direction_sums", "mean_gradient", "slopes"},
                   reader.shape.dimension);
  reader.read("count", 1);
  reader.read_each({"first_costs", "residual_sums", "cost_ranges", "residual_ranges"},
                   reader.shape.player_count);
  reader.read("unused", 2 * reader.shape.player_count);
}

inline void convert_tail_average(RecordReader& reader) {
  constexpr std::size_t span_count = 5;
  const std::uint64_t has_sums = reader.version >= 3 ? reader.take(1)[0] : 1;
  reader.write_word("has_sums", has_sums);
  reader.read("sums", has_sums == 0 ? 0 : span_count * reader.shape.dimension);
  reader.read("round_counts", span_count);
  reader.read("newest", 1);
}

/// Returns the base.
inline std::span<const std::uint64_t> read_iteration(RecordReader& reader, std::size_t size) {
  const bool has_limit = reader.read("move limit", 1)[0] !=
                         compute_checksum(Words{std::bit_cast<std::uint64_t>(infinity)});
  const std::span<const std::uint64_t> base = reader.read("iteration.base", size);
  reader.read("iteration.anchor", size);
  const auto previous = reader.take(has_limit || reader.version < 3 ? size : 0);
  reader.write("iteration.previous", previous.first(has_limit ? size : 0));
  reader.read_each({"iteration.point_sums", "iteration.base_sums", "iteration.base_square_sums"},
                   size);
  reader.read("iteration.step_count", 1);
  return base;
}

inline void read_adaptive_step(RecordReader& reader, std::size_t size) {
  read_iteration(reader, size);
  reader.read_each({"sizes", "gradient", "variance_sum", "earlier_variance_sum"}, size);
  reader.read("earlier_weight", 1);
  reader.read("squared_step_sum", size);
  if (reader.version >= 3) {
    reader.read("normal_cone_residual", size);
  } else {
    reader.read("unused", size);
    reader.write("normal_cone_residual", Words(size));
  }
}

inline void read_secant_rule(RecordReader& reader, std::size_t size) {
  const std::size_t player_count = size > 0 ? reader.shape.player_count : 0;
  const std::span<const std::uint64_t> base = read_iteration(reader, size);
  reader.read("tolerance", 1);
  reader.read_each({"settling.origin", "settling.distances", "unused"}, size);
  reader.read("settling.block_count", 1);
  for (std::size_t player = 0; player < player_count; ++player) {
    reader.read_each({"settling.players.speed", "unused"}, 1);
    reader.write_word("settling.players.is_settled", reader.version >= 3 ? reader.take(1)[0] : 0);
  }
  reader.read_each(
      {"sizes", "size_limits", "squared_moves", "squared_changes", "gradient", "unused"}, size);
  for (std::size_t player = 0; player < player_count; ++player) {
    reader.read("alignments", 1);
    reader.read("unused", 2);
  }
  reader.write("previous_point", reader.version >= 3 ? reader.take(size) : base);
}

/// Before format 3 both rules had state, and the adaptive one existed only in `Coordinated`.
inline void convert_secant_step(RecordReader& reader) {
  constexpr std::uint64_t secant = 1;
  constexpr std::uint64_t adaptive = 2;
  const bool has_rule = reader.version >= 3;
  std::uint64_t rule = has_rule ? reader.take(1)[0] : secant;
  reader.prefix = ".secant";
  read_secant_rule(reader, rule == secant ? reader.shape.dimension : 0);
  reader.prefix = ".adaptive";
  if (has_rule) {
    read_adaptive_step(reader, rule == adaptive ? reader.shape.dimension : 0);
  } else if (reader.shape.is_coordinated) {
    read_adaptive_step(reader, reader.shape.dimension);
    rule = reader.take(1)[0] == 0 ? adaptive : secant;
  }
  reader.prefix = {};
  reader.write_word("rule", rule);
  reader.write("tolerance", reader.fields[".secant.tolerance"].words);
  reader.write("move limit", reader.fields[".secant.move limit"].words);
}

inline void convert_dual_learner(RecordReader& reader) {
  const std::size_t side_count = reader.get_own_size("prices");
  reader.read_each({"slack_sum", "prices", "units"}, side_count);
  reader.read("count", 1);
  reader.read("unused", 2 * side_count);
}

/// Before format 3 each player was a batch of its own.
inline void convert_population(RecordReader& reader) {
  const bool has_batches = reader.version >= 3 && reader.take(1)[0] == 0;
  reader.write_word("batch_dimension", has_batches ? 2048 : 1);
  if (reader.version >= 3) {
    reader.read("list of neighbors", 1);
  }
}

inline void convert_run(RecordReader& reader) {
  constexpr std::uint64_t noise_play_count = 8;
  constexpr std::uint64_t play_phase = 0;
  constexpr std::uint64_t noise_phase = 3;
  const std::size_t dimension = reader.get_own_size("action");
  reader.read_each({"error_estimator.older", "error_estimator.newer"}, dimension);
  reader.read_each({"error_estimator.record_count", "error_estimator.next_round"}, 1);
  const std::span<const std::uint64_t> action = reader.read("action", dimension);
  const std::uint64_t round_count = reader.read("round_count", 1)[0];
  reader.read_each({"has_acted", "final_status"}, 1);
  std::uint64_t phase = play_phase;
  if (const std::size_t player_count = reader.get_own_size("noise_estimator.deviations");
      player_count > 0) {
    reader.prefix = ".noise_estimator";
    reader.read_each({"start", "end"}, dimension);
    reader.read("readings", player_count * noise_play_count);
    reader.read_each({"deviations", "variations", "is_resolved"}, player_count);
    phase = reader.read("play_count", 1)[0] < noise_play_count ? noise_phase : phase;
    reader.read("spacing", 1);
    reader.prefix = {};
    reader.read_each({"next_noise_round", "noise"}, 1);
  }
  if (reader.version == 1) {
    reader.write_word("phase", phase);
    reader.write("backtracking.finite_profile", action);
    reader.write_word("backtracking.has_finite_play", round_count > 0 ? 1 : 0);
    return;
  }
  const std::uint64_t task = reader.take(2)[0];  // the second word equals the round count
  reader.write_word("phase", task == play_phase ? phase : task);
  reader.read("last_check_round", 1);
  reader.read("backtracking.finite_profile", dimension);
  reader.read_each(
      {"backtracking.level", "backtracking.has_finite_play", "has_jumps", "verified_error"}, 1);
}

inline void convert_gp_rule(RecordReader& reader) {
  reader.read("feature or memory", 1);
  for (const std::string_view name :
       {"centers", "context", "model.recent_points", "model.merged_points", "model.recent_values",
        "model.merged_values", "model.weights", "model.length_scales"}) {
    const std::span<const std::uint64_t> shape = reader.read(name, 2);
    reader.read(name, shape[0] * shape[1]);
  }
  reader.read_each({"model.variance", "model.noise_variance", "model.count", "model.next_fit"}, 1);
  reader.read_own_sizes({"probabilities", "losses", "counts", "cells", "cell", "settled_count"});
}

struct Converter {
  std::string_view kind;
  void (*convert)(RecordReader&);
};

inline constexpr std::array converters{
    Converter{"Method", convert_method},
    Converter{"Round", convert_round},
    Converter{"LearnerState", convert_learner_state},
    Converter{"BlockSchedule",
              [](RecordReader& reader) { reader.read_own_sizes({"schedule", "budget"}); }},
    Converter{"SignProbe", convert_sign_probe},
    Converter{"SphereProbe", convert_sphere_probe},
    Converter{"DifferenceEstimator",
              [](RecordReader& reader) { reader.read_own_sizes({"previous_costs"}); }},
    Converter{"BlockEstimator", convert_block_estimator},
    Converter{
        "WashoutEstimator",
        [](RecordReader& reader) { reader.read_own_sizes({"washout or max_step", "mean_costs"}); }},
    Converter{"OptimisticStep", [](RecordReader& reader) { reader.read_own_sizes({"base"}); }},
    Converter{"AdaptiveStep",
              [](RecordReader& reader) { read_adaptive_step(reader, reader.shape.dimension); }},
    Converter{"SecantStep", convert_secant_step},
    Converter{"TailAverage", convert_tail_average},
    Converter{"DualLearner", convert_dual_learner},
    Converter{"Population", convert_population},
    Converter{"Pricing", [](RecordReader& reader) { reader.read_own_sizes({"unit_prices"}); }},
    Converter{"Run", convert_run},
    Converter{"Player",
              [](RecordReader& reader) { reader.read_own_sizes({"action", "is_waiting"}); }},
    Converter{"DualPlayer",
              [](RecordReader& reader) {
                if (reader.version >= 3) {
                  reader.read("shared limit", 1);
                }
              }},
    Converter{"FinitePlayer",
              [](RecordReader& reader) {
                reader.read_own_sizes(
                    {"random", "strategy_sum", "round_count", "action", "is_waiting"});
              }},
    Converter{"Exp3",
              [](RecordReader& reader) {
                reader.read_own_sizes({"range or horizon", "losses", "probabilities"});
              }},
    Converter{"TsallisRule",
              [](RecordReader& reader) {
                reader.read_own_sizes({"memory", "gaps", "roots", "probabilities"});
                reader.read_each({"count", "mean", "lowest", "highest", "scale", "unused"}, 1);
              }},
    Converter{"GpRule", convert_gp_rule}};

}  // namespace migrations

/// A kind with no converter did not exist in the positional formats, so it gets no fields.
inline void convert_record(std::string_view kind, RecordReader& reader) {
  for (const migrations::Converter& converter : migrations::converters) {
    if (converter.kind == kind) {
      converter.convert(reader);
    }
  }
}

}  // namespace nashkit::detail
