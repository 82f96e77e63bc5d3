import { Conv, ConvTranspose } from "./conv.js";
import { Det } from "./det.js";
import { Einsum } from "./einsum.js";
import { FusedConv } from "./fused-conv.js";
import { Gemm, MatMul } from "./mat-mul.js";
import { ConvInteger, MatMulInteger, QLinearConv, QLinearMatMul } from "./quantized.js";

export const linearOps = {
  MatMul,
  Gemm,
  Conv,
  ConvTranspose,
  MatMulInteger,
  ConvInteger,
  QLinearMatMul,
  QLinearConv,
  Einsum,
  Det,
};

export const fusedLinearOps = { FusedConv };
