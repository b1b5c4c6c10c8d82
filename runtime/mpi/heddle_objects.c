/* The objects that distributed loops use: static variables, blocks of the arena, and the stack. Each has the
 * same address on all ranks, and takes memory on a rank only where that rank touches it. */

#define BRIEF_CLASS ((heddle_uint)1 << 63) /* it is gathered after every loop */

#define ARENA_START ((int64_t)0x200000000000)
#define ARENA_BYTES ((int64_t)1 << 44)

static int64_t arena_floor, arena_next; /* where its blocks start and end; 0 without an arena */

typedef struct mesh mesh;

typedef struct object {
  int64_t begin, end;
  heddle_uint classes; /* 0 until a loop uses it */
  holding* held;
  struct object *before, *after; /* the blocks of the arena, by address */
  bool is_block;
  int64_t serial; /* no other object has had it */

  /* Evenly spaced blocks that are the rows of a table count as one object. Other blocks may lie between them.
   */
  struct object* group;
  int64_t pitch, member_bytes, members;

  /* As an array with a row for each key of a mesh. */
  mesh* keyed_by;
  int64_t rows, row_bytes;
  const char *name, *element;
} object;

static LIST(object*) objects; /* those in use */
static object stack_object = {.classes = BRIEF_CLASS};
static object* last_block;

heddle_uint heddle_away, heddle_copied;

static object* start_using(object* o) {
  static int64_t latest;
  o->serial = ++latest;
  return APPEND(objects, o);
}

static void note_holdings(void) {
  heddle_away = heddle_copied = 0;
  EACH(each, objects) {
    if ((*each)->held) heddle_copied |= (*each)->classes;
    if ((*each)->held && (*each)->held->is_away) heddle_away |= (*each)->classes;
  }
}

/* The bytes that one iteration touches in one object, from `begin + i * stride` to `end + i * stride`. */
typedef struct {
  object* in;
  int64_t begin, end, stride;
  int64_t low, high; /* none are outside these */
  int flags;
  const char *name, *element;
} patch;

typedef LIST(patch) patch_list;

static bool is_written(const patch* p) { return p->flags & HEDDLE_AREA_WRITTEN; }
static bool is_keyed(const patch* p) { return p->flags & HEDDLE_AREA_KEYED; }

/* Whether each iteration, or each key, has a row of its own. */
static bool has_rows(const patch* p) { return p->stride > 0 && p->end - p->begin <= p->stride; }

PUBLIC void heddle_spread_static(const void* variable, size_t size, heddle_uint class) {
  const int64_t begin = (int64_t)(uintptr_t)variable;
  EACH(each, objects)
  if ((*each)->begin == begin) return;
  const int saved = errno;
  object* added = zeroed(1, sizeof *added);
  *added = (object){.begin = begin, .end = begin + (int64_t)size, .classes = class};
  start_using(added);
  errno = saved;
}

static bool overlaps(const object* o, bytes_at hull) { return o->begin < hull.end && hull.begin < o->end; }

/* Whether all of `hull` but a byte at each end lies in the block, or in one member of the group. */
static bool holds(const object* o, bytes_at hull) {
  if (hull.begin + 1 < o->begin || hull.end - 1 > o->end) return false;
  return o->pitch ? (hull.begin + 1 - o->begin) % o->pitch + (hull.end - hull.begin - 2) <= o->member_bytes
                  : o->is_block;
}

/* The one block that `hull` overlaps, or its group. Those in use are tried first, as there may be very many
 * others. */
static object* block_over(bytes_at hull) {
  EACH(each, objects)
  if (holds(*each, hull)) return *each;
  object* block = last_block;
  while (block && !overlaps(block, hull)) block = block->before;
  if (!block || (block->before && overlaps(block->before, hull))) return NULL;
  return block->group ? block->group : block;
}

static void stop_using(object* o) {
  EACH(each, objects)
  if (*each == o) {
    *each = objects.at[--objects.count];
    break;
  }
  o->classes = 0;
  note_holdings();
}

extern char __executable_start[], _end[]; /* NOLINT(bugprone-reserved-identifier) */

static bool is_in_image(bytes_at hull) {
  return hull.begin < (int64_t)(uintptr_t)_end && hull.end > (int64_t)(uintptr_t)__executable_start;
}
