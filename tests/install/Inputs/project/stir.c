void stir(unsigned *values, int count) {
  for (int i = 0; i < count; i++) values[i] = (unsigned)i * 2654435761u;
}
