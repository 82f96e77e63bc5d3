import type { Bindings } from "./binding.js";

export const POPNN: readonly Bindings[] = [];
