void scale(float *values, unsigned count, float by) {
  while (count--) *values++ *= by;
}
