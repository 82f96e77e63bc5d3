import { nodeModule } from "@emu/poplar/internal";

const CHUNK_BYTES = 2 ** 30;

/**
 * A 128-bit hash of a model's bytes. It is GMAC under a fixed key, which is many times quicker than SHA-256. Two models
 * do not collide by accident, though one could be made to.
 */
export class Fingerprint {
  readonly #mac = nodeModule("node:crypto", "enableEngineCaching").createCipheriv(
    "aes-128-gcm",
    new Uint8Array(16),
    new Uint8Array(12),
  );

  add(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
      this.#mac.setAAD(bytes.subarray(at, at + CHUNK_BYTES));
  }

  /** Nothing can be added after this. */
  finish(): string {
    this.#mac.final();
    return this.#mac.getAuthTag().toString("hex");
  }
}
