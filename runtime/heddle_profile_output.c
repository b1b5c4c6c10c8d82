/* The raw profile: numbers in LEB128, so that it reads the same from any target. src/model/profile_raw.cpp
 * reads it. */

enum { RAW_VERSION = 1 };

static struct {
  unsigned char bytes[512];
  size_t count;
  uint32_t checksum; /* FNV-1a */
} output;

static void flush(void) {
  heddle_profile_port_write(output.bytes, output.count);
  output.count = 0;
}

static void put_byte(unsigned char byte) {
  if (output.count == sizeof output.bytes) flush();
  output.bytes[output.count++] = byte;
  output.checksum = (output.checksum ^ byte) * UINT32_C(16777619);
}

static void put(uint64_t number) {
  for (; number >= 0x80; number >>= 7) put_byte((unsigned char)(number | 0x80));
  put_byte((unsigned char)number);
}

/* A short time may be negative once the probes' cost is taken off. The sign goes in the lowest bit. */
static void put_ticks(ticks time) { put(time < 0 ? (uint64_t)-time * 2 + 1 : (uint64_t)time * 2); }

static void put_samples(const node* loop) {
  const size_t count = loop->sampled ? loop->sampled->count : 0;
  put(count);
  if (count == 0) return;
  for (const row* each = loop->sampled->rows; each < loop->sampled->rows + count; ++each) {
    put(each->run);
    put(each->number);
    put(each->outer);
    put_ticks(each->time);
  }
  for (const node* column = loop->columns; column; column = column->next_column) {
    if (!column->cells) continue;
    put(column->number);
    for (size_t i = 0; i < count; ++i) put_ticks(column->cells[i]);
  }
  put(0);
}

static void put_node(const node* each) {
  put(each->parent ? each->parent->number : 0);
  put((uint64_t)each->site);
  put(each->runs);
  put(each->skipped);
  put(each->iterations);
  put(each->detailed);
  put_ticks(each->own);
  put_ticks(each->blind);
  put_samples(each);
}

static void write_profile(uint64_t ticks_per_second, ticks bias, const heddle_trip_count* trips) {
  output.checksum = UINT32_C(2166136261);
  for (const char* letter = "heddle raw profile\n"; *letter; ++letter) put_byte((unsigned char)*letter);
  put(RAW_VERSION);
  put(HEDDLE_PROFILE_STAMP);
  put(ticks_per_second);
  put_ticks(bias);
  put(tree.last_made->number + 1);
  for (const node* each = &tree.root; each; each = each->next_made) put_node(each);
  put(HEDDLE_PROFILE_LOOPS);
  for (int site = 0; site < HEDDLE_PROFILE_LOOPS; ++site) {
    put(trips[site].heddle_runs);
    put(trips[site].heddle_iterations);
  }
  put(output.checksum);
  flush();
  flush();
}
