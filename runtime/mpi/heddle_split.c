/* The first partition of a mesh, and which rank gets which part. */
#include <ctype.h>

#ifndef HEDDLE_TOPOLOGY
#define HEDDLE_TOPOLOGY "switch"
#endif

enum { NODE_DISTANCE = 10 }; /* a hop between nodes, where two ranks on one node are 1 apart */

static const char* setting(const char* name, const char* otherwise) {
  const char* text = getenv(name);
  return text && *text ? text : otherwise;
}

/* The array that loops have used under this name, if it has `count` rows. Rank 0 then holds all of it. */
static const object* array_named(const char* name, size_t length, size_t count) {
  EACH(each, objects) {
    const object* o = *each;
    if (!o->name || o->pitch || strlen(o->name) != length || strncmp(o->name, name, length) != 0 ||
        o->rows < o->begin || o->rows + (int64_t)count * o->row_bytes > o->end)
      continue;
    gather_objects(o->classes, 0, o);
    return o;
  }
  return NULL;
}

static int element_bytes(const object* o) { return o->element[1] - '0'; }

static void add_coordinates(key_graph* g) {
  static bool has_warned;
  const char* name = setting("HEDDLE_COORDINATES", NULL);
  const size_t count = (size_t)g->graph.vertices;
  const object* o = name ? array_named(name, strlen(name), count) : NULL;
  if (!o || o->element[0] != 'f') {
    if (name && !has_warned)
      port_print("heddle: warning: ignoring HEDDLE_COORDINATES=%.40s: no distributed loop has used such an "
                 "array of numbers\n",
                 name);
    has_warned |= name != NULL;
    return;
  }
  const int dimensions = g->graph.dimensions = (int)smaller(o->row_bytes / element_bytes(o), 3);
  double* next = g->coordinates = zeroed(count * (size_t)dimensions, sizeof(double));
  for (size_t key = 0; key < count; key++) {
    const void* row = pointer_to(o->rows + (int64_t)key * o->row_bytes);
    for (int d = 0; d < dimensions; d++)
      *next++ = element_bytes(o) == sizeof(float) ? ((const float*)row)[d] : ((const double*)row)[d];
  }
  g->graph.coordinates = g->coordinates;
}

/* A number on each line, as `heddle partition` and gpmetis write them. Further lines are for keys that are
 * not used. */
static bool read_parts(const char* path, int32_t* part, size_t count) {
  FILE* file = fopen(path, "r");
  const char* problem = file ? NULL : strerror(errno);
  char* text = NULL;
  size_t room = 0, line = 0, key = 0;
  while (!problem && key < count && getline(&text, &room, file) > 0) {
    char *start = text + (line++ == 0 && strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0), *rest;
    const long number = strtol(start, &rest, 10);
    const bool has_number = rest != start;
    while (isspace((unsigned char)*rest)) rest++;
    if (*rest && *rest != '%') problem = "a line must hold one whole number";
    if (number < 0 || number >= world.ranks) problem = "there is no such rank";
    if (has_number) part[key++] = (int32_t)number;
  }
  if (!problem && key < count) problem = "it has fewer numbers than the loop has keys";
  if (problem)
    port_print("heddle: warning: ignoring HEDDLE_PARTITION: %.300s:%zu: %s\n", path, line, problem);
  free(text);
  if (file) fclose(file);
  return !problem;
}

static int hops_between(int a, int b, int nodes) {
  const char* topology = setting("HEDDLE_TOPOLOGY", HEDDLE_TOPOLOGY);
  int width = 1;
  while (width * width < nodes) width++;
  if (strcmp(topology, "ring") == 0) return (int)smaller(abs(a - b), nodes - abs(a - b));
  if (strcmp(topology, "mesh") == 0) return abs(a / width - b / width) + abs(a % width - b % width);
  if (strcmp(topology, "hypercube") == 0) return __builtin_popcount((unsigned)(a ^ b));
  return a != b;
}

static void place_parts(const heddle_graph* graph, int32_t* part) {
  int32_t distance[MAX_RANKS * MAX_RANKS], nodes = 0;
  for (int rank = 0; rank < world.ranks; rank++) nodes = (int32_t)larger(nodes, world.nodes[rank] + 1);
  for (int a = 0; a < world.ranks; a++)
    for (int b = 0; b < world.ranks; b++)
      distance[a * world.ranks + b] =
          (a != b) + NODE_DISTANCE * hops_between(world.nodes[a], world.nodes[b], nodes);
  heddle_graph_place(graph, world.ranks, distance, part);
}

/* Returns false if the user has chosen the ranks. */
static bool split_keys(key_graph* g, int32_t* part) {
  const char* method = setting("HEDDLE_PARTITION", "metis");
  const bool bisects = strcmp(method, "rcb") == 0;
  if (!bisects && strcmp(method, "metis") != 0 && read_parts(method, part, (size_t)g->graph.vertices))
    return false;
  if (bisects || !heddle_graph_metis(&g->graph, world.ranks, part)) {
    add_coordinates(g);
    if (!heddle_graph_bisect(&g->graph, world.ranks, part)) needed(NULL);
  }
  place_parts(&g->graph, part);
  return true;
}
