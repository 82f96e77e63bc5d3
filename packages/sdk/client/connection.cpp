#include "connection.hpp"

#include "server_process.hpp"
#include "slot.hpp"

#include <poplar/exceptions.hpp>

#include <climits>
#include <condition_variable>
#include <iostream>
#include <mutex>

#include <pthread.h>
#include <unistd.h>

namespace emu {
namespace {

/// A line's first calls wait, so that tests and probes get an exception from the call that is at fault.
constexpr unsigned waitsBeforeDeferring = 64;
/// Small enough that the server works on one batch while the program fills the next.
constexpr std::size_t batchBytes = 1 << 15;
constexpr std::size_t releasesPerMessage = 256;

/// Knows its holder, since a signal's handler may end the program from within a call.
class Mutex {
public:
  void lock() {
    mutex.lock();
    holder = std::this_thread::get_id();
  }
  bool try_lock() {
    if (isHeldHere() || !mutex.try_lock())
      return false;
    holder = std::this_thread::get_id();
    return true;
  }
  void unlock() {
    holder = std::thread::id();
    mutex.unlock();
  }
  bool isHeldHere() const { return holder == std::this_thread::get_id(); }

private:
  std::mutex mutex;
  std::atomic<std::thread::id> holder{};
};

using Lock = std::unique_lock<Mutex>;

/// A call site: a function, and the line that calls the function.
struct Site {
  std::uint32_t id;
  unsigned successes = 0;
  /// A line that has failed is being probed, and so always waits.
  bool hasFailed = false;
};

/// Whether the program is one of several instances, and is ending with a status other than 0.
std::atomic<bool> isFailingInstance{false};

/// Only glibc tells the status. Elsewhere, a failing instance ends at the others' next collective.
void watchExitStatus() {
#ifdef __GLIBC__
  if (std::getenv("OMPI_COMM_WORLD_RANK"))
    on_exit([](int status, void *) { isFailingInstance = status != 0; }, nullptr);
#endif
}

std::uint32_t threadNumber() {
  static std::atomic<std::uint32_t> count{0};
  thread_local const std::uint32_t number = count++;
  return number;
}

class Connection {
public:
  Connection() {
    const char *sync = std::getenv("EMU_SYNC");
    mayDefer = !sync || std::string_view(sync) == "" || std::string_view(sync) == "0";
    watchExitStatus();
    // A fork must not copy a lock that another thread holds.
    pthread_atfork([] { instance().mutex.lock(); }, [] { instance().mutex.unlock(); },
                   [] {
                     instance().server.abandon();
                     instance().mutex.unlock();
                   });
  }

  /// Never destroyed, since a program's static objects may call Poplar from their destructors.
  static Connection &instance() {
    static Connection &connection = *new Connection;
    return connection;
  }

  Value wait(const Call &call) {
    Lock lock(mutex);
    return waitFor(lock, call);
  }

  Remote defer(const Call &call, bool hasResult) {
    Lock lock(mutex);
    Site &site = siteOf(call);
    if (site.successes < waitsBeforeDeferring || site.hasFailed || !mayDefer || !server.isRunning()) {
      const bool hadFailed = std::exchange(site.hasFailed, true);
      const Value result = waitFor(lock, call);
      site.hasFailed = hadFailed;
      ++site.successes;
      return result.handle;
    }
    encode(call.arguments);
    if (Slot::countReleased() >= releasesPerMessage)
      addReleases();
    const Remote result = hasResult ? Remote(*new Slot(newId())) : Remote();
    add(Request::Defer, {site.id, hasResult ? Slot::of(result)->id : 0});
    if (batch.size() >= batchBytes)
      flush();
    return result;
  }

  void *once(const Call &call, const Remote &owner, std::shared_ptr<void> (*read)(const Value &)) {
    Lock lock(mutex);
    Answers &answers = Slot::of(owner) ? Slot::of(owner)->answers : unownedAnswers;
    encode(call.arguments);
    append(writer.bytes, call.name);
    if (const auto found = answers.find(writer.bytes); found != answers.end())
      return found->second.get();
    const std::string query = writer.bytes;
    const Value value = waitFor(lock, call);
    lock.unlock();
    const auto answer = read(value);
    lock.lock();
    return answers.emplace(query, answer).first->second.get();
  }

  void synchronise() {
    if (mutex.isHeldHere())
      return;
    Lock lock(mutex);
    if (!server.isRunning())
      return;
    addReleases();
    appendHeader(batch, Request::Synchronise, 0);
    await(lock);
  }

  /// Lets the server write its reports, and fails the program if a deferred call's error is still to be told.
  void finish() {
    Lock lock(mutex, std::try_to_lock);
    // A call is under way, and may never return; or the server would wait for the job's other instances.
    if (!lock || isFailingInstance)
      return server.kill();
    if (!server.isRunning())
      return;
    try {
      appendHeader(batch, Request::Finish, 0);
      await(lock);
      server.stop();
    } catch (const std::exception &error) {
      std::cerr << "error: " << error.what() << std::endl;
      std::cout.flush();
      std::fflush(nullptr);
      std::_Exit(EXIT_FAILURE);
    }
  }

private:
  Site &siteOf(const Call &call) {
    const Caller &caller = call.caller;
    const auto key = std::make_tuple(caller.line, call.name, std::string_view(caller.file));
    if (const auto found = sites.find(key); found != sites.end())
      return found->second;
    writer.bytes.clear();
    for (const char *text : {call.name, caller.file, caller.function})
      writer.string(text);
    add(Request::DefineSite, {caller.line});
    const Site site{static_cast<std::uint32_t>(sites.size())};
    return sites.emplace(std::make_tuple(caller.line, call.name, std::string_view(intern(caller.file))), site)
        .first->second;
  }

  void encode(std::initializer_list<Argument> arguments) {
    writer.bytes.clear();
    writer.list(arguments.size());
    for (const Argument &argument : arguments) {
      if (argument.update)
        writer.tag(Tag::InOut);
      argument.write(writer, argument.value);
    }
  }

  /// Adds a message of some words, and then the writer's bytes.
  void add(Request request, std::initializer_list<std::uint32_t> words) {
    if (std::exchange(thread, threadNumber()) != threadNumber()) {
      appendHeader(batch, Request::Thread, sizeof thread);
      append(batch, thread);
    }
    appendHeader(batch, request, words.size() * sizeof(std::uint32_t) + writer.bytes.size());
    for (std::uint32_t word : words)
      append(batch, word);
    batch += writer.bytes;
  }

  void addReleases() {
    const std::vector<std::uint32_t> ids = Slot::takeReleased();
    appendHeader(batch, Request::Release, ids.size() * sizeof(std::uint32_t));
    for (std::uint32_t id : ids) {
      append(batch, id);
      if (id % 2 == 0)
        freeIds.push_back(id);
    }
  }

  std::uint32_t newId() {
    if (freeIds.empty())
      return lastId += 2;
    const std::uint32_t id = freeIds.back();
    freeIds.pop_back();
    return id;
  }

  /// The program may change its folder and its engine options at any time.
  void addEnvironment() {
    char folder[PATH_MAX];
    const char *options = std::getenv("POPLAR_ENGINE_OPTIONS");
    writer.bytes.clear();
    writer.string(getcwd(folder, sizeof folder) ? folder : "");
    writer.string(options ? options : "");
    if (writer.bytes == environment)
      return;
    environment = writer.bytes;
    add(Request::Environment, {});
  }

  void flush() { server.send(std::exchange(batch, {})); }

  Value waitFor(Lock &lock, const Call &call) {
    const std::uint32_t site = siteOf(call).id;
    addEnvironment();
    addReleases();
    encode(call.arguments);
    add(Request::Call, {site});
    Value reply = await(lock);
    if (reply.items.size() > 1) {
      // Reading a record may call the server again.
      lock.unlock();
      const Value *next = &reply.items[1];
      for (const Argument &argument : call.arguments)
        if (argument.update)
          argument.update(*next++, const_cast<void *>(argument.value));
      lock.lock();
    }
    return std::move(reply.items[0]);
  }

  /// Sends the batch, and serves the server until the reply to the batch's last message.
  Value await(Lock &lock) {
    struct Level {
      Connection &connection;
      const unsigned depth = ++connection.depth;
      ~Level() {
        --connection.depth;
        connection.unwound.notify_all();
      }
    } level{*this};
    std::exception_ptr thrown;
    for (flush();;) {
      std::uint32_t length;
      server.receive(&length, sizeof length);
      std::string message(length, '\0');
      server.receive(message.data(), length);
      const char *at = message.data() + sizeof(Reply);
      Value contents = Value::parse(at);
      const std::vector<Value> &items = contents.items;
      switch (static_cast<Reply>(message[0])) {
      case Reply::Result:
        return contents;
      case Reply::Error:
        if (thrown)
          std::rethrow_exception(thrown);
        raise(items[0].text, items[1].text);
      case Reply::Read:
        server.send({reinterpret_cast<const char *>(items[0].bits), items[1].bits});
        break;
      case Reply::Write:
        server.receive(reinterpret_cast<void *>(items[0].bits), items[1].bits);
        break;
      case Reply::Print:
        (items[0].bits ? std::cerr : std::cout) << items[1].text;
        break;
      case Reply::Callback:
        thrown = runCallback(lock, level.depth, items);
        flush();
        break;
      }
    }
  }

  /// Other threads may call while a callback runs, since the callback may be waiting for one of them.
  std::exception_ptr runCallback(Lock &lock, unsigned ownDepth, const std::vector<Value> &request) {
    const auto resume = [&] {
      if (!lock)
        lock.lock();
      // The server has one stack, so calls that began during the callback must end first.
      unwound.wait(lock, [&] { return depth == ownDepth; });
    };
    lock.unlock();
    try {
      reinterpret_cast<Invoker>(request[0].bits)(reinterpret_cast<const void *>(request[1].bits), request[2],
                                                 [&](std::initializer_list<Argument> results) {
                                                   resume();
                                                   encode(results);
                                                   add(Request::Return, {});
                                                 });
      return nullptr;
    } catch (...) {
      resume();
      writer.bytes.clear();
      add(Request::Throw, {});
      return std::current_exception();
    }
  }

  Mutex mutex;
  std::condition_variable_any unwound;
  /// How many calls are waiting for replies.
  unsigned depth = 0;
  bool mayDefer;
  ServerProcess server;
  std::string batch;
  Writer writer{batch};
  std::map<std::tuple<unsigned, const char *, std::string_view>, Site> sites;
  std::vector<std::uint32_t> freeIds;
  std::uint32_t lastId = 0;
  /// The thread that the server takes each message to be from.
  std::uint32_t thread = 0;
  std::string environment;
  Answers unownedAnswers;
};

/// Runs after the destructors of the program's own static objects.
__attribute__((destructor)) void finish() { Connection::instance().finish(); }

} // namespace

Value callAndWait(const Call &call) { return Connection::instance().wait(call); }

Remote callOrDefer(const Call &call, bool hasResult) { return Connection::instance().defer(call, hasResult); }

void *callOnce(const Call &call, const Remote &owner, std::shared_ptr<void> (*read)(const Value &)) {
  return Connection::instance().once(call, owner, read);
}

void synchronise() noexcept {
  try {
    Connection::instance().synchronise();
  } catch (const poplar::system_runtime_error &) {
    // The server has ended, which the next call says.
  }
}

} // namespace emu
