// PopLibs marks the vertices that also have a form in assembly. Here the C++ is always the one that runs.
#pragma once

#define IS_EXTERNAL_CODELET(...) static constexpr bool isExternalCodelet = false
