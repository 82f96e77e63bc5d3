/** The operators that hold subgraphs. Each runs on the tiles, unless analyse/control.ts picks its expansion. */
import { callOp } from "./call.js";
import { ifOp } from "./if.js";
import { loopOp } from "./loop.js";
import { packedDataBlockOp } from "./packed-data-block.js";
import { scanOp } from "./scan.js";

export const controlOps = { If: ifOp, Loop: loopOp, Scan: scanOp };

export const graphcoreControlOps = { Call: callOp, PackedDataBlock: packedDataBlockOp };
