import type { Bindings } from "./binding.js";

export const POPOPS: readonly Bindings[] = [];
