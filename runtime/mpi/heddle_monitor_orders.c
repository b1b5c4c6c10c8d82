/* The control file. It is renamed before it is read, so an order that comes meanwhile waits for the next
 * look. */

enum { MONITOR_MOST_WARNINGS = 10 };

/* Digits with at most one point, whatever the locale. */
static bool monitor_read_threshold(const char* text, double* threshold) {
  const char* point = strchr(text, '.');
  double digits = 0, divisor = 1;
  for (; *text; text++) {
    if (text == point) continue;
    if (*text < '0' || *text > '9') return false;
    digits = 10 * digits + (*text - '0');
    if (point && text > point) divisor *= 10;
  }
  if (!monitor_is_finite(digits) || digits < divisor) return false;
  *threshold = digits / divisor;
  return true;
}

/* Returns what is wrong with the line, or null. */
static const char* monitor_obey(char* line, double* threshold, bool* rebalances) {
  const char* blanks = " \t\r\n";
  char* rest = NULL;
  const char* order = strtok_r(line, blanks, &rest);
  if (!order || *order == '#') return NULL;
  const char* value = strtok_r(NULL, blanks, &rest);
  if (strcmp(order, "threshold") == 0)
    return value && !strtok_r(NULL, blanks, &rest) && monitor_read_threshold(value, threshold)
               ? NULL
               : "'threshold' needs one number from 1 up, such as 1.1";
  if (strcmp(order, "rebalance") != 0 || value) return "expected 'rebalance' or 'threshold X'";
  *rebalances = true;
  return NULL;
}

static bool monitor_read_orders(FILE* in, const char* path, double* threshold) {
  const char mark[] = "\xef\xbb\xbf";
  bool rebalances = false;
  char* line = NULL;
  size_t capacity = 0;
  for (long number = 1, warnings = 0; getline(&line, &capacity, in) >= 0; number++) {
    const size_t skipped = strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    const char* problem = monitor_obey(line + skipped, threshold, &rebalances);
    if (problem && warnings++ < MONITOR_MOST_WARNINGS)
      fprintf(stderr, "heddle: warning: ignoring %s:%ld: %s\n", path, number, problem);
  }
  free(line);
  return rebalances;
}

/* An empty file stays: a shell creates it before the order is written. */
static FILE* monitor_claim_orders(const monitor_file* file) {
  struct stat status;
  if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return NULL;
  if (rename(file->path, file->draft) != 0) return NULL;
  FILE* in = fopen(file->draft, "r");
  remove(file->draft);
  return in;
}

bool heddle_monitor_orders(const char* directory, double* threshold) {
  const int saved = errno;
  monitor_file file;
  FILE* in = monitor_name(&file, directory, "control") ? monitor_claim_orders(&file) : NULL;
  const bool rebalances = in && monitor_read_orders(in, file.path, threshold);
  if (in) fclose(in);
  errno = saved;
  return rebalances;
}
