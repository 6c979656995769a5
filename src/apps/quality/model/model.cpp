// Finding a model, and applying the user's settings to it.
#include "apps/quality/model/model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "apps/quality/model_store.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

struct Setting {
  std::string key;
  std::string value;
};

// Settings are joined by colons. One that follows a path and sets nothing is part of that path.
std::vector<Setting> parse_settings(std::string_view description) {
  std::vector<Setting> settings;
  for (const std::string_view piece : split(description, ':')) {
    const std::size_t equals = piece.find('=');
    if (equals != std::string_view::npos) {
      settings.push_back(
          {std::string(piece.substr(0, equals)), std::string(piece.substr(equals + 1))});
    } else if (piece == "disable_clip" || piece == "enable_transform") {
      settings.push_back({std::string(piece), "true"});
    } else if (!settings.empty() && settings.back().key == "path") {
      settings.back().value.append(":").append(piece);
    } else {
      throw_error(ErrorKind::InvalidArgument,
                  "cannot read the model '{}'; write path=FILE or version=NAME", description);
    }
  }
  return settings;
}

std::string locate(const std::vector<Setting>& settings) {
  std::vector<Setting> sources = settings;
  std::erase_if(sources, [](const Setting& s) { return s.key != "path" && s.key != "version"; });
  if (sources.size() != 1) {
    throw_error(ErrorKind::InvalidArgument, "a model needs one path=FILE or one version=NAME");
  }
  if (sources[0].key == "path") return sources[0].value;
  if (std::optional<std::string> path = find_version(sources[0].value)) return *path;
  throw_missing_version(sources[0].value);
}

// A key is written bare as an XML attribute and as a CSV heading.
void check_key(const std::string& key) {
  const std::string letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_";
  if (key.find_first_of(letters) == 0 && key != "frameNum" &&
      key.find_first_not_of(letters + "0123456789.-") == std::string::npos) {
    return;
  }
  throw_error(ErrorKind::InvalidArgument,
              "'{}' cannot name a model; use a letter, then letters, digits, '_', '.' or '-'", key);
}

void apply(const Setting& setting, Model& model) {
  const std::string& key = setting.key;
  if (key == "path" || key == "version") return;
  if (key == "name") {
    check_key(setting.value);
    model.name = setting.value;
  } else if (key == "disable_clip") {
    if (parse_switch(key, setting.value)) model.clip.reset();
  } else if (key == "enable_transform") {
    if (parse_switch(key, setting.value)) model.transform.enabled = true;
  } else if (const std::size_t dot = key.find('.'); dot != std::string::npos) {
    const Metric metric = parse_feature(key.substr(0, dot)).metric;
    for (ModelInput& input : model.inputs) {
      if (input.feature.metric != metric) continue;
      set_option(input.feature, key.substr(dot + 1), setting.value);
    }
  } else {
    throw_error(ErrorKind::InvalidArgument,
                "a model has no setting '{}={}'; use path, version, name, disable_clip, "
                "enable_transform or FEATURE.OPTION",
                key, setting.value);
  }
}

}  // namespace

}  // namespace quality

VmafModel VmafModel::open(std::string_view description) {
  const auto settings = quality::parse_settings(description);
  const std::string file = quality::locate(settings);
  auto model = std::make_shared<quality::Model>(quality::read_model(file));
  model->file = file;
  for (const auto& setting : settings) quality::apply(setting, *model);
  VmafModel opened;
  opened.model_ = std::move(model);
  return opened;
}

bool VmafModel::is_installed(std::string_view version) {
  return quality::find_version(version).has_value();
}

const std::string& VmafModel::name() const { return model_->name; }
const std::string& VmafModel::file() const { return model_->file; }

}  // namespace lockstep
