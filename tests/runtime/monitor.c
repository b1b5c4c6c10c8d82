/* The monitor's page, snapshots and control file. */
#include "graphs.h"
#include "mpi/heddle_monitor.h"

#include <ftw.h>
#include <locale.h>
#include <math.h>
#include <sys/stat.h>

static drawn_graph drawn;
static int32_t part[MOST_VERTICES];
static const int64_t loads[] = {30, 10};
static const heddle_sample samples[] = {{1, 1.25, 7, 0}, {12, 1.5, 2, 40}};
static char text[1 << 22];
static size_t text_bytes;

static heddle_view small_view(void) {
  draw_grid(&drawn, 2, 2);
  part[2] = part[3] = 1;
  return (heddle_view){"a.c:3", &drawn.graph, 2, part, loads, 1.125, samples, COUNT(samples), false};
}

static void load(const char* path) {
  FILE* in = fopen(path, "rb");
  CHECK(in);
  text_bytes = fread(text, 1, sizeof text - 1, in);
  text[text_bytes] = 0;
  fclose(in);
}

static void store(const char* path, const char* contents) {
  FILE* out = fopen(path, "wb");
  CHECK(out && fputs(contents, out) >= 0 && fclose(out) == 0);
}

static bool has(const char* wanted) { return memmem(text, text_bytes, wanted, strlen(wanted)) != NULL; }

static void page(void) {
  heddle_view view = small_view();
  view.where = "<script>'&.c:3";
  heddle_monitor_page("a/b", &view);
  load("a/b/index.html");
  CHECK(has("&#60;script&#62;&#39;&#38;.c:3") && !has("<script"));
  CHECK(has("refresh") && has("rank 1: 10") && has("<dd>1.5<") && has("<dd>1.125<") && has("<circle"));

  drawn.coordinates[0] = NAN, drawn.coordinates[2] = 1.7e308, drawn.coordinates[4] = -1.7e308;
  heddle_monitor_page("a/b", &view);
  drawn.graph.coordinates = NULL;
  view.is_over = true;
  heddle_monitor_page("a/b", &view);
  load("a/b/index.html");
  CHECK(!has("refresh") && !has("<circle") && has("ranks 0 and 1: 2") && has("</html>"));
  CHECK(remove("a/b/index.html") == 0 && rmdir("a/b") == 0);
}

static void big_page(void) {
  enum { VERTICES = 200000, SAMPLES = 50000 };
  static int32_t zeros[VERTICES + 1];
  static double line[VERTICES];
  static heddle_sample history[SAMPLES];
  for (int v = 0; v < VERTICES; v++) line[v] = v;
  for (int i = 0; i < SAMPLES; i++) history[i] = (heddle_sample){i + 1, 1, 0, 0};
  const heddle_graph graph = {VERTICES, zeros, zeros, NULL, NULL, line, 1};
  heddle_monitor_page(".", &(heddle_view){"a.c:3", &graph, 2, zeros, loads, 1.1, history, SAMPLES, true});
  load("index.html");
  CHECK(has("a sample") && text_bytes > 100000 && text_bytes < 500000);
}

static void snapshot(void) {
  const heddle_view view = small_view();
  struct {
    float speed[2];
    int8_t charge;
  } rows[4] = {{{0.5f, -2}, -3}};
  const uint64_t tags[4] = {UINT64_MAX};
  const heddle_field fields[] = {{"my speed\n", rows[0].speed, sizeof *rows, 2, 4, 'f'},
                                 {"rank", &rows[0].charge, sizeof *rows, 1, 1, 'i'},
                                 {"tags", tags, 8, 1, 8, 'u'}};
  heddle_monitor_snapshot("out", &view, fields, COUNT(fields));
  load("out/snapshot-000012.vtk");
  CHECK(has("ASCII\n") && has("POINTS 4 double\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n"));
  CHECK(has("CELLS 4 12\n2 0 1\n2 0 2\n2 1 3\n2 2 3\n") && has("default\n0\n0\n1\n1\n"));
  CHECK(has("\nmy%20speed%0A 2 4 float\n0.5 -2\n") && has("\n2:rank 1 4 int\n-3\n"));
  CHECK(has("\ntags 1 4 vtktypeuint64\n18446744073709551615\n"));

  rows[0].speed[0] = INFINITY;
  heddle_monitor_snapshot("out", &view, fields, COUNT(fields));
  load("out/snapshot-000012.vtk");
  CHECK(has("BINARY\n") && has(" float\n\x7f\x80") && has(" int\n\xff\xff\xff\xfd"));

  join_near(&drawn, 3, 0);
  drawn.graph.coordinates = NULL;
  heddle_monitor_snapshot("out", &view, NULL, 0);
  load("out/snapshot-000012.vtk");
  CHECK(has("0 0 0\n1 0 0\n2 0 0\n") && has("CELLS 3 6\n1 0\n1 1\n1 2\n") && !has("FIELD"));
}

static void orders(void) {
  double threshold = 2;
  CHECK(!heddle_monitor_orders(".", &threshold));
  store("control", "");
  CHECK(!heddle_monitor_orders(".", &threshold) && access("control", F_OK) == 0);
  store("control", "\xef\xbb\xbfthreshold\t1.25 \r\n\n# now\n rebalance");
  CHECK(heddle_monitor_orders(".", &threshold) && threshold == 1.25 && access("control", F_OK) != 0);

  const int terminal = dup(STDERR_FILENO);
  CHECK(terminal >= 0 && freopen("errors", "w", stderr));
  store("control",
        "threshold 1,5\nthreshold 0.5\nthreshold\nthreshold 2 3\nthreshold .\nrebalance now\nstop\n");
  const bool rebalances = heddle_monitor_orders(".", &threshold);
  CHECK(fflush(stderr) == 0 && dup2(terminal, STDERR_FILENO) >= 0);
  load("errors");
  CHECK(!rebalances && threshold == 1.25 && has("control:1: 'threshold' needs") &&
        has("control:7: expected"));
  CHECK(mkfifo("control", 0600) == 0 && !heddle_monitor_orders(".", &threshold));
}

static void unwritable(void) {
  const heddle_view view = small_view();
  double threshold = 2;
  store("file", "kept");
  errno = EDOM;
  heddle_monitor_page("file/below", &view);
  heddle_monitor_snapshot("file", &view, NULL, 0);
  CHECK(!heddle_monitor_orders("file", &threshold) && errno == EDOM);
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

/* Each case runs in an empty directory, and in the locale of its environment. */
int main(int argc, char** argv) {
  const test_case cases[] = {CASE(page), CASE(big_page), CASE(snapshot), CASE(orders), CASE(unwritable)};
  char directory[] = "monitor-XXXXXX";
  setlocale(LC_ALL, "");
  CHECK(mkdtemp(directory) && chdir(directory) == 0);
  run_case(cases, COUNT(cases), argc, argv);
  CHECK(chdir("..") == 0);
  return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
