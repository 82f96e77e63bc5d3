// A test program prints one line for each TEST: its name, and then "ok" or what went wrong.
#pragma once

#include <poplar/Engine.hpp>

#include <iostream>

using Tests = std::vector<std::pair<const char *, void (*)()>>;

inline Tests &tests() {
  static Tests all;
  return all;
}

#define TEST(name)                                                                                           \
  void name();                                                                                               \
  const bool name##IsListed = (tests().emplace_back(#name, name), true);                                     \
  void name()

struct Failed {
  std::string message;
};

template <typename T> std::ostream &operator<<(std::ostream &out, const std::vector<T> &items) {
  out << '{';
  for (const T &item : items)
    out << item << ',';
  return out << '}';
}

template <typename T> struct Same {
  using Type = T;
};

template <typename T> void checkEqual(int line, const T &got, const typename Same<T>::Type &want) {
  if (got == want)
    return;
  std::ostringstream message;
  message << "line " << line << " got " << got << ", not " << want;
  throw Failed{message.str()};
}

inline void checkContains(int line, const std::string &text, const std::string &part) {
  if (text.find(part) == std::string::npos)
    throw Failed{"line " + std::to_string(line) + " found no \"" + part + "\" in: " + text};
}

/// Returns the message of what `action` throws, which must be an E.
template <typename E, typename Action> std::string thrownBy(int line, Action action) {
  try {
    action();
  } catch (const E &error) {
    return error.what();
  }
  throw Failed{"line " + std::to_string(line) + " threw nothing"};
}

/// The second argument may be in braces.
#define CHECK_EQUAL(got, ...) checkEqual(__LINE__, got, __VA_ARGS__)
#define CHECK(...) checkEqual(__LINE__, bool(__VA_ARGS__), true)
#define CHECK_CONTAINS(text, part) checkContains(__LINE__, text, part)
/// The statement must throw an E whose message has the code.
#define CHECK_THROWS(E, code, ...) CHECK_CONTAINS(thrownBy<E>(__LINE__, [&] { __VA_ARGS__; }), "[" code "]")

/// Holds what is written to std::cerr while it lives.
struct Errors {
  ~Errors() { std::cerr.rdbuf(original); }
  std::stringstream text;
  std::streambuf *original = std::cerr.rdbuf(text.rdbuf());
};

inline poplar::Device modelOf(unsigned tiles, unsigned ipus = 1) {
  poplar::IPUModel model;
  model.tilesPerIPU = tiles;
  model.numIPUs = ipus;
  return model.createDevice();
}

/// A graph of four tiles, and a program for a test to fill.
struct Bench {
  poplar::Graph graph{modelOf(4)};
  poplar::program::Sequence prog;

  /// A variable on one tile, with initial values.
  template <typename T>
  poplar::Tensor variable(poplar::Type type, const std::vector<std::size_t> &shape,
                          const std::vector<T> &values, unsigned tile = 0) {
    const poplar::Tensor tensor = graph.addVariable(type, shape);
    graph.setTileMapping(tensor, tile);
    graph.setInitialValue(tensor, values);
    return tensor;
  }

  /// What a tensor holds after the program has run, under the sanitizer, in a new engine.
  template <typename T> std::vector<T> read(const poplar::Tensor &tensor) {
    const std::string handle = std::to_string(reads++);
    graph.createHostRead(handle, tensor);
    poplar::Engine engine(graph, prog, {{"check", "true"}});
    engine.run();
    std::vector<T> values(tensor.numElements());
    engine.readTensor(handle, values.data(), values.data() + values.size());
    return values;
  }

  int reads = 0;
};

int main() {
  for (const auto &test : tests()) {
    std::string verdict = "ok";
    try {
      test.second();
    } catch (const Failed &failure) {
      verdict = failure.message;
    } catch (const std::exception &error) {
      verdict = std::string("threw ") + error.what();
    }
    std::replace(verdict.begin(), verdict.end(), '\n', ' ');
    std::cout << test.first << ": " << verdict << std::endl;
  }
}
