#include "server_process.hpp"

#include "protocol.hpp"

#include <poplar/exceptions.hpp>

#include <cerrno>
#include <csignal>

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

namespace emu {
namespace {

constexpr long maxLogBytes = 2000;

std::string staleSdk(const std::string &reason) {
  const std::string folder = installation.folder;
  return "The SDK in \"" + folder + "\" is stale: " + reason + ". Run `emu sdk \"" + folder +
         "\"`, and then build the program again.";
}

/// Moves a descriptor clear of those that the server is given, and hides the descriptor from other children.
int setAside(int descriptor) {
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, serverDescriptor + 1);
  close(descriptor);
  return moved;
}

/// A pipe that the server held open would never end for the program's other children.
void closeTheRest(posix_spawn_file_actions_t &files) {
  const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir("/dev/fd"), closedir);
  while (const dirent *entry = folder ? readdir(folder.get()) : nullptr)
    if (const int descriptor = std::atoi(entry->d_name); descriptor > serverDescriptor)
      posix_spawn_file_actions_addclose(&files, descriptor);
}

std::string endOf(std::FILE *log) {
  std::string text(maxLogBytes, '\0');
  const long length = lseek(fileno(log), 0, SEEK_END);
  const auto count = pread(fileno(log), text.data(), text.size(), std::max(0l, length - maxLogBytes));
  return count > 0 ? " Its last words were:\n" + text.substr(0, count) : "";
}

} // namespace

void ServerProcess::start() {
  for (const char *path : {installation.node, installation.server})
    if (access(path, F_OK) != 0)
      fail(staleSdk(std::string("\"") + path + "\" is gone"), staleSdkCode);
  const auto check = [this](int error) {
    if (error != 0)
      fail(std::string("The emulator's process cannot start: ") + std::strerror(error) + ".",
           serverEndedCode);
  };
  int ends[2];
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? 0 : errno);
  socket = setAside(ends[0]);
  const int serversEnd = setAside(ends[1]);
  log = std::tmpfile();

  // Node makes the pipes that it inherits non-blocking, so the server shares none of the program's.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (log)
    posix_spawn_file_actions_adddup2(&files, fileno(log), STDERR_FILENO);
  else
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, serversEnd, serverDescriptor);
  closeTheRest(files);

  // In a group of its own, the server outlives a Ctrl-C that the program or gdb handles.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const std::string parent = std::to_string(getpid());
  const char *arguments[] = {installation.node, installation.server, installation.digest, parent.c_str(),
                             nullptr};
  const int error =
      posix_spawn(&pid, installation.node, &files, &attributes, const_cast<char **>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(serversEnd);
  check(error);
}

void ServerProcess::send(std::string_view bytes) {
  if (!failure.empty())
    throwFailure();
  if (!isRunning())
    start();
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      failTransfer(errno);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void ServerProcess::receive(void *data, std::size_t length) {
  for (char *at = static_cast<char *>(data); length > 0;) {
    const ssize_t count = recv(socket, at, length, 0);
    if (count == 0 || (count < 0 && errno != EINTR))
      failTransfer(count == 0 ? 0 : errno);
    at += std::max<ssize_t>(count, 0);
    length -= std::max<ssize_t>(count, 0);
  }
}

void ServerProcess::stop() {
  endingThread = std::this_thread::get_id();
  failure = std::string("Poplar was called after the program's end. [") + serverEndedCode + "]";
  reap();
}

void ServerProcess::kill() {
  endingThread = std::this_thread::get_id();
  if (pid > 0)
    ::kill(pid, SIGKILL);
}

void ServerProcess::abandon() {
  if (!isRunning())
    return;
  close(std::exchange(socket, -1));
  pid = 0;
  failure =
      std::string(
          "A forked process cannot use its parent's emulator. Fork before the first call to Poplar. [") +
      serverEndedCode + "]";
}

int ServerProcess::reap() {
  int status = 0;
  if (isRunning())
    close(std::exchange(socket, -1));
  while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
    continue;
  pid = 0;
  return status;
}

void ServerProcess::fail(const std::string &message, const char *code) {
  reap();
  failure = message + " [" + code + "]";
  throwFailure();
}

void ServerProcess::throwFailure() const {
  // The program is ending well, and an exception in another thread would abort the program.
  while (endingThread != std::thread::id() && endingThread != std::this_thread::get_id())
    pause();
  throw poplar::system_runtime_error(failure);
}

void ServerProcess::failTransfer(int error) {
  if (error == EFAULT)
    fail("A buffer that the program gave Poplar is not the program's memory, or is read-only. Keep each "
         "connected "
         "buffer alive while the engine runs.",
         "invalid-argument");
  const int status = reap();
  if (WIFEXITED(status) && WEXITSTATUS(status) == staleSdkStatus)
    fail(staleSdk("another version of emu made the folder"), staleSdkCode);
  const std::string how = WIFSIGNALED(status)
                              ? std::string("by the signal \"") + strsignal(WTERMSIG(status)) + "\""
                              : "with status " + std::to_string(WEXITSTATUS(status));
  fail("The emulator's process ended " + how +
           ", and its graphs and engines with it. If the host ran out of memory, "
           "make the graph smaller; if Node or emu has changed, run `emu sdk` again." +
           (log ? endOf(log) : ""),
       serverEndedCode);
}

} // namespace emu
