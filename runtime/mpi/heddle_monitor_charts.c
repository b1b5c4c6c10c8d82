/* The page's charts, in SVG: the load of each rank, and the history. */

enum {
  MONITOR_CHART_WIDTH = 480,
  MONITOR_CHART_HEIGHT = 100,
  MONITOR_CHART_POINTS = 240 /* a longer history shows the peak of each stretch */
};

/* Steps of the golden angle keep near ranks apart. */
static int monitor_hue(int rank) { return (int)((210 + (int64_t)rank * 1375 / 10) % 360); }

typedef struct {
  double bottom, top;
} monitor_scale;

static int monitor_height(monitor_scale scale, double value) {
  const double share = scale.top > scale.bottom ? (value - scale.bottom) / (scale.top - scale.bottom) : 0;
  return !monitor_is_finite(share) || share < 0 ? 0
                                                : (int)((share < 1 ? share : 1) * MONITOR_CHART_HEIGHT + 0.5);
}

/* Inside it, y goes from 0 at the top to MONITOR_CHART_HEIGHT at the bottom of the scale. */
static void monitor_open_chart(FILE* out, const char* title, monitor_scale scale, int64_t left,
                               int64_t right) {
  const int width = MONITOR_CHART_WIDTH, height = MONITOR_CHART_HEIGHT, digits = scale.top < 1000 ? 4 : 9;
  fprintf(out, "<h2>%s</h2>\n<svg viewBox='-70 -8 %d %d' role='img' aria-label='%s'>\n", title, width + 80,
          height + 28, title);
  fprintf(out, "<path class='axis' d='M0 0V%dH%d'/>\n", height, width);
  fprintf(out, "<text class='end' x='-6' y='4'>%s</text><text class='end' x='-6' y='%d'>%s</text>\n",
          monitor_decimal(scale.top, digits).text, height, monitor_decimal(scale.bottom, digits).text);
  fprintf(out, "<text y='%d'>%" PRId64 "</text><text class='end' x='%d' y='%d'>%" PRId64 "</text>\n",
          height + 15, left, width, height + 15, right);
}

static void monitor_draw_threshold(FILE* out, monitor_scale scale, double value) {
  if (value > scale.top) return;
  fprintf(out, "<path class='threshold' d='M0 %dH%d'><title>threshold</title></path>\n",
          MONITOR_CHART_HEIGHT - monitor_height(scale, value), MONITOR_CHART_WIDTH);
}

/* A threshold joins the scale, unless it is so far up that it would flatten the data. */
static monitor_scale monitor_widen(monitor_scale scale, double threshold) {
  if (threshold > scale.top && threshold < 2 * scale.top) scale.top = threshold;
  return scale;
}

static void monitor_draw_loads(FILE* out, const heddle_view* view) {
  monitor_scale scale = {0, 0};
  double total = 0;
  for (int r = 0; r < view->ranks; r++) {
    total += (double)view->loads[r];
    if ((double)view->loads[r] > scale.top) scale.top = (double)view->loads[r];
  }
  const double limit = view->threshold * total / view->ranks,
               step = (double)MONITOR_CHART_WIDTH / view->ranks;
  scale = monitor_widen(scale, limit);
  monitor_open_chart(out, "Load by rank", scale, 0, view->ranks - 1);
  for (int r = 0; r < view->ranks; r++) {
    const int height = monitor_height(scale, (double)view->loads[r]);
    fprintf(out,
            "<rect x='%s' y='%d' width='%s' height='%d' fill='hsl(%d,65%%,50%%)'>"
            "<title>rank %d: %" PRId64 "</title></rect>\n",
            monitor_decimal(step * (r + 0.1), 5).text, MONITOR_CHART_HEIGHT - height,
            monitor_decimal(step * 0.8, 4).text, height, monitor_hue(r), r, view->loads[r]);
  }
  monitor_draw_threshold(out, scale, limit);
  fputs("</svg>\n", out);
}

typedef enum { MONITOR_IMBALANCE, MONITOR_CUT, MONITOR_MOVED } monitor_series;

static double monitor_peak(const heddle_sample* from, const heddle_sample* to, monitor_series series) {
  double peak = 0;
  for (; from < to; from++) {
    const double value = series == MONITOR_IMBALANCE ? from->imbalance
                         : series == MONITOR_CUT     ? (double)from->cut
                                                     : (double)from->moved;
    if (value > peak) peak = value;
  }
  return peak;
}

static void monitor_draw_history(FILE* out, const heddle_view* view, const char* title,
                                 monitor_series series) {
  const heddle_sample* samples = view->samples;
  const int64_t count = view->sample_count, first = samples[0].execution, last = samples[count - 1].execution;
  const int64_t points = count < MONITOR_CHART_POINTS ? count : MONITOR_CHART_POINTS;
  monitor_scale scale = {series == MONITOR_IMBALANCE, monitor_peak(samples, samples + count, series)};
  if (series == MONITOR_IMBALANCE) scale = monitor_widen(scale, view->threshold);
  monitor_open_chart(out, title, scale, first, last);
  if (series == MONITOR_IMBALANCE) monitor_draw_threshold(out, scale, view->threshold);
  fputs("<path class='series' d='", out);
  for (int64_t i = 0; i < points; i++) {
    const heddle_sample *from = samples + i * count / points, *to = samples + (i + 1) * count / points;
    const double along = last > first ? (double)(to[-1].execution - first) / (double)(last - first) : 0;
    const int x = (int)(along * MONITOR_CHART_WIDTH);
    const int y = MONITOR_CHART_HEIGHT - monitor_height(scale, monitor_peak(from, to, series));
    if (series == MONITOR_MOVED)
      fprintf(out, "M%d %dV%d", x, MONITOR_CHART_HEIGHT, y);
    else
      fprintf(out, "%c%d %dh0", i == 0 ? 'M' : 'L', x, y);
  }
  fputs("'/>\n</svg>\n", out);
}
