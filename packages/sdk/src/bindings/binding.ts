/** What stands between C++'s calls and the libraries, where the two differ. Everything else is called as it is. */
export interface Bindings {
  /** By the C++ name: `popops::add`, `poplar::Graph::Graph` for a constructor, or `poplar::Graph.connect` for a method. */
  readonly calls?: Readonly<Record<string, (...args: never[]) => unknown>>;
  /** By the C++ name of an enum or a record, what turns its enumerator's name or its fields into the libraries' value. */
  readonly types?: Readonly<Record<string, (value: never) => unknown>>;
}

/** C++'s `OptionFlags`. */
export type Flags = Readonly<Record<string, string>>;

/** C++'s `std::ostream`. */
export interface OutputStream {
  write(data: string | Uint8Array): void;
}

/** C++'s `std::istream`. `read` returns fewer bytes only at the end. */
export interface InputStream {
  read(length: number): Uint8Array;
}
