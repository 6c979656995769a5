#include <fcntl.h>

#include "algorithms/lines/source.h"

namespace lockstep {

using lines::Source;

TextInput::TextInput(std::unique_ptr<Source> source) : source_(std::move(source)) {}
TextInput::TextInput(TextInput&&) noexcept = default;
TextInput& TextInput::operator=(TextInput&&) noexcept = default;
TextInput::~TextInput() = default;

TextInput TextInput::memory(std::string_view text) {
  return TextInput(std::make_unique<Source>(text));
}

TextInput TextInput::file(const std::string& path, FileAccess access) {
  runtime::Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const int number = opened.number();
  if (number < 0) lines::throw_unreadable(path, errno);
  return TextInput(std::make_unique<Source>(number, std::move(opened), path, access));
}

TextInput TextInput::descriptor(int descriptor, const std::string& name, FileAccess access) {
  return TextInput(std::make_unique<Source>(descriptor, runtime::Descriptor(), name, access));
}

TextInput TextInput::reader(Reader read, const std::string& name) {
  return TextInput(std::make_unique<Source>(std::move(read), name));
}

}  // namespace lockstep
