import { writeFileSync } from "node:fs";
import { listApis } from "./api.js";

for (const { path, text } of listApis()) writeFileSync(path, text);
