// The files in page/ and d3 as one page, which the build puts into the program (cmake/Page.cmake).
#pragma once

#include <string_view>

namespace heddle::report {

/// It still names its data, as ` src="exploration.json">`.
std::string_view emptyPage();

} // namespace heddle::report
