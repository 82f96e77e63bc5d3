// These are initialised as constants, and so are ready before any constructor of the program's runs.
#include <poplar/Type.hpp>

namespace poplar {

Type BOOL = Type::named("bool");
Type CHAR = Type::named("char");
Type SIGNED_CHAR = Type::named("signed char");
Type UNSIGNED_CHAR = Type::named("unsigned char");
Type SHORT = Type::named("short");
Type UNSIGNED_SHORT = Type::named("unsigned short");
Type INT = Type::named("int");
Type UNSIGNED_INT = Type::named("unsigned int");
Type LONG = Type::named("long");
Type UNSIGNED_LONG = Type::named("unsigned long");
Type LONGLONG = Type::named("long long");
Type UNSIGNED_LONGLONG = Type::named("unsigned long long");
Type QUARTER = Type::named("quarter");
Type QUARTER_METADATA = Type::named("quarter_metadata");
Type HALF = Type::named("half");
Type FLOAT = Type::named("float");

} // namespace poplar
