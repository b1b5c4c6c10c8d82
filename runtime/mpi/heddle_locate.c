/* From the areas that a loop describes to patches of the objects in which they lie. */

enum { AREA_IS_NO_CONSTANT = 1 << 16 }; /* a further flag: no static variable was named for it */

typedef struct {
  int64_t begin, end, stride, low, high;
} table_given;

typedef struct {
  int64_t base, begin, end, stride;
  int flags;
  heddle_uint classes;
  const char *name, *element;
  table_given table;
} area_given;

static void add_patch(patch_list* patches, const area_given* area, object* in, int64_t floor) {
  const bool is_whole = area->flags & HEDDLE_AREA_WHOLE;
  const int64_t low = larger(in->begin, floor);
  const patch added = {in,
                       is_whole ? low : area->base + area->begin,
                       is_whole ? in->end : area->base + area->end,
                       area->stride,
                       low,
                       in->end,
                       area->flags & ~(HEDDLE_AREA_WHOLE | HEDDLE_AREA_SHIFTED | HEDDLE_AREA_ROWS),
                       area->name,
                       area->element};
  EACH(p, *patches) {
    if (p->in != in || p->stride != added.stride || p->flags != added.flags ||
        added.begin > p->end + SMALL_GAP || p->begin > added.end + SMALL_GAP)
      continue;
    p->begin = smaller(p->begin, added.begin);
    p->end = larger(p->end, added.end);
    return;
  }
  APPEND(*patches, added);
}

/* A stray pointer may have had a block copied under a wrong class, and sequential code may then have changed
 * it without a fetch. One that another rank has written is known by its true class. */
static void give_classes(object* block, heddle_uint classes) {
  if (!block->classes) start_using(block);
  if (classes & ~block->classes && block->held && !block->held->is_away)
    gather_objects(0, block->classes, block);
  block->classes |= classes;
}

/* Returns false if the area lies in memory that other ranks do not have. `floor` is the lowest byte of the
 * stack that belongs to the program. A static variable that was not named is a constant. */
static bool locate_area(patch_list* patches, const area_given* area, heddle_int rows, int64_t floor) {
  const double farthest =
      (double)rows * (double)llabs(area->stride) + (double)llabs(area->begin) + (double)llabs(area->end);
  if (farthest > (double)(INT64_MAX / 4)) return false;
  const int64_t last = (rows - 1) * area->stride;
  const bytes_at base = {area->base - 1, area->base + 1};
  const bytes_at all = {area->base + area->begin + smaller(last, 0),
                        area->base + area->end + larger(last, 0)};
  const bytes_at hull = area->flags & HEDDLE_AREA_WHOLE ? base : all,
                 anchor = area->flags & HEDDLE_AREA_SHIFTED ? hull : base;
  const bool is_static = is_in_image(anchor), is_local = overlaps(&stack_object, anchor);
  object* block = anchor.end > arena_floor ? block_over(anchor) : NULL;
  if (is_static + is_local + (anchor.end > arena_floor) != 1) return false;
  if (area->flags & HEDDLE_AREA_SCRATCH) return is_static || is_local || block;
  if (is_local) add_patch(patches, area, &stack_object, floor);
  if (block) give_classes(block, area->classes ? area->classes : BRIEF_CLASS);
  if (block) add_patch(patches, area, block, 0);
  bool is_known = !(area->flags & AREA_IS_NO_CONSTANT);
  for (size_t i = 0; is_static && i < objects.count; i++) {
    if (objects.at[i]->end >= ARENA_START || !overlaps(objects.at[i], hull)) continue;
    add_patch(patches, area, objects.at[i], 0);
    is_known = true;
  }
  return (is_static && is_known) || is_local || block;
}

/* ---- Tables of rows ---- */

/* Makes one object of the block that holds `row` and of as many like it as follow at even steps, up to
 * `count`. */
static object* form_group(int64_t row, int64_t pitch, int64_t count, heddle_uint classes) {
  object* first = last_block;
  while (first && first->begin > row) first = first->before;
  if (!first || row > first->end) return NULL;
  const int64_t bytes = first->end - first->begin;
  LIST(object*) members = {NULL, 0, 0};
  for (object* block = first; block && (int64_t)members.count < count; block = block->after) {
    const int64_t next = first->begin + (int64_t)members.count * pitch;
    if (block->begin > next || (block->begin == next && (block->end - next != bytes || block->group))) break;
    if (block->begin == next) APPEND(members, block);
  }
  object* group = (int64_t)members.count == count ? zeroed(1, sizeof *group) : NULL;
  for (size_t i = 0; group && i < members.count; i++) {
    object* member = members.at[i];
    if (member->classes) {
      gather_objects(0, member->classes, member);
      stop_using(member);
    }
    member->group = group;
  }
  free(members.at);
  if (!group) return NULL;
  *group = (object){.begin = first->begin,
                    .end = first->end + (count - 1) * pitch,
                    .classes = classes,
                    .pitch = pitch,
                    .member_bytes = bytes,
                    .members = count};
  return start_using(group);
}

static int64_t pointer_at(int64_t slot) { return (int64_t)(uintptr_t)*(void**)pointer_to(slot); }

static bool is_mapped(int64_t slot) {
  return is_in_image((bytes_at){slot + (int64_t)sizeof(void*) - 1, slot + 1}) ||
         overlaps(&stack_object, (bytes_at){slot, slot + 1}) || (slot >= arena_floor && slot < arena_next);
}

/* How many slots after `slot`, or before it, go on at the same pitch. */
static int64_t even_slots(int64_t slot, int64_t step, int64_t pitch) {
  int64_t count = 0;
  while (is_mapped(slot + step) && (uint64_t)pointer_at(slot + step) - (uint64_t)pointer_at(slot) ==
                                       (uint64_t)(step > 0 ? pitch : -pitch))
    slot += step, count++;
  return count;
}

/* Rows that are evenly spaced make an ordinary area. Those in blocks of their own become a group, with the
 * rest of the table. */
static bool flatten_rows(area_given* area) {
  const table_given* table = &area->table;
  const int64_t slot = sizeof(void*), first = area->base + table->low,
                count = (table->high - table->low) / slot;
  if ((table->begin | table->end | table->stride | table->low | first) % slot || count < 1 ||
      !is_mapped(first) || !is_mapped(first + (count - 1) * slot))
    return false;
  const int64_t row = pointer_at(first), pitch = count > 1 ? pointer_at(first + slot) - row : 0;
  if (row <= 0 || pitch < 0 || pitch > ARENA_BYTES / count || (count > 1 && !pitch)) return false;
  const int64_t after = pitch ? even_slots(first, slot, pitch) : 0, last = row + (count - 1) * pitch;
  const bytes_at head = {row - 1, row + 1}, tail = {last - 1, last + 1};
  if (after < count - 1 || is_in_image(head) != is_in_image(tail) ||
      (row < arena_floor) != (last < arena_floor))
    return false;
  const object* in = row >= arena_floor ? block_over(head) : NULL;
  if (in && count > 1 &&
      !(in == block_over(tail) &&
        (in->is_block || pitch % in->pitch == 0 || holds(in, (bytes_at){head.begin, tail.end})))) {
    const int64_t before = even_slots(first, -slot, pitch);
    const heddle_uint classes = area->classes ? area->classes : BRIEF_CLASS;
    if (!form_group(row - before * pitch, pitch, before + 1 + after, classes) &&
        !form_group(row, pitch, count, classes))
      return false;
  }
  area->base = row;
  area->begin += (table->begin - table->low) / slot * pitch;
  area->end += ((table->end - table->low) / slot - 1) * pitch;
  area->stride += table->stride / slot * pitch;
  return true;
}
