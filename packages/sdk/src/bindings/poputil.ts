import type { Bindings } from "./binding.js";

export const POPUTIL: readonly Bindings[] = [];
