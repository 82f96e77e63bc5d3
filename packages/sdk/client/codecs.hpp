// How each C++ type is written for the server, and read from the server's values.
#pragma once

#include "connection.hpp"
#include "slot.hpp"

#include <poplar/Graph.hpp>

namespace emu {

/// Generated for each enum: `name`, and `all`, which pairs each enumerator with its name.
template <typename> struct Enumerators;

template <typename T, typename = void> constexpr bool isRecord = false;
template <typename T> constexpr bool isRecord<T, std::void_t<decltype(Fields<T>::name)>> = true;

template <typename T, typename = void> struct Codec;

template <typename T> void write(Writer &out, const T &value) { Codec<T>::write(out, value); }
template <typename T> T read(const Value &value) { return Codec<T>::read(value); }

template <> struct Codec<Value> {
  static Value read(const Value &value) { return value; }
};

template <typename T> struct Codec<T, std::enable_if_t<std::is_arithmetic_v<T>>> {
  static void write(Writer &out, T value) {
    if constexpr (std::is_same_v<T, bool>)
      out.boolean(value);
    else if constexpr (std::is_same_v<T, char>)
      out.string({&value, 1});
    else if constexpr (std::is_floating_point_v<T>)
      out.real(value);
    else
      out.integer(value, std::is_signed_v<T>);
  }
  static T read(const Value &value) {
    if constexpr (std::is_same_v<T, bool>)
      return value.tag == Tag::True || value.expect(Tag::False).bits;
    else
      return std::is_floating_point_v<T> ? static_cast<T>(value.expect(Tag::Double).real)
                                         : static_cast<T>(value.expect(Tag::Double).bits);
  }
};

template <> struct Codec<Number> {
  static void write(Writer &out, const Number &number) {
    if (number.kind == NumberKind::Bool)
      out.boolean(number.bits);
    else if (number.kind == NumberKind::Float)
      out.real(number.real);
    else
      out.integer(number.bits, number.kind == NumberKind::Signed);
  }
};

template <typename T> struct Codec<T, std::enable_if_t<std::is_enum_v<T>>> {
  static void write(Writer &out, T value) {
    out.named(Enumerators<T>::name);
    for (const auto &[enumerator, name] : Enumerators<T>::all)
      if (enumerator == value)
        return out.string(name);
    out.integer(static_cast<std::int64_t>(value), true);
  }
  static T read(const Value &value) {
    for (const auto &[enumerator, name] : Enumerators<T>::all)
      if (value.text == name)
        return enumerator;
    failBinding(value.text + " is not a " + Enumerators<T>::name);
  }
};

template <> struct Codec<std::string> {
  static void write(Writer &out, const std::string &text) { out.string(text); }
  static std::string read(const Value &value) { return value.expect(Tag::String).text; }
};

template <> struct Codec<poplar::StringRef> {
  static void write(Writer &out, poplar::StringRef text) { out.string({text.data(), text.size()}); }
  static poplar::StringRef read(const Value &value) { return intern(value.expect(Tag::String).text); }
};

template <> struct Codec<Bytes> {
  static void write(Writer &out, const Bytes &bytes) { out.raw(bytes.data.data(), bytes.data.size()); }
  static Bytes read(const Value &value) {
    return {{value.expect(Tag::Bytes).text.begin(), value.text.end()}};
  }
};

template <> struct Codec<Numbers> {
  static void write(Writer &out, const Numbers &numbers) {
    out.named("emu::Numbers");
    out.list(3);
    emu::write(out, static_cast<int>(numbers.kind));
    emu::write(out, numbers.size);
    out.raw(numbers.data, numbers.size * numbers.count);
  }
};

/// A pointer stands for what the pointer leads to, but for text, and for memory that the server asks for when
/// needed.
template <typename T> struct Codec<T *> {
  static void write(Writer &out, T *pointer) {
    if constexpr (std::is_void_v<T>)
      out.address(pointer);
    else if (!pointer)
      out.tag(Tag::Null);
    else if constexpr (std::is_same_v<T, const char>)
      out.string(pointer);
    else
      emu::write(out, *pointer);
  }
};

template <typename T> struct Codec<std::shared_ptr<T>> {
  static void write(Writer &out, const std::shared_ptr<T> &pointer) { emu::write(out, pointer.get()); }
};

template <> struct Codec<std::nullptr_t> {
  static void write(Writer &out, std::nullptr_t) { out.tag(Tag::Null); }
};

template <typename T> struct Codec<Located<T>> {
  static void write(Writer &out, const Located<T> &located) { emu::write(out, located.value); }
};

template <typename List> struct ListCodec {
  static void write(Writer &out, const List &list) {
    out.list(list.size());
    for (const typename List::value_type &item : list)
      emu::write(out, item);
  }
  static List read(const Value &value) {
    List list;
    for (const Value &item : value.expect(Tag::List).items)
      list.insert(list.end(), emu::read<typename List::value_type>(item));
    return list;
  }
};
template <typename T> struct Codec<std::vector<T>> : ListCodec<std::vector<T>> {};
template <typename T> struct Codec<std::set<T>> : ListCodec<std::set<T>> {};
template <typename K, typename V> struct Codec<std::map<K, V>> : ListCodec<std::map<K, V>> {};
template <typename T> struct Codec<poplar::ArrayRef<T>> : ListCodec<poplar::ArrayRef<T>> {};
template <typename T> struct Codec<std::initializer_list<T>> : ListCodec<std::initializer_list<T>> {};

template <typename Tuple, typename... T> struct TupleCodec {
  static void write(Writer &out, const Tuple &tuple) {
    out.list(sizeof...(T));
    std::apply([&out](const T &...items) { (emu::write(out, items), ...); }, tuple);
  }
  static Tuple read(const Value &value) {
    return read(value.expect(Tag::List).items, std::index_sequence_for<T...>());
  }

private:
  template <std::size_t... i>
  static Tuple read([[maybe_unused]] const std::vector<Value> &items, std::index_sequence<i...>) {
    return Tuple{emu::read<T>(items.at(i))...};
  }
};
template <typename A, typename B> struct Codec<std::pair<A, B>> : TupleCodec<std::pair<A, B>, A, B> {};
template <typename... T> struct Codec<std::tuple<T...>> : TupleCodec<std::tuple<T...>, T...> {};

template <typename Map> void writeMap(Writer &out, const Map &map) {
  out.record(std::distance(map.begin(), map.end()));
  for (const auto &[key, item] : map) {
    out.string(key);
    write(out, item);
  }
}

template <typename T> struct Codec<T, std::enable_if_t<std::is_base_of_v<Remote, T>>> {
  static void write(Writer &out, const T &remote) {
    // A program with no object does nothing.
    if constexpr (std::is_base_of_v<poplar::program::Program, T>)
      if (!Slot::of(remote))
        out.named("poplar::program::Program");
    out.handle(remote);
  }
  static T read(const Value &value) {
    if constexpr (std::is_default_constructible_v<T>)
      if (value.isAbsent())
        return T();
    return T(Slot::take(value.expect(Tag::Handle).handle));
  }
};

template <typename T> struct Codec<T, std::enable_if_t<isRecord<T>>> {
  static void write(Writer &out, const T &record) {
    out.named(Fields<T>::name);
    out.record(Fields<T>::count);
    Fields<T>::each(record, [&out](const char *key, const auto &field) {
      out.string(key);
      emu::write(out, field);
    });
  }
  /// A field that the server's value lacks keeps its default.
  static void fill(T &record, const Value &value) {
    Fields<T>::each(record, [&value](const char *key, auto &field) {
      if (const Value item = value.field(key); !item.isAbsent())
        field = emu::read<std::decay_t<decltype(field)>>(item);
    });
  }
  static T read(const Value &value) {
    T record{};
    fill(record, value);
    return record;
  }
};

template <> struct Codec<poplar::Type> {
  static void write(Writer &out, poplar::Type type) {
    out.named("poplar::Type");
    emu::write(out, type.toString());
  }
  static poplar::Type read(const Value &value) {
    return poplar::Type::named(emu::read<poplar::StringRef>(value).data());
  }
};

template <> struct Codec<poplar::Interval> {
  using Ends = std::pair<std::size_t, std::size_t>;
  static void write(Writer &out, poplar::Interval interval) {
    emu::write(out, Ends(interval.begin(), interval.end()));
  }
  static poplar::Interval read(const Value &value) {
    return std::make_from_tuple<poplar::Interval>(emu::read<Ends>(value));
  }
};

template <> struct Codec<poplar::OptionFlags> {
  static void write(Writer &out, const poplar::OptionFlags &flags) { writeMap(out, flags); }
  static poplar::OptionFlags read(const Value &value) {
    poplar::OptionFlags flags;
    for (std::size_t i = 0; i < value.expect(Tag::Record).keys.size(); ++i)
      flags.set(value.keys[i], emu::read<std::string>(value.items[i]));
    return flags;
  }
};

template <> struct Codec<poplar::ProfileValue> {
  static void write(Writer &out, const poplar::ProfileValue &value);
  static poplar::ProfileValue read(const Value &value);
};

/// The context's line is the call's, and so is not sent here.
template <> struct Codec<poplar::DebugContext> {
  static void write(Writer &out, const poplar::DebugContext &context);
  static poplar::DebugContext read(const Value &value);
};

struct Connections {
  static void write(Writer &out, poplar::ArrayRef<poplar::Graph::ConnectionDesc> connections);
};
template <> struct Codec<poplar::ArrayRef<poplar::Graph::ConnectionDesc>> : Connections {};

template <> struct Codec<std::ostream> {
  static void write(Writer &out, const std::ostream &stream);
};

template <> struct Codec<std::istream> {
  static void write(Writer &out, const std::istream &stream);
};

/// An argument that the call only reads.
template <typename T> Argument in(const T &value) {
  return {&value, [](Writer &out, const void *at) { write(out, *static_cast<const T *>(at)); }};
}

template <typename T> struct Codec<std::function<T>> {
  static void write(Writer &out, const std::function<T> &function) {
    if (function)
      out.callback(invoker(&function), &function);
    else
      out.tag(Tag::Undefined);
  }

private:
  /// A parameter that is a reference to a variable goes back to the server, with what the callback left
  /// there.
  template <typename Parameter, typename Held> static Argument sentBack(const Held &held) {
    if constexpr (std::is_same_v<Parameter, Held &>)
      return in(held);
    else
      return {nullptr, [](Writer &out, const void *) { out.tag(Tag::Undefined); }};
  }

  template <typename Result, typename... Parameters>
  static Invoker invoker(const std::function<Result(Parameters...)> *) {
    return [](const void *target, const Value &arguments, const Respond &respond) {
      const auto &function = *static_cast<const std::function<T> *>(target);
      auto held = emu::read<std::tuple<std::decay_t<Parameters>...>>(arguments);
      std::apply(
          [&](auto &...values) {
            if constexpr (std::is_void_v<Result>) {
              function(values...);
              respond({in(Remote()), sentBack<Parameters>(values)...});
            } else
              respond({in(function(values...)), sentBack<Parameters>(values)...});
          },
          held);
    };
  }
};

} // namespace emu
