import type { Bindings } from "./binding.js";

export const POPRAND: readonly Bindings[] = [];
