#pragma once

#include <cstring>

#include "algorithms/dedup/engine.h"
#include "algorithms/lines/reference.h"
#include "support/test_device.h"

namespace lockstep::testing {

using reference::Strings;

inline std::string joined(const Strings& lines, char separator = '\n') {
  std::string text;
  for (const std::string& line : lines) text += line + separator;
  return text;
}

// A sink that appends to `lines`, and checks that the text and the ends agree.
inline LineSink collect_into(Strings& lines, char terminator = '\n') {
  return [&lines, terminator](const Lines& some) {
    Strings these;
    for (std::size_t i = 0; i < some.size(); ++i) these.emplace_back(some[i]);
    EXPECT_TRUE(joined(these, terminator) == some.text);
    lines.insert(lines.end(), these.begin(), these.end());
    return true;
  };
}

// Like a pipe that delivers at most `bytes` at a time.
inline TextInput trickled(std::string_view text, std::size_t bytes) {
  const auto read = [text, bytes](std::span<char> to) mutable {
    const std::size_t size = text.copy(to.data(), std::min(bytes, to.size()));
    text.remove_prefix(size);
    return size;
  };
  return TextInput::reader(read, "the pipe");
}

inline Strings read_lines(const LineBuffers& buffers) {
  const std::vector<char> text = buffers.text.read();
  std::vector<std::uint32_t> ends = buffers.ends.read();
  ends.resize(buffers.count.read()[0]);
  Strings lines;
  collect_into(lines)({{text.data(), ends.empty() ? 0 : ends.back()}, ends});
  return lines;
}

// Runs the engine with settings that the public API does not offer.
inline Strings run_engine(const Device& device, const dedup::Settings& settings, TextInput input,
                          dedup::Reading reading = {'\n'}) {
  Strings kept;
  std::make_shared<dedup::Engine>(device, settings)
      ->add(lines::Source::of(input), reading, collect_into(kept));
  return kept;
}

// `count` paths drawn from `distinct`, of many lengths.
inline Strings random_paths(std::size_t count, std::size_t distinct) {
  Strings paths;
  for (const std::uint32_t value : random_values<std::uint32_t>(count)) {
    const std::size_t id = value % distinct;
    paths.push_back("/usr/" + std::string(id % 70, 'x') + "/" + std::to_string(id));
  }
  return paths;
}

}  // namespace lockstep::testing
