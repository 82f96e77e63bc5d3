/** The exports of @emu/popnn that C++ has under no such name, each with the reason. */
export default {
  BasicGruCellUnit: "C++ has it outside any namespace",
  BasicLstmCellUnit: "C++ has it outside any namespace",
  SOFTMAX_SCALING: "nonLinearity gives it back",
  layerNorm: "PopLibs has only layerNormStatistics and layerNormalise",
};
