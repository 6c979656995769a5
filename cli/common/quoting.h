// Keeps users' bytes from acting on a terminal.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::cli {

// Replaces control characters other than tabs, and invalid UTF-8 by escapes such as \n and \x1B.
std::string escape_controls(std::string_view text);

// A name that needs no escapes stays as it is. Any other becomes $'...', which a shell reads back.
std::string quote_for_terminal(std::string_view name);

}  // namespace lockstep::cli
