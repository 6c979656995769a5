// The instructions that work on each lane's registers alone.
#include <algorithm>
#include <bit>
#include <cmath>

#include "simulator/machine/warp.h"

namespace lockstep::simulator::machine {
namespace {

using Operands = std::span<const Operand>;

f32 as_float(const Warp& warp, const Operand& operand, u32 lane) {
  const auto value = std::bit_cast<f32>(warp.bits(operand)[lane]);
  const f32 size = operand.absolute ? std::fabs(value) : value;
  return operand.negated ? -size : size;
}

// The predicates that follow the result, and take its carries.
std::size_t carries_out(Operands operands) {
  std::size_t count = 0;
  while (operands[1 + count].kind == Operand::Kind::Predicate) ++count;
  return count;
}

// A sum of words that keeps its carries.
class WordSum {
 public:
  void add(const Lanes& terms) {
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      low_[lane] += terms[lane];
      carries_[lane] += u32{low_[lane] < terms[lane]};
    }
  }
  void add_carry(LaneMask mask) {
    if (mask != 0) add(for_lanes([&](u32 lane) { return holds(mask, lane); }));
  }
  // A negated term is its complement plus one, which carries if the term is zero.
  void add(const Lanes& terms, const Operand& modifiers) {
    if (!modifiers.negated && !modifiers.inverted) return add(terms);
    add(for_lanes([&](u32 lane) { return ~terms[lane]; }));
    if (modifiers.negated) add_carry(kAllLanes);
  }

  void write(Warp& warp, Operands operands) const {
    warp.write(operands[0], low_);
    for (u32 i = 0; i < carries_out(operands); ++i) {
      warp.write_predicate(operands[1 + i].index,
                           lanes_where([&](u32 lane) { return carries_[lane] > i; }));
    }
  }

 private:
  Lanes low_ = {};
  Lanes carries_ = {};
};

void add_three(const Instruction& in, Warp& warp) {
  WordSum sum;
  for (const Operand& term : Operands(in.operands).subspan(1 + carries_out(in.operands))) {
    if (term.kind == Operand::Kind::Predicate) {
      sum.add_carry(warp.predicate(term));
    } else {
      sum.add(warp.bits(term), term);
    }
  }
  sum.write(warp, in.operands);
}

void shift_and_add(const Instruction& in, Warp& warp) {
  const Operands from = Operands(in.operands).subspan(1 + carries_out(in.operands));
  const bool has_high = in.has(Mod::HI) && !in.has(Mod::SX32);
  const u32 shift = from[has_high ? 3 : 2].value[0];
  const Lanes& low = warp.bits(from[0]);
  Lanes shifted = for_lanes([&](u32 lane) { return low[lane] << shift; });
  if (in.has(Mod::HI)) {
    shifted = for_lanes([&](u32 lane) {
      const u32 high = has_high ? warp.bits(from[2])[lane] : u32(i32(low[lane]) >> 31);
      return (u64{high} << 32 | low[lane]) << shift >> 32;
    });
  }
  WordSum sum;
  sum.add(shifted, from[0]);
  sum.add(warp.bits(from[1]), from[1]);
  if (in.has(Mod::X)) sum.add_carry(warp.predicate(from.back()));
  sum.write(warp, in.operands);
}

void multiply_and_add(const Instruction& in, Warp& warp) {
  const std::size_t carries = carries_out(in.operands);
  const Operands from = Operands(in.operands).subspan(1 + carries);
  const Lanes a = warp.integer(from[0]);
  const Lanes b = warp.integer(from[1]);
  const LaneMask carry_in = in.has(Mod::X) ? warp.predicate(from[3]) : 0;
  if (!in.has(Mod::WIDE) && !in.has(Mod::HI)) {
    const Lanes c = warp.integer(from[2]);
    return warp.write(in.operands[0], for_lanes([&](u32 i) {
                        return a[i] * b[i] + c[i] + u32{holds(carry_in, i)};
                      }));
  }
  Lanes low;
  Lanes high;
  LaneMask carry_out = 0;
  for (u32 i = 0; i < kWarpSize; ++i) {
    const u64 product = in.has(Mod::U32) ? u64{a[i]} * b[i] : u64(i64{i32(a[i])} * i32(b[i]));
    const u64 c = warp.wide(from[2], i);
    const u64 addend = from[2].negated ? -c : from[2].inverted ? ~c : c;
    const u64 sum = product + u64{holds(carry_in, i)} + addend;
    carry_out |= u32{sum < addend} << i;
    low[i] = u32(sum);
    high[i] = u32(sum >> 32);
  }
  if (in.has(Mod::WIDE)) warp.write(in.operands[0], low);
  warp.write(in.operands[0], high, in.has(Mod::WIDE) ? 1 : 0);
  if (carries != 0) warp.write_predicate(in.operands[1].index, carry_out);
}

// Any function of three bits, given by its truth table.
u32 look_up(u32 a, u32 b, u32 c, u32 table) {
  const auto pick = [](u32 choice, u32 clear, u32 set) { return clear ^ (choice & (clear ^ set)); };
  const auto by_c = [&](u32 row) { return pick(c, -(table >> row & 1), -(table >> row >> 1 & 1)); };
  return pick(a, pick(b, by_c(0), by_c(2)), pick(b, by_c(4), by_c(6)));
}

void logic(const Instruction& in, Warp& warp) {
  const bool tests = in.operands[0].kind == Operand::Kind::Predicate;
  const Operands o = Operands(in.operands).subspan(tests ? 1 : 0);
  const Lanes &a = warp.bits(o[1]), &b = warp.bits(o[2]), &c = warp.bits(o[3]);
  const u32 table = o[4].value[0];
  const Lanes result = for_lanes([&](u32 i) { return look_up(a[i], b[i], c[i], table); });
  warp.write(o[0], result);
  if (!tests) return;
  const LaneMask set = lanes_where([&](u32 i) { return result[i] != 0; });
  const LaneMask other = warp.predicate(o[5]);
  warp.write_predicate(in.operands[0].index, in.has(Mod::PAND) ? set & other : set | other);
}

void funnel_shift(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const Lanes &low = warp.bits(o[1]), &by = warp.bits(o[2]), &high = warp.bits(o[3]);
  const u32 width = in.has(Mod::U64) || in.has(Mod::S64) ? 64 : 32;
  const bool is_signed = in.has(Mod::S32) || in.has(Mod::S64);
  const bool wraps = in.has(Mod::W), left = in.has(Mod::L);
  const u32 kept = in.has(Mod::HI) ? 32 : 0;
  warp.write(o[0], for_lanes([&](u32 i) {
               const u32 shift = wraps ? by[i] & (width - 1) : std::min(by[i], width);
               const u64 both = u64{high[i]} << 32 | low[i];
               if (is_signed && !left) return u64(i64(both) >> std::min(shift, 63u)) >> kept;
               return shift == 64 ? 0 : (left ? both << shift : both >> shift) >> kept;
             }));
}

void compare(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  LaneMask less = 0, equal = 0, unordered = 0;
  if (in.op == Op::FSETP) {
    const auto a = [&](u32 i) { return as_float(warp, o[2], i); };
    const auto b = [&](u32 i) { return as_float(warp, o[3], i); };
    less = lanes_where([&](u32 i) { return a(i) < b(i); });
    equal = lanes_where([&](u32 i) { return a(i) == b(i); });
    unordered = lanes_where([&](u32 i) { return std::isunordered(a(i), b(i)); });
  } else {
    const Lanes &a = warp.bits(o[2]), &b = warp.bits(o[3]);
    const u32 sign = in.has(Mod::U32) ? 1u << 31 : 0;
    less = lanes_where([&](u32 i) { return i32(a[i] ^ sign) < i32(b[i] ^ sign); });
    equal = lanes_where([&](u32 i) { return a[i] == b[i]; });
  }
  const LaneMask greater = ~(less | equal | unordered);
  const auto is = [&](Mod ordered, Mod or_unordered, LaneMask where) {
    return in.has(ordered) ? where : in.has(or_unordered) ? where | unordered : 0;
  };
  LaneMask result = is(Mod::LT, Mod::LTU, less) | is(Mod::LE, Mod::LEU, less | equal) |
                    is(Mod::GT, Mod::GTU, greater) | is(Mod::GE, Mod::GEU, greater | equal) |
                    is(Mod::EQ, Mod::EQU, equal) | is(Mod::NE, Mod::NEU, less | greater);
  // The high words of a 64-bit comparison defer to the low words' result if they are equal.
  if (in.has(Mod::EX)) result = (result & ~equal) | (warp.predicate(o[5]) & equal);
  const LaneMask other = warp.predicate(o[4]);
  const auto combined = [&](LaneMask own) {
    return in.has(Mod::AND) ? own & other : in.has(Mod::OR) ? own | other : own ^ other;
  };
  warp.write_predicate(o[0].index, combined(result));
  warp.write_predicate(o[1].index, combined(~result));
}

// The last operand chooses the minimum if it is true, and the maximum otherwise.
void min_or_max(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const LaneMask wants_min = warp.predicate(o.back());
  const u32 sign = in.has(Mod::U32) ? 1u << 31 : 0;
  Lanes result = warp.integer(o[1]);
  for (std::size_t next = 2; next + 1 < o.size(); ++next) {
    const Lanes b = warp.integer(o[next]);
    if (in.op == Op::VIADDMNMX && next == 2) {
      result = for_lanes([&](u32 i) { return result[i] + b[i]; });
      continue;
    }
    result = for_lanes([&](u32 i) {
      const u32 takes_b = -u32{(i32(b[i] ^ sign) < i32(result[i] ^ sign)) == holds(wants_min, i)};
      return result[i] ^ ((result[i] ^ b[i]) & takes_b);
    });
  }
  if (in.has(Mod::RELU)) result = for_lanes([&](u32 i) { return std::max(i32(result[i]), 0); });
  warp.write(o[0], result);
}

u32 permute_bytes(u32 low, u32 selectors, u32 high) {
  u32 result = 0;
  for (u32 i = 0; i < 4; ++i, selectors >>= 4) {
    const auto byte = u32((u64{high} << 32 | low) >> 8 * (selectors & 7) & 0xFF);
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * i;
  }
  return result;
}

// The compiler also loads a constant as two halves, with a multiplication by zero.
u32 half_bits(u32 float_bits) {
  const f32 size = std::fabs(std::bit_cast<f32>(float_bits));
  const int exponent = size == 0 ? -14 : std::max(std::ilogb(size), -14);
  return (float_bits >> 31 << 15) + (u32(exponent + 14) << 10) +
         u32(std::lround(std::ldexp(size, 10 - exponent)));
}

f32 to_float(const Instruction& in, const Warp& warp, u32 lane) {
  const u32 word = warp.bits(in.operands[1])[lane];
  long double exact = in.has(Mod::U32) ? i64{word} : i64{i32(word)};
  if (in.has(Mod::U64)) exact = warp.wide(in.operands[1], lane);
  const auto nearest = static_cast<f32>(exact);
  return in.has(Mod::RP) && nearest < exact ? std::nextafter(nearest, INFINITY) : nearest;
}

// Truncates, and saturates.
u64 to_integer(const Instruction& in, f32 value) {
  if (std::isnan(value)) return 0;
  if (in.has(Mod::U64)) return value >= 0x1p64f ? ~u64{0} : u64(std::max(value, 0.0f));
  if (in.has(Mod::U32)) return u64(std::clamp<double>(value, 0, UINT32_MAX));
  return u64(i64(std::clamp<double>(value, INT32_MIN, INT32_MAX)));
}

void run_float(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const auto a = [&](u32 i) { return as_float(warp, o[1], i); };
  const auto b = [&](u32 i) { return as_float(warp, o[2], i); };
  const auto set = [&](auto function) {
    warp.write(o[0], for_lanes([&](u32 i) { return std::bit_cast<u32>(function(i)); }));
  };
  switch (in.op) {
    case Op::FADD:
      return set([&](u32 i) { return a(i) + b(i); });
    case Op::FMUL:
      return set([&](u32 i) { return a(i) * b(i); });
    case Op::FSEL:
      return set([&](u32 i) { return holds(warp.predicate(o[3]), i) ? a(i) : b(i); });
    case Op::FMNMX:
      return set([&](u32 i) {
        return holds(warp.predicate(o[3]), i) ? std::min(a(i), b(i)) : std::max(a(i), b(i));
      });
    case Op::MUFU:
      if (!in.has(Mod::RCP)) refuse(in);
      return set([&](u32 i) { return 1 / a(i); });
    case Op::I2F:
    case Op::I2FP:
      return set([&](u32 i) { return to_float(in, warp, i); });
    case Op::F2I: {
      const Lanes high = for_lanes([&](u32 i) { return to_integer(in, a(i)) >> 32; });
      set([&](u32 i) { return u32(to_integer(in, a(i))); });
      if (in.has(Mod::U64)) warp.write(o[0], high, 1);
      return;
    }
    case Op::HFMA2: {
      const u32 halves = half_bits(o[3].value[0]) << 16 | half_bits(o[4].value[0]);
      return set([&](u32) { return halves; });
    }
    default:
      refuse(in);
  }
}

void move_predicates(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const u32 chosen = o.back().value[0];
  Lanes bits = warp.bits(o[o.size() - 2]);
  for (u32 p = 0; p < kFirstUniformPredicate; ++p) {
    if ((chosen >> p & 1) == 0) continue;
    if (in.op == Op::R2P) {
      const u32 bit = 1u << (8 * o[1].byte + p);
      warp.write_predicate(p, lanes_where([&](u32 i) { return (bits[i] & bit) != 0; }));
    } else {
      const LaneMask set = warp.predicates[p];
      bits = for_lanes([&](u32 i) { return (bits[i] & ~(1u << p)) | u32{holds(set, i)} << p; });
    }
  }
  if (in.op == Op::P2R) warp.write(o[0], bits);
}

u32 low_bits(u32 count) { return count >= 32 ? ~0u : (1u << count) - 1; }

}  // namespace

void run_arithmetic(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const auto unary = [&](auto function) {
    const Lanes a = warp.integer(o[1]);
    warp.write(o[0], for_lanes([&](u32 i) { return function(a[i]); }));
  };
  const auto binary = [&](auto function) {
    const Lanes a = warp.integer(o[1]), b = warp.integer(o[2]);
    warp.write(o[0], for_lanes([&](u32 i) { return function(a[i], b[i], i); }));
  };
  switch (in.op) {
    case Op::IADD3:
      return add_three(in, warp);
    case Op::LEA:
      return shift_and_add(in, warp);
    case Op::IMAD:
      return multiply_and_add(in, warp);
    case Op::LOP3:
      return logic(in, warp);
    case Op::SHF:
      return funnel_shift(in, warp);
    case Op::ISETP:
    case Op::FSETP:
      return compare(in, warp);
    case Op::VIMNMX:
    case Op::VIMNMX3:
    case Op::VIADDMNMX:
      return min_or_max(in, warp);
    case Op::P2R:
    case Op::R2P:
      return move_predicates(in, warp);
    case Op::PLOP3:
      return warp.write_predicate(o[0].index, look_up(warp.predicate(o[2]), warp.predicate(o[3]),
                                                      warp.predicate(o[4]), o[5].value[0]));
    case Op::CS2R:
      if (in.bytes == 4) warp.write(o[0], {}, 1);
      return warp.write(o[0], {});
    case Op::MOV:
      return warp.write(o[0], warp.bits(o[1]));
    case Op::IABS:
      return unary([](u32 a) { return i32(a) < 0 ? -a : a; });
    case Op::POPC:
      return unary([](u32 a) { return std::popcount(a); });
    case Op::FLO:
      return unary([&](u32 a) {
        return a == 0 ? -1 : in.has(Mod::SH) ? std::countl_zero(a) : 31 - std::countl_zero(a);
      });
    case Op::BREV:
      return unary([](u32 a) { return lanes_where([&](u32 bit) { return holds(a, 31 - bit); }); });
    case Op::VIADD:
      return binary([](u32 a, u32 b, u32) { return a + b; });
    case Op::SEL:
      return binary([first = warp.predicate(o[3])](u32 a, u32 b, u32 i) {
        return b ^ ((a ^ b) & -u32{holds(first, i)});
      });
    case Op::PRMT:
      return binary([&](u32 a, u32 b, u32 i) { return permute_bytes(a, b, warp.bits(o[3])[i]); });
    case Op::BMSK:
      return binary(
          [](u32 first, u32 count, u32) { return first >= 32 ? 0 : low_bits(count) << first; });
    case Op::SGXT:
      return binary([&](u32 a, u32 count, u32) {
        const u32 sign = in.has(Mod::U32) ? 0 : low_bits(count) ^ low_bits(count) >> 1;
        return ((a & low_bits(count)) ^ sign) - sign;
      });
    default:
      return run_float(in, warp);
  }
}

}  // namespace lockstep::simulator::machine
