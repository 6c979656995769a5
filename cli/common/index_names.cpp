#include "common/index_names.h"

#include <algorithm>

#include "lockstep/index.h"

namespace lockstep::cli {

std::vector<std::string> index_files(const std::vector<std::string>& values) {
  std::vector<std::string> files;
  const auto add = [&](const std::string& name) {
    const std::string file = name.empty() ? default_index_file() : name;
    if (std::ranges::count(files, file) == 0) files.push_back(file);
  };
  for (const std::string& value : values) {
    std::string name;
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (value[i] == ':') {
        add(name);
        name.clear();
      } else {
        name += value[i] == '\\' && i + 1 < value.size() ? value[++i] : value[i];
      }
    }
    add(name);
  }
  if (files.empty()) add("");
  return files;
}

}  // namespace lockstep::cli
