// How the IPU would pack a vector's pointer and size. Here they all work alike, but for the alignment that they imply.
#pragma once

namespace poplar {
namespace layout {

enum class Vector { SPAN, SHORT_SPAN, ONE_PTR, SCALED_PTR32, SCALED_PTR64, SCALED_PTR128, COMPACT_PTR };
enum class VectorList { DELTAN, DELTANELEMENTS, COMPACT_DELTAN };

} // namespace layout

using VectorLayout = layout::Vector;
using VectorListLayout = layout::VectorList;

} // namespace poplar
