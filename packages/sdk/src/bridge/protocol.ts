/**
 * The bytes between a program and its server. Each message is a 32-bit length, a byte for its kind, and its contents,
 * all in the machine's own order. `emu sdk` writes these numbers into the C++ and Python clients.
 */

/** The server's end of the socket pair. */
export const SERVER_DESCRIPTOR = 3;

/** The server's exit status when the SDK folder was made from other sources. */
export const STALE_SDK_STATUS = 78;

/** The codes of the errors that the client raises, when there is no server to raise them. */
export const CLIENT_CODES = { staleSdk: "stale-sdk", serverEnded: "server-ended" } as const;

/** What a program sends. A word is 32 bits. */
export const Request = {
  /** Text, which `Tag.KnownString` then names by its place among those defined. */
  DefineString: 0,
  /** A word for the line, then three strings: the function to call, the file, and the function that calls. */
  DefineSite: 1,
  /** A word for the site, then a list of arguments. Gets a `Result` or an `Error`. */
  Call: 2,
  /** A word for the site, one for the result's slot or 0, then the arguments. An error waits for the thread's next `Call`. */
  Defer: 3,
  /** A word for each slot that the program no longer holds. */
  Release: 4,
  /** Ends a callback: a list of its result, then what each of its parameters now holds. */
  Return: 5,
  /** Ends a callback that threw. The client keeps the exception. */
  Throw: 6,
  /** Gets an empty `Result`, once all before is done. */
  Synchronise: 7,
  /** Two strings: the program's current folder, and its `POPLAR_ENGINE_OPTIONS`. */
  Environment: 8,
  /** A word for the thread that sends what follows. The first is 0. */
  Thread: 9,
  /** The program is ending. Gets an `Error` if any thread's is still waiting, or else an empty `Result`. */
  Finish: 10,
} as const;

/** What the server sends, only while a program waits. The contents are one list. */
export const Reply = {
  /** The call's result, then what each `Tag.InOut` argument now holds. */
  Result: 0,
  /** The exception's class, and its message. */
  Error: 1,
  /** An address and a length. The client sends those bytes, bare. */
  Read: 2,
  /** An address and a length. The bytes follow, bare. */
  Write: 3,
  /** Whether the text is for standard error, and the text. */
  Print: 4,
  /** A callback's two numbers, and a list of arguments. Gets a `Return` or a `Throw`, maybe after other calls. */
  Callback: 5,
} as const;

/** The byte that starts a value. */
export const Tag = {
  Undefined: 0,
  Null: 1,
  False: 2,
  True: 3,
  /** A word. */
  Integer: 4,
  Double: 5,
  /** 64 bits, as are `Unsigned`'s: a bigint. */
  Signed: 6,
  Unsigned: 7,
  /** A word for the length, then UTF-8. */
  String: 8,
  /** A word. */
  KnownString: 9,
  /** A word for the length, then the bytes. */
  Bytes: 10,
  /** A word for the count, then the values. */
  List: 11,
  /** A word for the count, then a string and a value for each. */
  Record: 12,
  /** A word for the slot. The results of deferred calls have even ids, from the program, and the rest odd ones. */
  Handle: 13,
  /** A string for the name of a type, then a value that the bindings may convert. */
  Named: 14,
  /** 64 bits: a place in the program's memory. */
  Address: 15,
  /** Two numbers of 64 bits, which mean something only to the client. */
  Callback: 16,
  /** Comes before an argument that goes back with the result. */
  InOut: 17,
} as const;
