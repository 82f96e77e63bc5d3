/** The gates of an LSTM, for `cellOrder`. */
export const BasicLstmCellUnit = {
  FORGET_GATE: "FORGET_GATE",
  INPUT_GATE: "INPUT_GATE",
  CANDIDATE: "CANDIDATE",
  OUTPUT_GATE: "OUTPUT_GATE",
} as const;
/** One of `BasicLstmCellUnit`'s values. */
export type BasicLstmCellUnit = keyof typeof BasicLstmCellUnit;

/** The gates of a GRU, for `cellOrder`. */
export const BasicGruCellUnit = {
  RESET_GATE: "RESET_GATE",
  UPDATE_GATE: "UPDATE_GATE",
  CANDIDATE: "CANDIDATE",
} as const;
/** One of `BasicGruCellUnit`'s values. */
export type BasicGruCellUnit = keyof typeof BasicGruCellUnit;
