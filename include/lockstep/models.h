// Installs Netflix's VMAF models where `VmafModel::open` finds them.
#pragma once

#include <string>
#include <vector>

namespace lockstep {

struct ModelListing {
  std::string name;        ///< As in "version=NAME".
  std::string file;        ///< Where it is found; empty if it is not installed.
  bool is_intact = false;  ///< Whether that file has the published SHA-256.
};

/// Every model that `install_models` knows.
std::vector<ModelListing> list_models();

struct InstallOptions {
  /// A URL or a folder, flat or laid out as Netflix/vmaf's "model" folder, which is the default.
  std::string source = {};
  /// By default, the user's data folder.
  std::string folder = {};
};

/// Installs those models, or all if none is named, and returns them. Nothing is installed unless
/// each has the right SHA-256. A file that is already right is not fetched again.
std::vector<ModelListing> install_models(const std::vector<std::string>& names = {},
                                         const InstallOptions& options = {});

}  // namespace lockstep
