// Facts about a tile of an ipu2, under the names of the instruction set's manual.
#pragma once

#define CTXT_WORKERS 6

#define TMEM_REGION0_BASE_ADDR 0x4c000
#define TMEM_REGION1_BASE_ADDR 0x80000
#define TMEM_BASE_ADDR TMEM_REGION0_BASE_ADDR
#define TMEM_SIZE (624 * 1024)
#define TMEM_ELEMSIZE 16384
#define TMEM_BYTE_MAX_ADDRESS_WIDTH 21
#define TMEM_FULL_ADDRESS_MASK 0x1fffff

#define TFPU_FP16_FALSE 0
#define TFPU_FP16_TRUE 0xffff
#define TFPU_FP32_FALSE 0
#define TFPU_FP32_TRUE 0xffffffff

#define TFPU_CLASS_UNC 0
#define TFPU_CLASS_SNAN 1
#define TFPU_CLASS_QNAN 2
#define TFPU_CLASS_NEG_INF 3
#define TFPU_CLASS_NEG_NORM 4
#define TFPU_CLASS_NEG_DENORM 5
#define TFPU_CLASS_NEG_ZERO 6
#define TFPU_CLASS_POS_ZERO 7
#define TFPU_CLASS_POS_DENORM 8
#define TFPU_CLASS_POS_NORM 9
#define TFPU_CLASS_POS_INF 10

// A worker's registers. uget and uput take the low byte of an index.
#define CSR_UPPER_MASK 0xff
#define CSR_W_WSR__INDEX 0x01
#define CSR_W_WSR__CTXTID_M1__SHIFT 0
#define CSR_W_WSR__CTXTID_M1__MASK 0x7
#define CSR_W_REPEAT_COUNT__VALUE__MASK 0xffff
#define CSR_W_COUNT_L__INDEX 0x60
#define CSR_W_COUNT_U__INDEX 0x61

// No code that uses these runs here, so they need only be distinct. They are not confirmed against an IPU.
#define CSR_W_FP_STS__INDEX 0x100
#define CSR_W_FP_CLR__INDEX 0x101
#define CSR_W_FP_CLR__ZAACC__SHIFT 3
#define CSR_W_FP_CLR__ZAACC__MASK 0x1
#define CSR_W_FP_CTL__INDEX 0x102
#define CSR_W_TAS__INDEX 0x108
#define CSR_W_FP_NFMT__INDEX 0x109
#define CSR_W_FP_SCL__INDEX 0x10a
#define CSR_S_FP_ICTL__INDEX 0x20
#define CSR_S_FP_ICTL__OFLO__SHIFT 2
#define CSR_S_FP_ICTL__OFLO__MASK 0x1
#define CSR_S_FP_ICTL__ESR__SHIFT 19
#define CSR_S_FP_ICTL__ESR__MASK 0x1
#define CSR_S_FP_ICTL__NANOO__SHIFT 20
#define CSR_S_FP_ICTL__NANOO__MASK 0x1
#define CSR_S_FP_INFMT__INDEX 0x21
#define CSR_S_FP_ISCL__INDEX 0x22
#define CSR_S_CCCSLOAD__INDEX 0x50
#define TEXCH_SYNCZONE_LOCAL 1
