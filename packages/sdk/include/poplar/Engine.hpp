#pragma once

#include <poplar/Executable.hpp>
#include <poplar/IPUModel.hpp>
#include <poplar/Quarter.hpp>
#include <poplar/StreamCallback.hpp>

#include <chrono>

namespace poplar {

/// Runs compiled programs on emulated tiles. The host's buffers are read and written at each transfer.
class Engine : public emu::Remote {
public:
  using Remote::Remote;
  using ProgressFunc = poplar::ProgressFunc;

  /// A moment, for reportTiming.
  struct TimerTimePoint {
    EMU_RECORD
    double hostSeconds = 0;
    double cycles = 0;
  };

  Engine(const Graph &graph, ArrayRef<program::Program> programs, const OptionFlags &options = {},
         ProgressFunc onProgress = ProgressFunc(), const DebugContext &debugContext = {});
  Engine(const Graph &graph, program::Program program, const OptionFlags &options = {},
         ProgressFunc onProgress = ProgressFunc(), const DebugContext &debugContext = {});
  Engine(Executable &&executable, const OptionFlags &options = {}, EMU_CALLER);
  Engine(Engine &&) = default;
  Engine &operator=(Engine &&) = default;
  /// The tiles' memory is freed, and any report is written, by the time that this returns.
  ~Engine() {
    if (isNull())
      return;
    Remote::operator=(Remote());
    emu::synchronise();
  }

  void load(const Device &device, EMU_CALLER);
  /// The two halves of `load`, of which the second has nothing left to do.
  EMU_CALLS(load) void prepare(const Device &device, EMU_CALLER);
  void deploy() {}
  void run(unsigned program = 0, const std::string & /* debugName */ = "", EMU_CALLER) {
    runProgram(program, caller);
    replacedCallbacks.clear();
  }
  void loadAndRun(const Device &device, unsigned program = 0, EMU_CALLER) {
    load(device, caller);
    run(program, "", caller);
  }

  /// A buffer holds the tensor of each of this process's replicas in turn.
  void writeTensor(StringRef handle, const void *begin, EMU_CALLER);
  void writeTensor(StringRef handle, const void *begin, const void *end, EMU_CALLER);
  template <typename C, typename = decltype(std::declval<const C &>().data())>
  void writeTensor(StringRef handle, const C &values, EMU_CALLER) {
    writeTensor(handle, values.data(), values.data() + values.size(), caller);
  }
  // The forms with an ArrayRef serve calls that name the element type, as in `writeTensor<float>(handle,
  // vector)`.
  template <typename T> void writeTensor(StringRef handle, ArrayRef<T> values, EMU_CALLER) {
    writeTensor(handle, values.begin(), values.end(), caller);
  }
  template <typename T> void readTensor(StringRef handle, ArrayRef<T> values, EMU_CALLER) {
    readTensor(handle, writable(values.begin()), writable(values.end()), caller);
  }
  void readTensor(StringRef handle, void *begin, EMU_CALLER);
  void readTensor(StringRef handle, void *begin, void *end, EMU_CALLER);
  template <typename C, typename = decltype(std::declval<C &>().data())>
  void readTensor(StringRef handle, C &&values, EMU_CALLER) {
    readTensor(handle, writable(values.data()), writable(values.data() + values.size()), caller);
  }

  void writeTensor(StringRef handle, QuarterMetadata metadata, const void *begin, const void *end,
                   EMU_CALLER);
  void readTensor(StringRef handle, QuarterMetadata &metadata, void *begin, void *end, EMU_CALLER) {
    metadata = readTensorMetadata(handle, caller);
    readTensor(handle, begin, end, caller);
  }

  /// Each copy takes the buffer's next elements, wrapping at `end`.
  void connectStream(StringRef handle, void *begin, void *end, EMU_CALLER);
  void connectStream(StringRef handle, void *buffer, EMU_CALLER);
  template <typename C, typename = decltype(std::declval<C &>().data())>
  void connectStream(StringRef handle, C &&values, EMU_CALLER) {
    static_assert(std::is_lvalue_reference<C>::value || std::is_trivially_destructible<C>::value,
                  "The engine keeps the buffer's address, so the buffer cannot be a temporary.");
    connectStream(handle, writable(values.data()), writable(values.data() + values.size()), caller);
  }
  template <typename T> void connectStream(StringRef handle, ArrayRef<T> values, EMU_CALLER) {
    connectStream(handle, writable(values.begin()), writable(values.end()), caller);
  }
  template <typename C, typename = decltype(std::declval<C &>().data())>
  void connectStream(const DataStream &stream, C &&values, EMU_CALLER) {
    connectStream(stream.handle(), std::forward<C>(values), caller);
  }
  void connectStream(const DataStream &stream, void *begin, void *end, EMU_CALLER) {
    connectStream(stream.handle(), begin, end, caller);
  }
  void connectStream(const DataStream &stream, void *buffer, EMU_CALLER) {
    connectStream(stream.handle(), buffer, caller);
  }
  void connectStreamToCallback(const DataStream &stream, StreamCallbackHandle callback, EMU_CALLER) {
    connectStreamToCallback(stream.handle(), std::move(callback), caller);
  }
  /// Serves each of this process's replicas in turn, or a broadcast stream's all at once.
  void connectStreamToCallback(StringRef handle, StreamCallbackHandle callback, EMU_CALLER) {
    connectCallback(handle, nullptr, std::move(callback), caller);
  }
  void connectStreamToCallback(const DataStream &stream, unsigned replica, StreamCallbackHandle callback,
                               EMU_CALLER) {
    connectCallback(stream.handle(), &replica, std::move(callback), caller);
  }
  void connectStreamToCallback(StringRef handle, unsigned replica, StreamCallbackHandle callback,
                               EMU_CALLER) {
    connectCallback(handle, &replica, std::move(callback), caller);
  }
  void connectHostFunction(StringRef handle, unsigned replica, HostCallbackHandle callback, EMU_CALLER) {
    auto kept = std::make_shared<HostCallbackHandle>(std::move(callback));
    connectKeptFunction(handle, replica, *kept, caller);
    keep(hostCallbacks[handle][replica], kept);
  }
  void copyToRemoteBuffer(const void *source, StringRef handle, int repeatIndex, unsigned replica = 0,
                          EMU_CALLER);
  void copyFromRemoteBuffer(StringRef handle, void *destination, int repeatIndex, unsigned replica = 0,
                            EMU_CALLER);

  /// Where PrintTensor writes; by default, std::cerr.
  void setPrintTensorStream(std::ostream &out, EMU_CALLER);
  /// Where a vertex's printf writes; by default, std::cout.
  void setPrintStream(std::ostream &out, EMU_CALLER);

  /// The profile's keys are the emulator's, which docs/profile.md lists.
  ProfileValue getProfile(EMU_CALLER);
  EMU_CACHED const ProfileValue &getGraphProfile(EMU_CALLER) const;
  ProfileValue getExecutionProfile(EMU_CALLER);
  void printProfileSummary(std::ostream &out, const OptionFlags &options = {}, EMU_CALLER);
  void enableExecutionProfiling(EMU_CALLER);
  void disableExecutionProfiling(EMU_CALLER);
  void resetExecutionProfile(EMU_CALLER);
  TimerTimePoint getTimeStamp(EMU_CALLER);
  std::string reportTiming(const TimerTimePoint &start, const TimerTimePoint &end, EMU_CALLER);

private:
  using ByReplica = std::map<unsigned, std::shared_ptr<void>>;

  /// An ArrayRef shows its elements as const, though Poplar's engine writes through one.
  static void *writable(const void *address) { return const_cast<void *>(address); }
  /// A callback may replace itself, and so lives until the run has ended.
  void keep(std::shared_ptr<void> &place, std::shared_ptr<void> callback) {
    if (place)
      replacedCallbacks.push_back(place);
    place = callback;
  }
  /// With no `replica`, the callback serves them all.
  void connectCallback(StringRef handle, const unsigned *replica, StreamCallbackHandle callback,
                       emu::Caller caller) {
    auto kept = std::make_shared<StreamCallbackHandle>(std::move(callback));
    connectKeptCallback(handle, replica, *kept, caller);
    ByReplica &places = streamCallbacks[handle];
    if (replica)
      return keep(places[*replica], kept);
    for (auto &place : places)
      keep(place.second, nullptr);
    places[UINT_MAX] = kept;
  }
  EMU_CALLS(run) void runProgram(unsigned program, emu::Caller caller);
  QuarterMetadata readTensorMetadata(StringRef handle, emu::Caller caller);
  EMU_CALLS(connectStreamToCallback)
  void connectKeptCallback(StringRef handle, const unsigned *replica, const StreamCallbackHandle &callback,
                           emu::Caller caller);
  EMU_CALLS(connectHostFunction)
  void connectKeptFunction(StringRef handle, unsigned replica, const HostCallbackHandle &callback,
                           emu::Caller caller);

  // The server calls these by their addresses.
  std::map<std::string, ByReplica> streamCallbacks;
  std::map<std::string, ByReplica> hostCallbacks;
  std::vector<std::shared_ptr<void>> replacedCallbacks;
};

} // namespace poplar
