/* The graph of the parts: which pairs touch, through which vertices, and a colouring of those pairs. */

/* A vertex in the list of one side of a border. */
typedef struct {
  int32_t vertex;
  int32_t next;
} graph_post;

typedef struct {
  int32_t parts[2];
  int32_t posts[2]; /* for each side, the first of its vertices that touch the other */
  int32_t next;     /* while they are being found: another border with the same parts[1] */
  int64_t length;   /* the weight of its edges */
  double flow;      /* the weight that is to go from parts[0] to parts[1] */
} graph_border;

/* What the search for borders keeps for each part. */
typedef struct {
  int32_t lower_borders; /* the first of those with parts of lower numbers */
  int32_t border;        /* with the part `visitor` */
  int32_t visitor;
  int32_t last_vertex; /* that was seen to touch it */
  int64_t length;      /* of the edges from that vertex */
} graph_contact;

typedef struct {
  graph_border* borders;
  int32_t count;
  graph_post* posts;
  int32_t post_count;
  int32_t* first_member; /* of each part */
  int32_t* next_member;
  graph_contact* contacts;
  int32_t* touched;
} graph_map;

/* It serves coarser graphs too, and has room for a further border for each part. */
static graph_map graph_new_map(graph_pool* pool, const heddle_graph* graph, int parts) {
  const int64_t most = graph_min(graph_ends(graph), (int64_t)parts * (parts - 1) / 2) + parts;
  return (graph_map){.borders = graph_take(pool, most, sizeof(graph_border)),
                     .posts = graph_take(pool, graph_ends(graph), sizeof(graph_post)),
                     .first_member = graph_take(pool, parts, sizeof(int32_t)),
                     .next_member = graph_take(pool, graph->vertices, sizeof(int32_t)),
                     .contacts = graph_take(pool, parts, sizeof(graph_contact)),
                     .touched = graph_take(pool, (int64_t)parts + 1, sizeof(int32_t))};
}

static void graph_list_members(graph_map* map, const heddle_graph* graph, int parts, const int32_t* part) {
  graph_fill(map->first_member, parts, GRAPH_NONE);
  for (int32_t v = graph->vertices - 1; v >= 0; v--) {
    map->next_member[v] = map->first_member[part[v]];
    map->first_member[part[v]] = v;
  }
}

static int32_t graph_add_border(graph_map* map, int32_t a, int32_t b) {
  map->borders[map->count] = (graph_border){.parts = {a, b}, .posts = {GRAPH_NONE, GRAPH_NONE}};
  return map->count++;
}

static graph_border* graph_border_between(graph_map* map, int32_t own, int32_t other) {
  graph_contact* contact = &map->contacts[other];
  if (contact->visitor != own) {
    contact->visitor = own;
    contact->border = graph_add_border(map, own, other);
    map->borders[contact->border].next = contact->lower_borders;
    contact->lower_borders = contact->border;
  }
  return &map->borders[contact->border];
}

static bool graph_is_inside(const heddle_graph* graph, const int32_t* part, int32_t v) {
  for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++)
    if (part[graph->adjacent[e]] != part[v]) return false;
  return true;
}

static void graph_post_vertex(graph_map* map, const heddle_graph* graph, const int32_t* part, int32_t v) {
  int32_t touched = 0;
  /* In a dense graph, a branch here would be mispredicted half of the time. */
  for (int32_t e = graph->first[v], end = graph->first[v + 1]; e < end; e++) {
    const int32_t other = part[graph->adjacent[e]];
    graph_contact* contact = &map->contacts[other];
    map->touched[touched] = other;
    touched += contact->last_vertex != v;
    contact->last_vertex = v;
    contact->length += graph_edge_weight(graph, e);
  }
  for (int32_t i = 0; i < touched; i++) {
    const int32_t other = map->touched[i];
    if (other != part[v]) {
      graph_border* border = graph_border_between(map, part[v], other);
      const int side = border->parts[1] == part[v];
      map->posts[map->post_count] = (graph_post){v, border->posts[side]};
      border->posts[side] = map->post_count++;
      if (side == 0) border->length += map->contacts[other].length;
    }
    map->contacts[other].length = 0;
  }
}

static void graph_find_borders(graph_map* map, const heddle_graph* graph, int parts, const int32_t* part) {
  graph_list_members(map, graph, parts, part);
  map->count = map->post_count = 0;
  for (int32_t p = 0; p < parts; p++)
    map->contacts[p] = (graph_contact){GRAPH_NONE, GRAPH_NONE, GRAPH_NONE, GRAPH_NONE, 0};
  for (int32_t p = 0; p < parts; p++) {
    for (int32_t b = map->contacts[p].lower_borders; b != GRAPH_NONE; b = map->borders[b].next) {
      graph_contact* lower = &map->contacts[map->borders[b].parts[0]];
      lower->visitor = p;
      lower->border = b;
    }
    for (int32_t v = map->first_member[p]; v != GRAPH_NONE; v = map->next_member[v])
      if (!graph_is_inside(graph, part, v)) graph_post_vertex(map, graph, part, v);
  }
}

static int graph_compare_borders(const void* left, const void* right) {
  const graph_border *a = left, *b = right;
  if (a->length != b->length) return a->length > b->length ? -1 : 1;
  return a->parts[0] != b->parts[0] ? a->parts[0] - b->parts[0] : a->parts[1] - b->parts[1];
}

/* Sorts the borders by colour, long ones first. No part has two borders of one colour: the colours are the
 * "dimensions" of the exchange. */
static void graph_colour_borders(graph_map* map, int parts) {
  int32_t* latest_colour = map->touched;
  graph_fill(latest_colour, parts, GRAPH_NONE);
  qsort(map->borders, (size_t)map->count, sizeof *map->borders, graph_compare_borders);
  for (int32_t coloured = 0, colour = 0; coloured < map->count; colour++)
    for (int32_t b = coloured; b < map->count; b++) {
      const graph_border border = map->borders[b];
      if (latest_colour[border.parts[0]] == colour || latest_colour[border.parts[1]] == colour) continue;
      latest_colour[border.parts[0]] = latest_colour[border.parts[1]] = colour;
      map->borders[b] = map->borders[coloured];
      map->borders[coloured++] = border;
    }
}
