// PopVision's tracing of the host. The emulator records no such trace, so everything here does nothing.
#pragma once

#include <map>
#include <string>

namespace pvti {

struct TraceChannel {
  TraceChannel(const char *channelName, bool isEnabled = true) : name(channelName), enabled(isEnabled) {}

  const char *name;
  bool enabled;
};

inline bool checkTraceChannel(const TraceChannel *channel) { return channel->enabled; }
inline void enableTraceChannel(TraceChannel *channel) { channel->enabled = true; }
inline void disableTraceChannel(TraceChannel *channel) { channel->enabled = false; }

class Metadata {
public:
  virtual ~Metadata() = default;
};

class JsonMetadata : public Metadata {
public:
  explicit JsonMetadata(const std::string &) {}
};

class Tracepoint {
public:
  Tracepoint(TraceChannel *, const std::string &, const Metadata * = nullptr) {}
  // With a destructor of its own, a tracepoint in a scope is not an unused variable.
  ~Tracepoint() {}

  static void begin(TraceChannel *, const std::string &, const Metadata * = nullptr) {}
  static void end(TraceChannel *, const std::string &, const Metadata * = nullptr) {}
  static void event(TraceChannel *, const std::string &) {}
};

class Series {
public:
  void add(double) {}
};

class Graph {
public:
  Graph(const std::string &, const std::string & = "") {}
  Series addSeries(const std::string &) { return Series(); }
};

} // namespace pvti
