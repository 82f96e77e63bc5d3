import type { Bindings } from "./binding.js";

export const POPLIN: readonly Bindings[] = [];
