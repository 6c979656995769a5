#pragma once

#include <functional>
#include <string>

namespace lockstep::cli::selftest {

// Calls `use` with a new folder's path, and removes the folder afterwards. An error that escapes
// names the folder as "<folder>", since reports are pasted in public.
void with_temporary_folder(const std::function<void(const std::string& folder)>& use);

// Makes the folders above it too.
void write_file(const std::string& path, const std::string& contents);

std::string without_folder(std::string text, const std::string& folder);

}  // namespace lockstep::cli::selftest
