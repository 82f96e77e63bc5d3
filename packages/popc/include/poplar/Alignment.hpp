// Codelets include this for the alignments of fields, which here are all in the types of the fields.
#pragma once

#include <poplar/FieldTypes.hpp>
