/* The calling-context tree, in memory of its own: the program's allocator is not disturbed. */

#ifndef HEDDLE_PROFILE_MEMORY
#define HEDDLE_PROFILE_MEMORY (64L << 20)
#endif

typedef int64_t ticks;
typedef struct node node;
typedef struct samples samples;

struct node {
  int site;
  int open;        /* how many frames are in it */
  uint64_t number; /* in the order of creation */
  node* next_made;
  node* parent;
  node* children;
  node* sibling;
  node* skipping; /* the children that are timed only now and then */
  node* next_skipping;
  node* folds_into; /* of a recursive call: the same call further out */

  uint64_t runs;
  uint64_t skipped; /* runs whose time stayed with the parent */
  uint64_t entries; /* timed runs, with those that were folded into it */
  ticks own;        /* without its children, while they were being timed */
  ticks blind;      /* while nothing under it was timed */
  ticks total;

  /* A node is a column in the samples of the nearest loop above it. */
  node* next_column;
  ticks in_iteration;
  ticks* cells;

  /* Of a loop. */
  uint64_t iterations;
  uint64_t detailed; /* iterations in which its children were timed */
  uint64_t gap;      /* iterations before the next such one */
  uint64_t last_trips;
  ticks in_iterations;
  ticks overhead; /* of the probes in it, outside the iterations of inner loops */
  int is_loop;
  node* columns;
  samples* sampled;
};

static struct {
  uint64_t memory[HEDDLE_PROFILE_MEMORY / sizeof(uint64_t)];
  size_t used;
  node root;
  node* last_made;
} tree;

/* Zeroed memory, or null once `quarters` of all of it are gone. Samples thus leave room for nodes. */
static void* allocate(size_t bytes, size_t quarters) {
  const size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  if (tree.used + words > sizeof tree.memory / sizeof(uint64_t) / 4 * quarters) return NULL;
  tree.used += words;
  return &tree.memory[tree.used - words];
}

static void clear_tree(void) {
  while (tree.used > 0) tree.memory[--tree.used] = 0;
  tree.root = (node){.runs = 1, .entries = 1};
  tree.last_made = &tree.root;
}

static node* same_site_above(node* above, int site) {
  while (above->parent && above->site != site) above = above->parent;
  return above->parent ? above : NULL;
}

static void become_column(node* column) {
  node* loop = column->parent;
  while (loop && !loop->is_loop) loop = loop->parent;
  if (!loop) return;
  column->next_column = loop->columns;
  loop->columns = column;
}

static node* add_child(node* parent, int site, heddle_probe_kind kind) {
  node* child = allocate(sizeof(node), 4);
  if (!child) return NULL;
  child->site = site;
  child->is_loop = kind >= HEDDLE_KERNEL;
  child->parent = parent;
  child->sibling = parent->children;
  child->number = tree.last_made->number + 1;
  if (kind == HEDDLE_CALL) child->folds_into = same_site_above(parent, site);
  become_column(child);
  parent->children = tree.last_made = tree.last_made->next_made = child;
  return child;
}

/* Null if memory has run out. */
static node* child_of(node* parent, int site, heddle_probe_kind kind) {
  node* child = parent->children;
  while (child && child->site != site) child = child->sibling;
  return child ? child : add_child(parent, site, kind);
}

static void start_skipping(node* child) {
  child->next_skipping = child->parent->skipping;
  child->parent->skipping = child;
}
