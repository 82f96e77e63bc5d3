#pragma once

#include <poplar/ArrayRef.hpp>

namespace poplar {

/// The host's end of a stream. Each copy calls `prefetch` or `fetch`, and then `complete`.
class StreamCallback {
public:
  enum class Result { Success, NotAvailable };

  virtual ~StreamCallback() = default;
  virtual Result prefetch(void *buffer) = 0;
  virtual void fetch(void *buffer) = 0;
  virtual void complete() = 0;
  /// Never called: the emulator prefetches only what the next copy takes.
  virtual void invalidatePrefetched() {}
};

/// A callback that only fetches.
class LegacyStreamCallback : public StreamCallback {
public:
  Result prefetch(void *) final { return Result::NotAvailable; }
  void complete() final {}
  void invalidatePrefetched() final {}
};

/// A StreamCallback, or any function of a buffer's address.
class StreamCallbackHandle {
  EMU_RECORD
public:
  template <typename Callback, emu::Require<std::is_base_of<StreamCallback, Callback>::value> = 0>
  StreamCallbackHandle(std::unique_ptr<Callback> owned) {
    const std::shared_ptr<StreamCallback> callback(std::move(owned));
    prefetch = [callback](emu::Bytes &buffer) { return callback->prefetch(buffer.data.data()); };
    fetch = [callback](emu::Bytes &buffer) { callback->fetch(buffer.data.data()); };
    complete = [callback] { callback->complete(); };
  }
  template <typename F, typename Held = typename std::decay<F>::type,
            typename = decltype(std::declval<Held &>()(std::declval<void *>()))>
  StreamCallbackHandle(F &&function) {
    const auto held = std::make_shared<Held>(std::forward<F>(function));
    fetch = [held](emu::Bytes &buffer) { (*held)(static_cast<void *>(buffer.data.data())); };
  }

private:
  std::function<StreamCallback::Result(emu::Bytes &)> prefetch;
  std::function<void(emu::Bytes &)> fetch;
  std::function<void()> complete;
};

/// The body of a host function, which reads its inputs and fills its outputs.
class HostCallback {
public:
  virtual ~HostCallback() = default;
  virtual void operator()(ArrayRef<const void *> inputs, ArrayRef<void *> outputs) = 0;
};

/// A HostCallback, or any function with the same parameters.
class HostCallbackHandle {
  EMU_RECORD
public:
  template <typename Callback, emu::Require<std::is_base_of<HostCallback, Callback>::value> = 0>
  HostCallbackHandle(std::unique_ptr<Callback> owned)
      : call(withAddresses(std::shared_ptr<HostCallback>(std::move(owned)))) {}
  template <typename F, typename Held = typename std::decay<F>::type,
            typename = decltype(std::declval<Held &>()(ArrayRef<const void *>(), ArrayRef<void *>()))>
  HostCallbackHandle(F &&function) : call(withAddresses(std::make_shared<Held>(std::forward<F>(function)))) {}

private:
  using Call = std::function<void(const std::vector<emu::Bytes> &, std::vector<emu::Bytes> &)>;

  template <typename F> static Call withAddresses(std::shared_ptr<F> function) {
    return [function](const std::vector<emu::Bytes> &inputs, std::vector<emu::Bytes> &outputs) {
      std::vector<const void *> in;
      std::vector<void *> out;
      for (const emu::Bytes &input : inputs)
        in.push_back(input.data.data());
      for (emu::Bytes &output : outputs)
        out.push_back(output.data.data());
      (*function)(ArrayRef<const void *>(in), ArrayRef<void *>(out));
    };
  }

  Call call;
};

} // namespace poplar
