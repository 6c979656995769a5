#include "apps/find/path_filter.h"

#include <algorithm>

#include "apps/find/kernels/find_args.h"
#include "runtime/errors.h"

namespace lockstep::finding {

Matcher::Matcher(const PathQuery& query)
    : ignore_case(query.ignore_case), basename(query.basename) {
  for (std::string substring : query.substrings) {
    if (substring.size() > kMaxSubstringBytes) {
      throw_error(ErrorKind::Capacity, "a pattern of {} bytes is past the limit of {}; shorten it",
                  substring.size(), kMaxSubstringBytes);
    }
    if (basename && substring.find('/') != std::string::npos) matches_nothing = true;
    if (ignore_case) {
      for (char& byte : substring)
        byte = static_cast<char>(kernels::fold_case(static_cast<u8>(byte)));
    }
    if (!substring.empty()) substrings.push_back(std::move(substring));
  }
  // The longest is likely the rarest, and the first one tried rules out most lines.
  std::ranges::stable_sort(substrings, std::greater(), &std::string::size);
}

}  // namespace lockstep::finding
