#include "common/quoting.h"

#include <fmt/format.h>
#include <utf8proc.h>

namespace lockstep::cli {
namespace {

// Direction overrides count, since they can make one name look like another.
bool is_control(utf8proc_int32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The length of the printable character that starts `text`, or zero.
std::size_t printable_length(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  return length > 0 && !is_control(code) ? static_cast<std::size_t>(length) : 0;
}

std::string escape_byte(char byte) {
  switch (byte) {
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  }
}

std::string escape(std::string_view text, bool within_quotes) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t length = text.front() == '\t' && !within_quotes ? 1 : printable_length(text);
    if (length == 0) {
      escaped += escape_byte(text.front());
      text.remove_prefix(1);
      continue;
    }
    if (within_quotes && (text.front() == '\\' || text.front() == '\'')) escaped += '\\';
    escaped += text.substr(0, length);
    text.remove_prefix(length);
  }
  return escaped;
}

}  // namespace

std::string escape_controls(std::string_view text) { return escape(text, false); }

std::string quote_for_terminal(std::string_view name) {
  const bool is_plain = name.find('\t') == std::string_view::npos && escape(name, false) == name;
  return is_plain ? std::string(name) : "$'" + escape(name, true) + "'";
}

}  // namespace lockstep::cli
