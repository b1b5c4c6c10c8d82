/* What a loop's statements took in single iterations: windows of consecutive ones, evenly spaced.
 * When the table is full the spacing doubles, and the windows that are then too close together go. */

enum { WINDOW = 64, MOST_ROWS = 32 * WINDOW };

typedef struct {
  uint64_t position; /* among all iterations of the loop */
  uint64_t run;
  uint64_t number;
  uint64_t outer;
  ticks time;
} row;

struct samples {
  size_t count;
  uint64_t spacing; /* one window starts in each stretch of this many iterations */
  row rows[MOST_ROWS];
};

static int starts_new_stretch(const samples* table, size_t count, uint64_t position) {
  return count == 0 || table->rows[count - WINDOW].position / table->spacing != position / table->spacing;
}

static void move_window(const node* loop, size_t from, size_t to) {
  for (size_t i = 0; i < WINDOW; ++i) loop->sampled->rows[to + i] = loop->sampled->rows[from + i];
  for (node* column = loop->columns; column; column = column->next_column)
    for (size_t i = 0; column->cells && i < WINDOW; ++i) column->cells[to + i] = column->cells[from + i];
}

static void thin_out(const node* loop) {
  samples* table = loop->sampled;
  size_t kept = 0;
  table->spacing *= 2;
  for (size_t first = 0; first < table->count; first += WINDOW) {
    if (!starts_new_stretch(table, kept, table->rows[first].position)) continue;
    move_window(loop, first, kept);
    kept += WINDOW;
  }
  table->count = kept;
}

static int wants_row(node* loop) {
  if (!loop->sampled) loop->sampled = allocate(sizeof(samples), 3);
  if (!loop->sampled) return 0;
  samples* table = loop->sampled;
  if (table->spacing == 0) table->spacing = WINDOW;
  if (table->count % WINDOW != 0) return 1;
  if (loop->detailed % WINDOW != 0) return 0;
  while (table->count == MOST_ROWS) thin_out(loop);
  return starts_new_stretch(table, table->count, loop->iterations);
}

/* Whether the iteration that starts now gets a row. */
static int begin_row(node* loop) {
  if (!wants_row(loop)) return 0;
  for (node* column = loop->columns; column; column = column->next_column) column->in_iteration = 0;
  return 1;
}

static void end_row(const node* loop, row ended) {
  const size_t at = loop->sampled->count++;
  loop->sampled->rows[at] = ended;
  for (node* column = loop->columns; column; column = column->next_column) {
    if (!column->cells) column->cells = allocate(MOST_ROWS * sizeof(ticks), 3);
    if (column->cells) column->cells[at] = column->in_iteration;
  }
}
