/** What C++'s options and streams are, once they have crossed. */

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
