// Makes an index file anew or from an earlier one, up to the point where it would take its name.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "apps/find/index/build/replacement.h"
#include "apps/find/index/format/recipe.h"

namespace lockstep::indexing {

// What a watcher adds to a refresh. They are called from any thread.
struct RefreshHooks {
  // Before each pass over the folders.
  std::function<void(const Recipe&)> before_pass = {};
  // Before a folder is looked at, so that no later change is missed.
  std::function<void(const std::string& folder, bool follow_link)> before_folder = {};
  // May vouch for a folder whose stamp has changed.
  std::function<bool(const std::string& folder)> has_same_entries = {};
  bool keeps_missing_roots = false;
};

struct Draft {
  std::unique_ptr<Replacement> file;     // Null if the earlier one is up to date.
  std::optional<FileIdentity> replaces;  // Nothing if any file may be replaced.
  Recipe recipe;                         // Its sources and their spellings.
  IndexSummary summary;
};

Draft draft_index(const Device& device, const std::string& file, const IndexSources& sources,
                  const IndexListeners& listeners);

Draft draft_refresh(const Device& device, const std::string& file, const IndexChange& change,
                    const IndexListeners& listeners, const RefreshHooks& hooks = {});

}  // namespace lockstep::indexing
