// The Node process that runs the emulator, and the socket pair that leads there.
#pragma once

#include <atomic>
#include <cstdio>
#include <string>
#include <string_view>
#include <thread>

#include <sys/types.h>

namespace emu {

/// Where `emu sdk` found things.
struct Installation {
  const char *node;
  const char *server;
  const char *folder;
  const char *digest;
};
extern const Installation installation;

/// Once anything fails, the process is gone, and every later use throws the same
/// poplar::system_runtime_error.
class ServerProcess {
public:
  /// Starts the process if need be.
  void send(std::string_view bytes);
  void receive(void *data, std::size_t length);

  bool isRunning() const { return socket >= 0; }
  /// Closes the socket, which the server takes as its cue to end, and waits for the end.
  void stop();
  /// Ends the process, whatever the process is doing.
  void kill();
  /// For a forked child, whose copy of the socket is still the parent's.
  void abandon();

private:
  void start();
  [[noreturn]] void fail(const std::string &message, const char *code);
  [[noreturn]] void failTransfer(int error);
  [[noreturn]] void throwFailure() const;
  int reap();

  int socket = -1;
  pid_t pid = 0;
  /// Holds what the server writes to its standard error, for the message of a failure.
  std::FILE *log = nullptr;
  std::string failure;
  /// The thread that has stopped or killed the server, as the program ends.
  std::atomic<std::thread::id> endingThread{};
};

} // namespace emu
