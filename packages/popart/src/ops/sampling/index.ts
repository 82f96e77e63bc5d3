import { GridSampleGrad, gridOps } from "./grid.js";
import { MaxRoiPool } from "./max-roi-pool.js";
import { resizeOps } from "./resize.js";
import { RoiAlignGrad, roiAlignOps } from "./roi-align.js";
import { Resample } from "./transposed-taps.js";
import { DeformConvGrad, windowOps } from "./windows.js";

export const samplingOps = { ...resizeOps, ...gridOps, ...roiAlignOps, MaxRoiPool, ...windowOps };

export const samplingGradientOps = { Resample, GridSampleGrad, RoiAlignGrad, DeformConvGrad };
