// printf and assert. Text goes to the thread's scratch, and the engine collects it when the vertices have run.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wasi/api.h>

static const char CUT[] = "\n(the rest of the output is lost)\n";

// Printing stops this far from the end, so that a failure can always say why.
enum { FAILURE_BYTES = 2048 };

static char *messages(void) { return scratch() + BINARY_SCRATCH_messages; }
static char *endOf(char *message) { return message + MESSAGE_text + WORD(message, MESSAGE_length); }

static void extend(char *message, uint32_t bytes) {
  WORD(message, MESSAGE_length) += bytes;
  WORD(scratch(), BINARY_SCRATCH_messageBytes) = (endOf(message) - messages() + 3) & ~3;
}

static char *startMessage(uint32_t failure) {
  char *message = messages() + WORD(scratch(), BINARY_SCRATCH_messageBytes);
  WORD(message, MESSAGE_record) = (uintptr_t)record();
  WORD(message, MESSAGE_failure) = failure;
  WORD(message, MESSAGE_length) = 0;
  return message;
}

int vprintf(const char *format, va_list args) {
  char *const limit = messages() + MESSAGE_BYTES - FAILURE_BYTES;
  if (messages() + WORD(scratch(), BINARY_SCRATCH_messageBytes) > limit) return -1;
  if (!running()->message || WORD(running()->message, MESSAGE_record) != (uintptr_t)record())
    running()->message = startMessage(0);
  char *const message = running()->message;
  const int room = endOf(message) < limit ? limit - endOf(message) : 0;
  const int length = vsnprintf(endOf(message), room + 1, format, args);
  if (length > 0) extend(message, length <= room ? length : room);
  if (length > room || endOf(message) > limit) {
    memcpy(endOf(message), CUT, sizeof CUT - 1);
    extend(message, sizeof CUT - 1);
  }
  return length;
}

int printf(const char *format, ...) {
  va_list args;
  va_start(args, format);
  const int length = vprintf(format, args);
  va_end(args);
  return length;
}

int puts(const char *text) { return printf("%s\n", text); }
int putchar(int character) { return printf("%c", character) < 0 ? EOF : character; }

// Failing does without printf, which most codelets then need not link.
_Noreturn static void fail(uint32_t site, const char *const *parts) {
  char *const message = startMessage(1 + site);
  for (; *parts; ++parts) {
    const size_t length = strnlen(*parts, FAILURE_BYTES / 8);
    memcpy(endOf(message), *parts, length);
    extend(message, length);
  }
  __builtin_trap();
}

static const char *digitsOf(uint64_t number, char *room) {
  char *first = room + 20;
  do *--first = '0' + number % 10;
  while (number /= 10);
  return first;
}

_Noreturn void __assert_fail(const char *expression, const char *file, int line, const char *function) {
  FAIL(0, "assert(", expression, ") failed (", file, ":", DIGITS(line), ")");
}

_Noreturn void __emu_returned_false(void) { FAIL(0, "its compute returned false"); }
_Noreturn void abort(void) { FAIL(__emu_line, "it called abort"); }

// A tile has no process to end, so any status is a failure. A file may bring its own exit.
__attribute__((weak)) _Noreturn void exit(int status) {
  FAIL(__emu_line, "it called exit(", status < 0 ? "-" : "", DIGITS(status < 0 ? -(int64_t)status : status), ")");
}
_Noreturn void _Exit(int status) { exit(status); }
_Noreturn void quick_exit(int status) { exit(status); }

// The C library's formatting refers to stderr, to say that it cannot print a long double. A tile has no files.
// Any other system call brings in the library's own of these three, and is then refused by name.
#pragma weak __wasi_fd_close
#pragma weak __wasi_fd_write
#pragma weak __wasi_fd_seek
__wasi_errno_t __wasi_fd_close(__wasi_fd_t file) { return __WASI_ERRNO_BADF; }

__wasi_errno_t __wasi_fd_write(__wasi_fd_t file, const __wasi_ciovec_t *parts, size_t count, __wasi_size_t *written) {
  return __WASI_ERRNO_BADF;
}

__wasi_errno_t __wasi_fd_seek(__wasi_fd_t file, __wasi_filedelta_t by, __wasi_whence_t from, __wasi_filesize_t *to) {
  return __WASI_ERRNO_BADF;
}
