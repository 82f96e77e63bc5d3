#include "codecs.hpp"

#include "types.hpp"

namespace emu {

using poplar::ProfileValue;

void Codec<ProfileValue>::write(Writer &out, const ProfileValue &value) {
  switch (value.type()) {
  case ProfileValue::Type::BOOL_:
    return out.boolean(value.asBool());
  case ProfileValue::Type::STRING:
    return out.string(value.asString());
  case ProfileValue::Type::NUMBER:
    return out.real(value.asDouble());
  case ProfileValue::Type::VECTOR:
    return emu::write(out, value.asVector());
  case ProfileValue::Type::MAP:
    return writeMap(out, value.asMap());
  }
}

ProfileValue Codec<ProfileValue>::read(const Value &value) {
  if (value.tag == Tag::String)
    return value.text;
  if (value.tag == Tag::Double)
    return value.real;
  if (value.tag == Tag::List)
    return emu::read<ProfileValue::Vector>(value);
  if (value.tag != Tag::Record)
    return value.tag == Tag::True;
  // Poplar's values have no null, so such a key is left out.
  ProfileValue::Map map;
  for (std::size_t i = 0; i < value.keys.size(); ++i)
    if (!value.items[i].isAbsent())
      map.emplace(value.keys[i], read(value.items[i]));
  return map;
}

void Codec<poplar::DebugContext>::write(Writer &out, const poplar::DebugContext &context) {
  if (context.nameAndId.empty())
    out.tag(Tag::Undefined);
  else
    emu::write(out, context.nameAndId);
}

poplar::DebugContext Codec<poplar::DebugContext>::read(const Value &value) {
  return {emu::read<poplar::DebugNameAndId>(value), "", poplar::SourceLocation()};
}

void Connections::write(Writer &out, poplar::ArrayRef<poplar::Graph::ConnectionDesc> connections) {
  using Form = poplar::Graph::ConnectionDesc::Form;
  out.record(connections.size());
  for (const auto &connection : connections) {
    out.string(connection.field);
    if (connection.form == Form::Edge)
      emu::write(out, connection.edge);
    else if (connection.form == Form::Rows)
      emu::write(out, connection.rows);
    else
      emu::write(out, connection.number);
  }
}

void Codec<std::ostream>::write(Writer &out, const std::ostream &stream) {
  out.record(1);
  out.string("write");
  out.callback(
      [](const void *target, const Value &arguments, const Respond &respond) {
        const std::string &text = arguments.items.at(0).text;
        static_cast<std::ostream *>(const_cast<void *>(target))->write(text.data(), text.size());
        respond({});
      },
      &stream);
}

void Codec<std::istream>::write(Writer &out, const std::istream &stream) {
  out.record(1);
  out.string("read");
  out.callback(
      [](const void *target, const Value &arguments, const Respond &respond) {
        auto &source = *static_cast<std::istream *>(const_cast<void *>(target));
        Bytes bytes{std::vector<char>(arguments.items.at(0).bits)};
        bytes.data.resize(source.read(bytes.data.data(), bytes.data.size()).gcount());
        respond({in(bytes)});
      },
      &stream);
}

} // namespace emu
