#include "simulator/machine/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <string_view>

#include "simulator/machine/machine.h"

namespace lockstep::simulator {
namespace {

std::optional<std::string> disassemble(std::string_view kernel) {
  const std::string command = fmt::format(R"("{}" "{}" "{}" {})", LOCKSTEP_DISASSEMBLE,
                                          LOCKSTEP_BUILD_DIR, LOCKSTEP_NVCC, kernel);
  FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return std::nullopt;
  std::string text;
  for (int c = std::getc(pipe); c != EOF; c = std::getc(pipe)) text += static_cast<char>(c);
  if (pclose(pipe) != 0) return std::nullopt;
  return text;
}

}  // namespace

bool has_machine_code() { return disassemble("").has_value(); }

namespace machine {
namespace {

using Labels = std::map<std::string_view, u32>;
using Words = std::vector<std::string_view>;

#define LOCKSTEP_NAME(name) #name,
const Words kOpcodeNames = {LOCKSTEP_OPCODES(LOCKSTEP_NAME)};
const Words kModifierNames = {LOCKSTEP_MODIFIERS(LOCKSTEP_NAME)};
#undef LOCKSTEP_NAME

u32 index_in(const Words& names, std::string_view name) {
  return static_cast<u32>(std::ranges::find(names, name) - names.begin());
}

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) words.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

u32 number(std::string_view text) {
  return static_cast<u32>(std::strtoll(std::string(text).c_str(), nullptr, 0));
}

bool take(std::string_view& word, std::string_view prefix) {
  if (!word.starts_with(prefix)) return false;
  word.remove_prefix(prefix.size());
  return true;
}

std::optional<u32> register_index(std::string_view word) {
  const u32 first = take(word, "U") ? kFirstUniformRegister : 0;
  if (!take(word, "R")) return std::nullopt;
  return word.starts_with("Z") ? kZeroRegister : first + number(word);
}

std::optional<u32> predicate_index(std::string_view word) {
  const u32 first = take(word, "U") ? kFirstUniformPredicate : 0;
  if (!take(word, "P")) return std::nullopt;
  return word == "T" ? kTruePredicate : first + number(word);
}

// Such as [R5+UR4+0x54], desc[UR4][R2.64+0x10] or c[0x2][R7].
Operand parse_address(std::string_view word) {
  Operand address{.kind = Operand::Kind::Address};
  if (word.starts_with("c[")) address.bank = number(word.substr(2));
  for (const std::string_view term : split(word.substr(word.rfind('[')), "[+]")) {
    if (const auto index = register_index(term)) {
      (address.index == kZeroRegister ? address.index : address.added) = *index;
    } else {
      address.value.fill(number(term));
    }
  }
  return address;
}

Special special_register(std::string_view word) {
  if (word == "SR_TID.X") return Special::Thread;
  if (word == "SR_CTAID.X") return Special::Group;
  if (word == "SR_LANEID") return Special::Lane;
  if (word == "SR_LTMASK") return Special::LowerLanes;
  if (word == "SRZ" || word == "SR_CgaCtaId") return Special::None;
  throw UnknownInstruction(fmt::format("the register {} is not modelled", word));
}

Operand parse_operand(std::string_view word, const Labels& labels) {
  if (word.ends_with("]")) return parse_address(word);
  std::string_view bare = word;
  Operand operand{.negated = take(bare, "-"),
                  .inverted = take(bare, "~") || take(bare, "!"),
                  .absolute = take(bare, "|")};
  if (const auto index = register_index(bare)) {
    operand.kind = Operand::Kind::Register;
    operand.index = *index;
    if (const auto at = bare.find(".B"); at != bare.npos)
      operand.byte = number(bare.substr(at + 2));
    return operand;
  }
  if (const auto index = predicate_index(bare)) {
    operand.kind = Operand::Kind::Predicate;
    operand.index = *index;
    return operand;
  }
  operand.negated = false;
  if (take(bare, "`(")) {
    operand.value.fill(labels.at(bare.substr(0, bare.size() - 1)));
  } else if (bare.starts_with("SR")) {
    operand.special = special_register(bare);
  } else if (bare.starts_with("0x") || take(bare, "B")) {
    operand.value.fill(number(word.starts_with("-") ? word : bare));
  } else if (bare.ends_with("NAN")) {
    operand.value.fill(word.starts_with("-") ? 0xFFC00000 : 0x7FC00000);
  } else {
    operand.value.fill(std::bit_cast<u32>(std::strtof(std::string(word).c_str(), nullptr)));
  }
  return operand;
}

Instruction parse_instruction(std::string_view text, const Labels& labels) {
  Words words = split(text.substr(0, std::min(text.find("(*"), text.find(';'))), " ,");
  Instruction instruction{.operands = {}, .text = fmt::format("{}", fmt::join(words, " "))};
  if (take(words[0], "@")) {
    instruction.guard_inverted = take(words[0], "!");
    instruction.guard = predicate_index(words[0]).value_or(kTruePredicate);
    words.erase(words.begin());
  }
  Words parts = split(words[0], ".");
  instruction.uniform = take(parts[0], "U");
  instruction.op = static_cast<Op>(index_in(kOpcodeNames, parts[0]));
  for (const std::string_view part : parts) {
    const u32 modifier = index_in(kModifierNames, part);
    if (modifier < kModifierNames.size()) instruction.modifiers |= u64{1} << modifier;
    if (part == "64" || part == "128") instruction.bytes = number(part) / 8;
    if (part == "U8" || part == "U16") instruction.bytes = number(part.substr(1)) / 8;
    if (part == "S8" || part == "S16") instruction.op = Op::Unknown;
  }
  for (std::size_t i = 1; i < words.size(); ++i) {
    instruction.operands.push_back(parse_operand(words[i], labels));
  }
  return instruction;
}

Listing parse_listing(std::string_view text) {
  Listing listing;
  Labels labels;
  Words code;
  std::string_view section;
  for (const std::string_view line : split(text, "\n")) {
    const Words words = split(line, " \t,");
    if (words.empty()) continue;
    const bool has_address = words[0].starts_with("/*") && words.size() > 1;
    if (words[0] == ".section") {
      section = words[1];
    } else if (section.starts_with(".nv.constant2") && has_address) {
      for (std::size_t i = 2; i < words.size(); ++i) {
        listing.jump_tables.push_back(static_cast<u8>(number(words[i])));
      }
    } else if (section.starts_with(".text") && has_address) {
      code.push_back(line.substr(line.find("*/") + 2));
    } else if (section.starts_with(".text") && line.ends_with(":")) {
      labels[line.substr(0, line.size() - 1)] = static_cast<u32>(code.size()) * kInstructionBytes;
    }
  }
  for (const std::string_view line : code) {
    listing.instructions.push_back(parse_instruction(line, labels));
  }
  return listing;
}

}  // namespace

const Listing& listing_of(const std::string& kernel) {
  static std::map<std::string, Listing> listings;
  if (const auto known = listings.find(kernel); known != listings.end()) return known->second;
  const std::optional<std::string> text = disassemble(kernel);
  if (!text) throw KernelFault(fmt::format("cannot disassemble the kernel {}", kernel));
  return listings[kernel] = parse_listing(*text);
}

}  // namespace machine
}  // namespace lockstep::simulator
