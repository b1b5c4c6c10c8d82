/* The executor for any dependences. An iteration's level is one more than that of every earlier iteration
 * that wrote what it touches, or read what it writes. So those of one level are independent.
 *
 * The earliest possible levels pick iterations from all over the loop, which wastes most of each cache line.
 * Where the dependences leave room, an iteration therefore waits until the level of its neighbours: most of a
 * level is then one stretch of the loop.
 *
 * A thick level is cut into tasks, and a run of thin ones becomes one task in the loop's own order. Threads
 * take tasks from one counter. A task waits only for tasks that were taken before it, so any number of
 * threads will do, however late they come. */
#include "heddle_schedule.h"

enum {
  TIME_PER_TASK = 2 * MICROSECOND,
  TIME_PER_LONG_TASK = 100 * MICROSECOND,
  TASKS_PER_THREAD = 8,
  PAUSES_PER_TASK_LOOK = 2,
  NAP_FOR_TASK = 100 * MICROSECOND
};

/* ---- Levels ---- */

/* The latest levels that wrote and read some bytes, or 0. */
typedef struct {
  uint32_t written, read;
} cell;

/* A cell for each aligned piece of the touched pages. No touch covers a part of a piece. */
typedef struct {
  page_table pages;
  area cells;
  int shift; /* of a piece's size */
} shadow;

static bool make_shadow(shadow* map, const heddle_inspection* seen) {
  uintptr_t bits = PAGE;
  for (heddle_int i = 0; i < seen->heddle_count; i++) {
    const heddle_touch* touch = &seen->heddle_touches[i];
    const uintptr_t start = touch->heddle_address % PAGE;
    bits |= touch->heddle_address | touch->heddle_size;
    for (uint64_t at = 0; at < (uint64_t)start + touch->heddle_size; at += PAGE)
      if (!add_page(&map->pages, touch->heddle_address + (uintptr_t)at)) return false;
  }
  map->shift = __builtin_ctzll(bits);
  map->cells = area_take(((uint64_t)map->pages.count * PAGE >> map->shift) * sizeof(cell));
  return map->cells.at;
}

static inline cell* cell_of(const shadow* map, uintptr_t address) {
  const uint64_t place = (uint64_t)slot_of(&map->pages, address)->number * PAGE + address % PAGE;
  return (cell*)map->cells.at + (place >> map->shift);
}

static uint32_t place_iteration(const shadow* map, const heddle_touch* first, const heddle_touch* end,
                                uint32_t least) {
  const uint64_t piece = (uint64_t)1 << map->shift;
  uint32_t level = least;
  for (const heddle_touch* touch = first; touch < end; touch++)
    for (uint64_t at = 0; at < touch->heddle_size; at += piece) {
      const cell* c = cell_of(map, touch->heddle_address + (uintptr_t)at);
      level = (uint32_t)larger(level, larger(c->written, touch->heddle_written ? c->read : 0) + 1);
    }
  for (const heddle_touch* touch = first; touch < end; touch++)
    for (uint64_t at = 0; at < touch->heddle_size; at += piece) {
      cell* c = cell_of(map, touch->heddle_address + (uintptr_t)at);
      if (touch->heddle_written)
        c->written = level;
      else
        c->read = (uint32_t)larger(c->read, level);
    }
  return level;
}

typedef struct {
  uint32_t deepest;
  heddle_int undelayed; /* iterations that no dependence took out of their stretch */
} leveling;

/* Levels count from 1. Iterations of the n-th stretch get level n at least. */
static leveling find_levels(const shadow* map, const heddle_inspection* seen, heddle_int stretch,
                            uint32_t* levels) {
  leveling found = {1, 0};
  memset(map->cells.at, 0, map->cells.size);
  for (heddle_int i = 0; i < seen->heddle_trips; i++) {
    const uint32_t least = (uint32_t)i / (uint32_t)stretch + 1;
    levels[i] = place_iteration(map, seen->heddle_touches + seen->heddle_first[i],
                                seen->heddle_touches + seen->heddle_first[i + 1], least);
    found.deepest = (uint32_t)larger(found.deepest, levels[i]);
    found.undelayed += levels[i] == least;
  }
  return found;
}

/* Returns how many there are, or 0 if there is no memory. `grain` iterations are worth a task. */
static uint32_t choose_levels(occasion* now, const heddle_inspection* seen, heddle_int grain,
                              uint32_t* levels) {
  shadow map = {{{NULL, 0}, 0, 0}, {NULL, 0}, 0};
  leveling found = {0, 0};
  if (make_shadow(&map, seen)) found = find_levels(&map, seen, now->trips, levels);
  now->levels = (int)found.deepest;
  const heddle_int stretch = found.deepest > 1 ? now->trips / found.deepest / 2 : 0;
  if (stretch >= grain * now->threads) {
    found = find_levels(&map, seen, stretch, levels);
    if (found.undelayed < now->trips / 2) found = find_levels(&map, seen, now->trips, levels);
  }
  area_drop(&map.pages.slots);
  area_drop(&map.cells);
  return found.deepest;
}

/* ---- Tasks ---- */

typedef struct {
  uint32_t first, count; /* in the list of iterations */
  uint32_t after;        /* how many tasks must be over before it starts */
} level_task;

/* The tasks follow the iterations' numbers. */
typedef struct {
  level_task* tasks;
  uint32_t task_count;
  unsigned numbers[];
} level_plan;

/* A thick level, or a run of thin ones. */
typedef struct {
  uint32_t size;
  uint32_t tasks;
  uint32_t filled; /* where its next iteration goes */
} phase;

static uint32_t tasks_for(const occasion* now, heddle_int size, heddle_int grain) {
  const int64_t long_tasks = size / (grain * (TIME_PER_LONG_TASK / TIME_PER_TASK)) / now->threads;
  return (uint32_t)clamp(size / grain, 1, now->threads * clamp(long_tasks, 1, TASKS_PER_THREAD));
}

/* Replaces each level's size by its phase, and returns how many phases there are. */
static uint32_t merge_levels(const occasion* now, heddle_int grain, uint32_t* of_level, uint32_t depth,
                             phase* phases) {
  uint32_t count = 0;
  for (uint32_t level = 1; level <= depth; level++) {
    const uint32_t tasks = tasks_for(now, of_level[level], grain);
    if (tasks > 1 || !count || phases[count - 1].tasks > 1) phases[count++].tasks = tasks;
    phases[count - 1].size += of_level[level];
    of_level[level] = count - 1;
  }
  return count;
}

/* An area with the tasks but not yet the numbers, unless too little of the loop would be shared. */
static area plan_tasks(const occasion* now, phase* phases, uint32_t count) {
  int64_t tasks = 0, shared = 0;
  for (uint32_t i = 0; i < count; i++) {
    tasks += phases[i].tasks;
    shared += phases[i].tasks > 1 ? phases[i].size : 0;
  }
  if (shared < now->trips / 2 && !has_flag(now->site, HEDDLE_FORCED)) return (area){NULL, 0};
  const area block = area_take(sizeof(level_plan) + (uint64_t)now->trips * sizeof(unsigned) +
                               (uint64_t)tasks * sizeof(level_task));
  level_plan* plan = block.at;
  if (!plan) return block;
  plan->tasks = (level_task*)(plan->numbers + now->trips);
  for (uint32_t i = 0, start = 0; i < count; start += phases[i++].size) {
    const uint32_t after = plan->task_count;
    phases[i].filled = start;
    for (uint64_t task = 0; task < phases[i].tasks; task++) {
      const uint32_t from = (uint32_t)(phases[i].size * task / phases[i].tasks);
      const uint32_t to = (uint32_t)(phases[i].size * (task + 1) / phases[i].tasks);
      plan->tasks[plan->task_count++] = (level_task){start + from, to - from, after};
    }
  }
  return block;
}

static area plan_levels(const occasion* now, heddle_int grain, const uint32_t* levels, uint32_t depth) {
  area by_level = area_take(((uint64_t)depth + 1) * sizeof(uint32_t));
  area by_phase = area_take((uint64_t)depth * sizeof(phase));
  area block = {NULL, 0};
  uint32_t* of_level = by_level.at;
  phase* phases = by_phase.at;
  if (of_level && phases) {
    for (heddle_int i = 0; i < now->trips; i++) of_level[levels[i]]++;
    block = plan_tasks(now, phases, merge_levels(now, grain, of_level, depth, phases));
    level_plan* plan = block.at;
    for (heddle_int i = 0; plan && i < now->trips; i++)
      plan->numbers[phases[of_level[levels[i]]].filled++] = (unsigned)i;
  }
  area_drop(&by_level);
  area_drop(&by_phase);
  return block;
}

static area arrange_levels(occasion* now, const heddle_inspection* seen, void* context) {
  (void)context;
  const nanoseconds whole = larger(predict(now->site, now->ops), 1);
  const heddle_int grain =
      has_flag(now->site, HEDDLE_FORCED) ? 1 : clamp(TIME_PER_TASK * now->trips / whole, 1, now->trips);
  area levels = area_take((uint64_t)now->trips * sizeof(uint32_t));
  const uint32_t depth = levels.at ? choose_levels(now, seen, grain, levels.at) : 0;
  const area block = depth ? plan_levels(now, grain, levels.at, depth) : (area){NULL, 0};
  area_drop(&levels);
  return block;
}

/* ---- Running ---- */

typedef struct {
  const level_plan* plan;
  heddle_listed* listed;
  void* shared;
  bool crowded; /* more threads than CPUs */

  uint32_t next OWN_LINES;
  uint32_t over OWN_LINES;
  nanoseconds waited OWN_LINES;
} level_run;

static uint32_t tasks_over(const level_run* run) { return port_load(&run->over, __ATOMIC_ACQUIRE); }

/* Returns how long it took. Nobody wakes a sleeper, so it only naps. */
static nanoseconds await_tasks(level_run* run, uint32_t count) {
  const int saved = errno;
  const nanoseconds start = port_now();
  nanoseconds waited = 0;
  for (uint32_t over = tasks_over(run); over < count; over = tasks_over(run)) {
    waited = port_now() - start;
    if (waited >= SPIN_AND_YIELD)
      port_sleep(&run->over, over, NAP_FOR_TASK);
    else if (waited >= PURE_SPIN || run->crowded)
      port_yield();
    else
      for (int i = 0; i < PAUSES_PER_TASK_LOOK; i++) port_pause();
  }
  errno = saved;
  return waited;
}

static void take_tasks(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)first, (void)last, (void)part;
  level_run* run = shared;
  nanoseconds waited = 0;
  for (uint32_t taken = BUMP(run->next, 1); taken <= run->plan->task_count; taken = BUMP(run->next, 1)) {
    const level_task* task = &run->plan->tasks[taken - 1];
    if (tasks_over(run) < task->after) waited += await_tasks(run, task->after);
    run->listed(run->shared, run->plan->numbers + task->first, task->count);
    port_add_fetch(&run->over, 1, __ATOMIC_RELEASE);
  }
  if (waited) BUMP(run->waited, waited);
}

PUBLIC int heddle_levels(heddle_schedule* schedule, heddle_listed* listed, void* shared) {
  const int saved = errno;
  const int threads = execution_of(schedule)->threads;
  level_run run = {.plan = schedule_plan(schedule, arrange_levels, NULL),
                   .listed = listed,
                   .shared = shared,
                   .crowded = threads > cpu_count()};
  errno = saved;
  if (run.plan)
    schedule_share(schedule, smaller(threads, run.plan->task_count), take_tasks, &run, &run.waited);
  return run.plan != NULL;
}
