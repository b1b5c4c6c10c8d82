/* Snapshots in VTK's legacy format: an unstructured grid with a line for each edge, and a vertex cell for
 * each point without edges. They are text, unless a value is infinite or NaN: VTK reads those only from the
 * binary form. */

typedef struct {
  FILE* out;
  bool is_binary;
} monitor_vtk;

/* VTK reads names into 256 bytes, and decodes %XX in them. */
static void monitor_put_name(FILE* out, const char* name) {
  for (int length = 0; *name && length < 200; name++) {
    const unsigned char c = (unsigned char)*name;
    length += fprintf(out, c > ' ' && c < 127 && c != '%' && c != '"' ? "%c" : "%%%02X", c);
  }
}

static void monitor_put_bits(FILE* out, uint64_t bits, int bytes) {
  while (bytes-- > 0) fputc((int)(bits >> 8 * bytes & 0xff), out);
}

/* In text, `after` follows the value. A snapshot holds millions of these, for which printf is too slow. */
static void monitor_put_integer(monitor_vtk vtk, uint64_t bits, bool is_signed, int bytes, char after) {
  if (vtk.is_binary) {
    monitor_put_bits(vtk.out, bits, bytes);
    return;
  }
  const bool is_negative = is_signed && bits >> 63;
  char text[24], *start = text + sizeof text;
  *--start = after;
  uint64_t rest = is_negative ? -bits : bits;
  do *--start = (char)('0' + rest % 10);
  while (rest /= 10);
  if (is_negative) *--start = '-';
  fwrite(start, 1, (size_t)(text + sizeof text - start), vtk.out);
}

static void monitor_put_index(monitor_vtk vtk, int32_t index, char after) {
  monitor_put_integer(vtk, (uint64_t)index, true, sizeof index, after);
}

/* Extended to 64 bits. A row need not be aligned. */
static uint64_t monitor_bits_at(const void* at, int bytes, bool is_signed) {
  union {
    uint8_t one;
    uint16_t two;
    uint32_t four;
    uint64_t eight;
  } value = {0};
  memcpy(&value, at, (size_t)bytes);
  const uint64_t bits = bytes == 1   ? value.one
                        : bytes == 2 ? value.two
                        : bytes == 4 ? value.four
                                     : value.eight;
  const uint64_t sign = (uint64_t)is_signed << (8 * bytes - 1);
  return (bits ^ sign) - sign;
}

static double monitor_real_at(const void* at, int bytes) {
  union {
    float four;
    double eight;
  } value = {0};
  memcpy(&value, at, (size_t)bytes);
  return bytes == 4 ? value.four : value.eight;
}

static void monitor_put_real(monitor_vtk vtk, const void* at, int bytes, char after) {
  if (vtk.is_binary)
    monitor_put_bits(vtk.out, monitor_bits_at(at, bytes, false), bytes);
  else
    fprintf(vtk.out, "%s%c", monitor_decimal(monitor_real_at(at, bytes), bytes == 4 ? 9 : 17).text, after);
}

static const char* monitor_component(const heddle_field* field, int32_t v, int component) {
  return (const char*)field->rows + v * field->row_bytes + (int64_t)component * field->component_bytes;
}

static bool monitor_is_all_finite(const heddle_field* field, int32_t vertices) {
  for (int32_t v = 0; field->kind == 'f' && v < vertices; v++)
    for (int c = 0; c < field->components; c++)
      if (!monitor_is_finite(monitor_real_at(monitor_component(field, v, c), field->component_bytes)))
        return false;
  return true;
}

static bool monitor_needs_binary(const heddle_graph* graph, const heddle_field* fields, int field_count) {
  const heddle_field coordinates = {.rows = graph->coordinates,
                                    .row_bytes = graph->dimensions * (int64_t)sizeof(double),
                                    .components = graph->dimensions,
                                    .component_bytes = sizeof(double),
                                    .kind = 'f'};
  for (int f = 0; f < field_count; f++)
    if (!monitor_is_all_finite(&fields[f], graph->vertices)) return true;
  return monitor_has_coordinates(graph) && !monitor_is_all_finite(&coordinates, graph->vertices);
}

static void monitor_put_points(monitor_vtk vtk, const heddle_graph* graph) {
  fprintf(vtk.out, "POINTS %" PRId32 " double\n", graph->vertices);
  for (int32_t v = 0; v < graph->vertices; v++)
    for (int axis = 0; axis < 3; axis++) {
      const double x = monitor_has_coordinates(graph) ? monitor_coordinate(graph, v, axis)
                       : axis == 0                    ? v
                                                      : 0;
      monitor_put_real(vtk, &x, sizeof x, axis < 2 ? ' ' : '\n');
    }
}

static void monitor_put_cells(monitor_vtk vtk, const heddle_graph* graph) {
  enum { VERTEX_CELL = 1, LINE_CELL = 3 };
  const int64_t lines = graph->vertices > 0 ? graph->first[graph->vertices] / 2 : 0;
  int64_t loners = 0;
  for (int32_t v = 0; v < graph->vertices; v++) loners += graph->first[v] == graph->first[v + 1];
  fprintf(vtk.out, "\nCELLS %" PRId64 " %" PRId64 "\n", lines + loners, 3 * lines + 2 * loners);
  for (int32_t v = 0; v < graph->vertices; v++)
    for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
      if (graph->adjacent[e] < v) continue;
      monitor_put_index(vtk, 2, ' ');
      monitor_put_index(vtk, v, ' ');
      monitor_put_index(vtk, graph->adjacent[e], '\n');
    }
  for (int32_t v = 0; v < graph->vertices; v++) {
    if (graph->first[v] < graph->first[v + 1]) continue;
    monitor_put_index(vtk, 1, ' ');
    monitor_put_index(vtk, v, '\n');
  }
  fprintf(vtk.out, "\nCELL_TYPES %" PRId64 "\n", lines + loners);
  for (int64_t cell = 0; cell < lines + loners; cell++)
    monitor_put_index(vtk, cell < lines ? LINE_CELL : VERTEX_CELL, '\n');
}

/* Narrow integers are widened. */
static const char* monitor_type_name(const heddle_field* field) {
  const bool is_wide = field->component_bytes == 8;
  if (field->kind == 'f') return is_wide ? "double" : "float";
  if (field->kind == 'i') return is_wide ? "vtktypeint64" : "int";
  return is_wide ? "vtktypeuint64" : "unsigned_int";
}

/* A reader would drop all but one array of a name, and takes two names for keywords. */
static bool monitor_is_name_taken(const heddle_field* fields, int f) {
  const char* name = fields[f].name;
  for (int earlier = 0; earlier < f; earlier++)
    if (strcmp(fields[earlier].name, name) == 0) return true;
  return !*name || strcmp(name, "rank") == 0 || strcmp(name, "NULL_ARRAY") == 0 ||
         strcmp(name, "METADATA") == 0;
}

static void monitor_put_field(monitor_vtk vtk, const heddle_field* fields, int f, int32_t vertices) {
  const heddle_field* field = &fields[f];
  const int bytes = field->component_bytes;
  const bool is_signed = field->kind == 'i';
  if (monitor_is_name_taken(fields, f)) fprintf(vtk.out, "%d:", f + 1);
  monitor_put_name(vtk.out, field->name);
  fprintf(vtk.out, " %d %" PRId32 " %s\n", field->components, vertices, monitor_type_name(field));
  for (int32_t v = 0; v < vertices; v++)
    for (int c = 0; c < field->components; c++) {
      const char *at = monitor_component(field, v, c), after = c + 1 < field->components ? ' ' : '\n';
      if (field->kind == 'f')
        monitor_put_real(vtk, at, bytes, after);
      else
        monitor_put_integer(vtk, monitor_bits_at(at, bytes, is_signed), is_signed, bytes == 8 ? 8 : 4, after);
    }
  fputc('\n', vtk.out);
}

static void monitor_put_snapshot(FILE* out, const heddle_view* view, const heddle_field* fields,
                                 int field_count) {
  const heddle_graph* graph = view->graph;
  const monitor_vtk vtk = {out, monitor_needs_binary(graph, fields, field_count)};
  fputs("# vtk DataFile Version 3.0\nheddle ", out);
  monitor_put_name(out, view->where);
  fprintf(out, "\n%s\nDATASET UNSTRUCTURED_GRID\n", vtk.is_binary ? "BINARY" : "ASCII");
  monitor_put_points(vtk, graph);
  monitor_put_cells(vtk, graph);
  fprintf(out, "\nPOINT_DATA %" PRId32 "\nSCALARS rank int 1\nLOOKUP_TABLE default\n", graph->vertices);
  for (int32_t v = 0; v < graph->vertices; v++) monitor_put_index(vtk, view->part[v], '\n');
  fputc('\n', out);
  if (field_count > 0) fprintf(out, "FIELD arrays %d\n", field_count);
  for (int f = 0; f < field_count; f++) monitor_put_field(vtk, fields, f, graph->vertices);
}

void heddle_monitor_snapshot(const char* directory, const heddle_view* view, const heddle_field* fields,
                             int field_count) {
  const int saved = errno;
  char name[48];
  snprintf(name, sizeof name, "snapshot-%06" PRId64 ".vtk", view->samples[view->sample_count - 1].execution);
  monitor_file file;
  FILE* out = monitor_begin(&file, directory, name);
  if (out) {
    monitor_put_snapshot(out, view, fields, field_count);
    monitor_publish(&file, out);
  }
  errno = saved;
}
