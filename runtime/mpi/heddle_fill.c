/* memcpy and memset, as distributed loops over bytes. */

typedef struct {
  char* to;
  const char* from; /* null to set them to `value` */
  int value;
} filling;

static void fill_share(void* shared, heddle_share* share) {
  const filling* f = shared;
  for (heddle_int call = 0; call < share->heddle_calls; call++) {
    const heddle_int at = heddle_run_start(share, call);
    if (f->from)
      memcpy(f->to + at, f->from + at, (size_t)share->heddle_each);
    else
      memset(f->to + at, f->value, (size_t)share->heddle_each);
  }
}

static void fill_spread(heddle_site* site, filling f, size_t size, heddle_uint to, heddle_uint from) {
  int done = 0;
  if (world.ranks > 1 &&
      heddle_spread_begin(site, HEDDLE_BY_BLOCKS, (heddle_int)size, (double)size / 8, to | from)) {
    heddle_spread_area(f.to, 0, 1, 1,
                       HEDDLE_AREA_WRITTEN | HEDDLE_AREA_FILLED | HEDDLE_AREA_SHIFTED | AREA_IS_NO_CONSTANT,
                       to, NULL, "u1");
    heddle_spread_area(f.from, 0, 1, 1, HEDDLE_AREA_SHIFTED | AREA_IS_NO_CONSTANT, from, NULL, "u1");
    done = heddle_spread_run(fill_share, &f, sizeof f);
  }
  if (!done) heddle_fetch(from, to);
  if (done <= 0) fill_share(&f, &(heddle_share){.heddle_calls = size > 0, .heddle_each = (heddle_int)size});
}

PUBLIC void heddle_spread_memcpy(void* to, const void* from, size_t size, heddle_uint written,
                                 heddle_uint read) {
  static heddle_site site = HEDDLE_SITE("memcpy:0", "loop", 0);
  fill_spread(&site, (filling){to, from, 0}, size, written, read);
}

PUBLIC void heddle_spread_memset(void* to, int value, size_t size, heddle_uint written) {
  static heddle_site site = HEDDLE_SITE("memset:0", "loop", 0);
  fill_spread(&site, (filling){to, NULL, value}, size, written, 0);
}
