// Keeps its working memory in statics, which no other file can name.
static int block[8];
static int history;

static void load(int sample) {
  for (int k = 0; k < 8; k++) block[k] = sample * k;
}

int encode(int sample) {
  load(sample);
  return block[sample & 7] + block[7];
}

int encode_delta(int sample) {
  const int delta = sample - history;
  history = sample;
  return delta;
}

int last_block(void) { return block[5]; }
