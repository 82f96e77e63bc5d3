import type { Bindings } from "../binding.js";
import { EXPR } from "./expr.js";
import { PARAMS } from "./params.js";
import { POPLIBS_RULES } from "./rules.js";

export const POPOPS: readonly Bindings[] = [EXPR, PARAMS, POPLIBS_RULES];
