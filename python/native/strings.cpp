// Python's and NumPy's strings to and from a column's layout: offsets into UTF-8 text.
#include <utf8proc.h>

#include <array>

#include "arrays.h"
#include "module.h"

namespace lockstep::python {
namespace {

// Lone surrogates, as in undecodable file names, keep their place in the order of code points.
constexpr const char* kSurrogates = "surrogatepass";

struct Packed {
  std::vector<std::uint64_t> offsets = {0};
  std::vector<std::uint8_t> text;

  void append(const void* bytes, std::size_t size) {
    const auto* const first = static_cast<const std::uint8_t*>(bytes);
    text.insert(text.end(), first, first + size);
  }
  void end_row() { offsets.push_back(text.size()); }
};

void append_text(Packed& packed, nb::handle text) {
  if (PyUnicode_IS_ASCII(text.ptr())) {
    return packed.append(PyUnicode_DATA(text.ptr()), PyUnicode_GET_LENGTH(text.ptr()));
  }
  const auto encoded =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", kSurrogates));
  if (!encoded.is_valid()) throw nb::python_error();
  packed.append(encoded.data(), encoded.size());
}

// An item of another type becomes a null. Returns the offsets, the text and the validity.
nb::tuple pack_objects(const nb::list& items, bool are_bytes) {
  Packed packed;
  std::vector<std::uint8_t> valid;
  for (const nb::handle item : items) {
    valid.push_back(are_bytes ? nb::isinstance<nb::bytes>(item) : nb::isinstance<nb::str>(item));
    if (valid.back() != 0 && are_bytes) {
      packed.append(PyBytes_AS_STRING(item.ptr()), PyBytes_GET_SIZE(item.ptr()));
    } else if (valid.back() != 0) {
      append_text(packed, item);
    }
    packed.end_row();
  }
  return nb::make_tuple(to_numpy(std::move(packed.offsets)), to_numpy(std::move(packed.text)),
                        to_numpy(std::move(valid)));
}

// Each row is a string of bytes or of code points, padded with zeros.
template <class Unit>
nb::tuple pack_padded(const nb::ndarray<const Unit, nb::ndim<2>, nb::c_contig>& rows) {
  Packed packed;
  without_gil([&] {
    for (std::size_t i = 0; i < rows.shape(0); ++i) {
      const Unit* const row = rows.data() + i * rows.shape(1);
      std::size_t length = rows.shape(1);
      while (length != 0 && row[length - 1] == 0) --length;
      if constexpr (sizeof(Unit) == 1) {
        packed.append(row, length);
      } else {
        for (const Unit point : std::span(row, length)) {
          std::array<std::uint8_t, 4> bytes{};
          const auto count = utf8proc_encode_char(static_cast<std::int32_t>(point), bytes.data());
          for (int byte = 0; byte < count; ++byte) packed.text.push_back(bytes[byte]);
        }
      }
      packed.end_row();
    }
  });
  return nb::make_tuple(to_numpy(std::move(packed.offsets)), to_numpy(std::move(packed.text)));
}

nb::list unpack_strings(const HostArrayOf<std::uint64_t>& offsets,
                        const HostArrayOf<std::uint8_t>& text, bool are_bytes) {
  nb::list strings;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    const auto* const first = reinterpret_cast<const char*>(text.data()) + offsets.data()[i - 1];
    const auto size = static_cast<Py_ssize_t>(offsets.data()[i] - offsets.data()[i - 1]);
    const nb::object string = nb::steal(are_bytes ? PyBytes_FromStringAndSize(first, size)
                                                  : PyUnicode_DecodeUTF8(first, size, kSurrogates));
    if (!string.is_valid()) throw nb::python_error();
    strings.append(string);
  }
  return strings;
}

}  // namespace

void bind_strings(nb::module_& module) {
  module.def("pack_objects", pack_objects);
  module.def("pack_padded_bytes", pack_padded<std::uint8_t>);
  module.def("pack_padded_text", pack_padded<std::uint32_t>);
  module.def("unpack_strings", unpack_strings);
}

}  // namespace lockstep::python
