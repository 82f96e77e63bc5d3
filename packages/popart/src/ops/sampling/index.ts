import { gridOps } from "./grid.js";
import { MaxRoiPool } from "./max-roi-pool.js";
import { resizeOps } from "./resize.js";
import { roiAlignOps } from "./roi-align.js";
import { windowOps } from "./windows.js";

export const samplingOps = { ...resizeOps, ...gridOps, ...roiAlignOps, MaxRoiPool, ...windowOps };
