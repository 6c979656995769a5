#include "sort/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

constexpr std::size_t kLongestHeader = std::size_t{1} << 20;
constexpr std::size_t kMostAxes = 64;
constexpr std::size_t kDataAlignment = 64;
constexpr std::string_view kSaveAgain = "save the array again with numpy.save";

[[noreturn]] void refuse(const InputFile& file, std::string_view cause,
                         std::string_view next_step) {
  throw Error(Error::Kind::InvalidArgument,
              fmt::format("{}: {}; {}", file.name(), cause, next_step));
}

// The header is a Python dictionary. Writers differ in its quotes, spaces, commas and order.
class HeaderParser {
 public:
  HeaderParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> seen;
    expect("{");
    while (!skip("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        header.type = element_type();
      } else if (key == "shape") {
        header.shape = shape();
      } else if (key == "fortran_order") {
        header.fortran_order = skip("True");
        if (!header.fortran_order) expect("False");
      } else {
        malformed(fmt::format("it has the unknown key '{:.40}'", key));
      }
      seen.insert(key);
      expect_comma_unless_at("}");
    }
    if (seen.size() != 3) malformed("it lacks one of descr, fortran_order and shape");
    return header;
  }

 private:
  [[noreturn]] void malformed(std::string_view how) const {
    refuse(file_, fmt::format("the .npy header is malformed: {}", how), kSaveAgain);
  }

  bool is_at(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    return rest_.starts_with(token);
  }

  bool skip(std::string_view token) {
    if (!is_at(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!skip(token)) malformed(fmt::format("'{}' is missing", token));
  }

  void expect_comma_unless_at(std::string_view end) {
    if (!is_at(end)) expect(",");
  }

  std::string_view quoted() {
    skip("u");  // Python 2 marks text so.
    const std::size_t end = is_at("'") || is_at("\"") ? rest_.find(rest_[0], 1) : rest_.npos;
    if (end == rest_.npos) malformed("a quoted string is missing");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  ElementType element_type() {
    if (is_at("["))
      refuse(file_, "it holds a structured array", "save the field to sort by itself");
    const std::string_view descr = quoted();
    const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
    if (code.size() != 2 || code.find_first_of("uif") != 0 || (code[1] != '4' && code[1] != '8')) {
      refuse(file_, fmt::format("its type '{:.40}' is not supported", descr),
             "convert it to 32- or 64-bit integers or floats with astype");
    }
    const bool native_is_big = std::endian::native == std::endian::big;
    return {code[0], code[1] == '4' ? 4u : 8u,
            descr[0] == '>' || (descr[0] != '<' && native_is_big)};
  }

  std::vector<std::uint64_t> shape() {
    std::vector<std::uint64_t> lengths;
    expect("(");
    while (!skip(")")) {
      if (lengths.size() == kMostAxes)
        malformed(fmt::format("it has more than {} axes", kMostAxes));
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), lengths.emplace_back());
      if (error != std::errc()) malformed("its shape is not a list of lengths");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      skip("L");  // Python 2 marks long integers so.
      expect_comma_unless_at(")");
    }
    return lengths;
  }

  const InputFile& file_;
  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  const std::string magic = file.read_text(kNpyMagic.size());
  if (magic.empty()) refuse(file, "it is empty", kSaveAgain);
  if (magic.starts_with("PK\x03\x04")) {
    refuse(file, "it is a zip archive such as .npz, not a .npy file",
           "unzip it, and sort one array");
  }
  if (!kNpyMagic.starts_with(magic))
    refuse(file, "it is not a .npy file", "for raw binary, give --type");
  const auto read_exactly = [&](std::size_t size) {
    std::string text = file.read_text(size);
    if (text.size() != size) refuse(file, "it is truncated inside its .npy header", kSaveAgain);
    return text;
  };

  const std::string version = read_exactly(2);
  const auto major = static_cast<unsigned char>(version[0]);
  if (major < 1 || major > 3 || version[1] != 0) {
    refuse(file,
           fmt::format(".npy format version {}.{} is not supported", major,
                       static_cast<unsigned char>(version[1])),
           "save it as version 1.0, 2.0 or 3.0");
  }
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_exactly(major == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > kLongestHeader) {
    refuse(
        file,
        fmt::format("its .npy header of {} bytes is above the limit of {}", length, kLongestHeader),
        kSaveAgain);
  }
  return HeaderParser(file, read_exactly(length)).parse();
}

std::string npy_header_for(ElementType type, const std::vector<std::uint64_t>& shape) {
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 type.big_endian ? '>' : '<', type.kind, type.bytes,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t unpadded = kNpyMagic.size() + 4 + text.size() + 1;
  text.append((kDataAlignment - unpadded % kDataAlignment) % kDataAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() % 256),
                                          static_cast<char>(text.size() / 256)};
  return std::string(kNpyMagic) + version_and_length + text;
}

}  // namespace lockstep::cli
