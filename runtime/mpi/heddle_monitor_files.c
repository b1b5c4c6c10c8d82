/* Files that appear whole or not at all, and numbers that ignore the program's locale. */

enum { MONITOR_PATH_BYTES = 4096 };

/* A file of the directory, and a private name beside it. */
typedef struct {
  char path[MONITOR_PATH_BYTES];
  char draft[MONITOR_PATH_BYTES];
} monitor_file;

static bool monitor_name(monitor_file* file, const char* directory, const char* name) {
  return *directory &&
         snprintf(file->path, sizeof file->path, "%s/%s", directory, name) < MONITOR_PATH_BYTES &&
         snprintf(file->draft, sizeof file->draft, "%s/.%s.%ld", directory, name, (long)getpid()) <
             MONITOR_PATH_BYTES;
}

static void monitor_make_parents(char* path) {
  for (char* slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, 0777);
    *slash = '/';
  }
}

static FILE* monitor_begin(monitor_file* file, const char* directory, const char* name) {
  if (!monitor_name(file, directory, name)) return NULL;
  monitor_make_parents(file->path);
  remove(file->draft);
  return fopen(file->draft, "wbx");
}

static void monitor_publish(const monitor_file* file, FILE* out) {
  const bool is_whole = !ferror(out);
  if (fclose(out) != 0 || !is_whole || rename(file->draft, file->path) != 0) remove(file->draft);
}

typedef struct {
  char text[48];
} monitor_number;

/* As by %.*g, with a point for whatever the locale has in its place. */
static monitor_number monitor_decimal(double value, int digits) {
  monitor_number number;
  snprintf(number.text, sizeof number.text, "%.*g", digits, value);
  char* point = number.text + strspn(number.text, "-0123456789");
  const char* fraction = point + strcspn(point, "0123456789");
  if (*point != 'e' && *fraction) {
    *point = '.';
    memmove(point + 1, fraction, strlen(fraction) + 1);
  }
  return number;
}

/* By its bits, since -ffast-math does away with isfinite. */
static bool monitor_is_finite(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits >> 52 & 0x7ff) != 0x7ff;
}

/* 0 for an axis that the graph does not have. */
static double monitor_coordinate(const heddle_graph* graph, int32_t v, int axis) {
  return axis < graph->dimensions ? graph->coordinates[(int64_t)v * graph->dimensions + axis] : 0;
}

static bool monitor_has_coordinates(const heddle_graph* graph) {
  return graph->coordinates && graph->dimensions > 0;
}
