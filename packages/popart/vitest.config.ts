import { mergeConfig } from "vitest/config";
import shared from "../../vitest.shared.js";

// These tests take a third of the whole run, which would end with one core idle.
export default mergeConfig(shared, { test: { maxWorkers: 2 } });
