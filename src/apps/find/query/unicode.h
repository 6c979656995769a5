// Characters and their folding, the same in every locale. Text may hold any bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::finding {

enum class Folding {
  None,
  Case,  // NFC(casefold(NFD(text))), with Unicode's full case folding.
  CaseAndAccents,
  AsciiCase,  // For a batch, which cannot turn to the host for Unicode's tables.
};

constexpr bool folds_by_unicode(Folding folding) {
  return folding == Folding::Case || folding == Folding::CaseAndAccents;
}

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// A byte that is not UTF-8 counts as one character: this private-use code, plus the byte.
inline constexpr char32_t kStrayByteBase = 0x10FF00;

struct Character {
  char32_t code;
  std::uint32_t size;
};

// None of these takes empty text.
Character first_wide_character(std::string_view text);
Character last_character(std::string_view text);
inline Character first_character(std::string_view text) {
  const char32_t lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  // Most alphabets take two bytes, and a call would cost more than reading those.
  if (lead >= 0xC2 && lead < 0xE0 && text.size() > 1 && (text[1] & 0xC0) == 0x80) {
    return {(lead & 0x1F) << 6 | (text[1] & 0x3F), 2};
  }
  return first_wide_character(text);
}

void append_character(char32_t code, std::string& text);

// The size of the first character with the marks that follow it. Clusters fold independently.
std::size_t first_cluster_size(std::string_view text);

// Slashes, NULs and stray bytes stay as they are, and folding makes no new ones.
void append_folded(std::string_view text, Folding folding, std::string& folded);
std::string fold(std::string_view text, Folding folding);

// NFC, so that a pattern's accented letter is one character however it was typed.
std::string compose(std::string_view text);

// As major * 65536 + minor * 256 + patch.
std::uint32_t unicode_version();

}  // namespace lockstep::finding
