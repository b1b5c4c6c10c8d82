/* Pipelines of random shapes, under both mappings. The stages check what the runtime promises. What only the
 * runtime's ordering protects is not atomic, so that ThreadSanitizer checks that ordering. */
#include "check.h"

#include <fenv.h>

enum { STAGES = 6, LONGEST = 600, WORDS = 20, SYNCS = 2 };

typedef struct {
  int number;
  int stages_done;
  unsigned value;
} token;

typedef struct {
  int stage, after, distance;
} sync_rule;

static unsigned seed;

static struct {
  unsigned salt;
  int stages, length, skip_one_in, snapshot_stage, route_run, syncs;
  size_t token_size;
  bool ordered[STAGES], routed[STAGES];
  int first[STAGES], count[STAGES];
  sync_rule sync[SYNCS];
} shape;

/* What the stages change. */
static struct {
  int next;
  unsigned hash[STAGES];
  bool left[STAGES][LONGEST];
  pthread_t thread[STAGES][LONGEST];
  unsigned scratch[WORDS], table[WORDS], carried[WORDS], patched[WORDS], state[WORDS], sums[WORDS];
} data;

static unsigned mix(unsigned a, unsigned b) {
  a = (a ^ (b + 0x9e3779b9u)) * 0x85ebca6bu;
  return (a ^ a >> 15) * 0xc2b2ae35u >> 3;
}

static int pick(int low, int high) { return low + (int)(mix(++seed, 1) % (unsigned)(high - low + 1)); }
static unsigned dice(int number, int stage) {
  return mix(mix(shape.salt, (unsigned)number), (unsigned)stage);
}

static bool skips(int number, int stage) {
  return shape.skip_one_in && dice(number, stage) % (unsigned)shape.skip_one_in == 0;
}

static bool reaches(int number, int stage) {
  while (stage > 0 && !skips(number, stage - 1)) stage--;
  return stage == 0;
}

static void check_syncs(int number, int stage) {
  for (const sync_rule* rule = shape.sync; rule < shape.sync + shape.syncs; rule++)
    for (int i = number - rule->distance; rule->stage == stage && i >= 0 && i > number - 30; i--)
      CHECK(!reaches(i, rule->after) || data.left[rule->after][i]);
}

static void use_privates(token* t, int stage) {
  unsigned *scratch = heddle_mine(data.scratch), *table = heddle_mine(data.table);
  unsigned *carried = heddle_mine(data.carried), *patched = heddle_mine(data.patched);
  unsigned *state = heddle_mine(data.state), *sums = heddle_mine(data.sums);
  const int word = t->number % WORDS;
  CHECK((uintptr_t)carried % 64 == (uintptr_t)data.carried % 64);
  scratch[word] = t->value;
  table[0] = patched[0] = t->value;
  if (stage == 0) carried[word] = 0;
  carried[word] += table[1 + word % 7] + patched[1 + word % 5];
  if (stage == shape.snapshot_stage) state[word] = mix(state[word], t->value);
  if (stage >= shape.snapshot_stage) t->value += state[word] + state[(word + 1) % WORDS];
  if (stage <= shape.snapshot_stage) CHECK(state == data.state);
  sums[word] += t->value;
  t->value = mix(t->value + scratch[word], carried[word]);
}

static int step(int stage, token* t) {
  if (stage == 0) {
    if (!t) return HEDDLE_NEXT;
    if (data.next == shape.length) return HEDDLE_STOP;
    *t = (token){data.next++, 0, shape.salt};
    CHECK(shape.token_size < 64 || (uintptr_t)t % 64 == 0);
    memset(t + 1, 1, shape.token_size - sizeof *t);
  }
  CHECK(t->stages_done++ == stage);
  check_syncs(t->number, stage);
  use_privates(t, stage);
  if (shape.ordered[stage]) t->value = data.hash[stage] = mix(data.hash[stage], t->value);
  const unsigned roll = dice(t->number, stage + STAGES);
  if (roll % 1500 == 0) nap(300);
  if (roll % 97 == 0) errno = (int)(roll >> 8) % 5;
  data.thread[stage][t->number] = pthread_self();
  data.left[stage][t->number] = true;
  return skips(t->number, stage) ? HEDDLE_SKIP : HEDDLE_NEXT;
}

static int route(int stage, int number) {
  return shape.first[stage] + number / shape.route_run % shape.count[stage];
}

#define STAGE(n)                                                                                             \
  static int step##n(void* shared, void* t) { return CHECK(shared == &data), step(n, t); }                   \
  static int route##n(void* t) { return route(n, ((token*)t)->number); }
STAGE(0)
STAGE(1)
STAGE(2)
STAGE(3)
STAGE(4)
STAGE(5)

static heddle_step* const steps[] = {step0, step1, step2, step3, step4, step5};
static heddle_route* const routes[] = {route0, route1, route2, route3, route4, route5};

static void pick_shape(void) {
  memset(&shape, 0, sizeof shape);
  shape.salt = (unsigned)pick(0, 1 << 20);
  shape.stages = pick(2, STAGES);
  shape.length = pick(0, 2) ? pick(0, 40) : pick(0, LONGEST);
  shape.skip_one_in = pick(0, 1) * pick(2, 9);
  shape.token_size = sizeof(token) * (size_t)(pick(0, 1) ? 1 : pick(2, 40));
  shape.route_run = pick(0, 1) ? pick(1, 3) : pick(20, 200);
  for (int i = 0; i < shape.stages; i++) {
    shape.ordered[i] = i == 0 || pick(0, 1);
    if (shape.ordered[i] && pick(0, 1)) shape.snapshot_stage = i;
    shape.first[i] = i == 1 ? pick(1, 2) : pick(0, 2);
    shape.count[i] = pick(1, 3);
    shape.routed[i] = i && pick(0, 1);
  }
  shape.syncs = pick(0, 1) * pick(1, SYNCS);
  for (sync_rule* rule = shape.sync; rule < shape.sync + shape.syncs; rule++) {
    rule->stage = pick(0, shape.stages - 1);
    rule->after = pick(0, shape.stages - 1);
    rule->distance = pick(rule->after >= rule->stage, pick(0, 1) ? 2 : 20);
  }
}

static void reset_data(void) {
  memset(&data, 0, sizeof data);
  for (unsigned i = 0; i < WORDS; i++) data.table[i] = data.patched[i] = data.state[i] = data.sums[i] = i + 1;
  errno = shape.salt % 2 ? EDOM : 0;
}

static void original_loop(void) {
  static _Alignas(64) token space[40];
  for (int next; (next = step(0, space)) != HEDDLE_STOP;)
    for (int stage = 1; stage < shape.stages && next == HEDDLE_NEXT; stage++) next = step(stage, space);
}

static unsigned digest(void) {
  unsigned all = (unsigned)errno;
  for (int i = 0; i < STAGES; i++) all = mix(all, data.hash[i]);
  for (int i = 0; i < WORDS; i++) all = mix(mix(all, data.state[i]), data.sums[i]);
  return all;
}

static int run_shape(heddle_site* site, int flags, bool named) {
  heddle_pipeline p;
  if (pick(0, 5) == 0) flags |= HEDDLE_READS_INPUT | HEDDLE_READS_OTHER | HEDDLE_FLUSHES;
  const int batch = pick(0, 1) * pick(1, 9);
  heddle_pipeline_begin(&p, shape.token_size, flags, batch, pick(0, 2));
  for (int i = 0; i < shape.stages; i++) {
    heddle_pipeline_stage(&p, steps[i], shape.ordered[i]);
    if (named)
      heddle_pipeline_threads(&p, shape.first[i], shape.count[i], shape.routed[i] ? routes[i] : NULL);
  }
  for (int i = 0; i < shape.syncs; i++)
    heddle_pipeline_sync(&p, shape.sync[i].stage, shape.sync[i].after, shape.sync[i].distance);
  if (pick(0, 9) == 0) heddle_pipeline_core(&p, 1, pick(-1, 2));
  const heddle_int size = sizeof data.scratch;
  const heddle_private privates[] = {{data.scratch, 0, size, HEDDLE_SCRATCH, 0},
                                     {data.table, 0, size, HEDDLE_COPY_IN, 0},
                                     {data.carried, 0, size, HEDDLE_TRAVELS, 0},
                                     {data.patched, 0, size, HEDDLE_TRAVELS | HEDDLE_COPY_IN, 0},
                                     {data.state, 0, size, HEDDLE_SNAPSHOT, shape.snapshot_stage},
                                     {data.sums, 0, size, HEDDLE_SUM, sizeof(unsigned)}};
  const heddle_int trips = pick(0, 1) ? -1 : shape.length + pick(0, 1) * pick(0, 50);
  return heddle_pipeline_run(site, &p, trips, 100, &data, privates, COUNT(privates));
}

static int threads_used(void) {
  for (int stage = 0; stage < shape.stages; stage++)
    for (int i = 0; i < shape.length; i++)
      if (data.left[stage][i] && !pthread_equal(data.thread[stage][i], data.thread[0][0])) return 2;
  return 1;
}

static void check_routes(void) {
  for (int stage = 1; stage < shape.stages; stage++)
    for (int i = 1; i < shape.length && shape.routed[stage]; i++)
      if (data.left[stage][i] && data.left[stage][i - 1])
        CHECK(!pthread_equal(data.thread[stage][i], data.thread[stage][i - 1]) ==
              (route(stage, i) != route(stage, i - 1)));
}

static void stress(int site_flags, int flags, bool named) {
  for (int round = 0; round < 150; round++) {
    heddle_site site = HEDDLE_SITE("stress.c:1", "pipeline", site_flags);
    pick_shape();
    reset_data();
    original_loop();
    const unsigned expected = digest();
    for (int execution = 0; execution < 2; execution++) {
      reset_data();
      const int outcome = run_shape(&site, flags, named);
      CHECK(outcome == 1 || (outcome == 2 && !site_flags));
      if (outcome == 2) original_loop();
      CHECK(digest() == expected);
      if (named) check_routes();
      if (site_flags && !named && shape.length >= 2 && reaches(0, 1)) CHECK(threads_used() == 2);
    }
  }
}

static void dealt(void) { stress(HEDDLE_FORCED, 0, false); }
static void staged(void) { stress(HEDDLE_FORCED, HEDDLE_STAGED, false); }
static void named_threads(void) { stress(HEDDLE_FORCED, HEDDLE_STAGED, true); }

static void phases(void) {
  stress(0, 0, false);
  stress(0, HEDDLE_STAGED, false);
}

/* ---- Fixed shapes ---- */

static int count_to_eight(void* shared, void* t) {
  *(int*)t = (*(int*)shared)++;
  return *(int*)t < 8 ? HEDDLE_NEXT : HEDDLE_STOP;
}

static void begin_pair(heddle_pipeline* p, int flags, heddle_step* second) {
  heddle_pipeline_begin(p, sizeof(int), flags, 0, 0);
  heddle_pipeline_stage(p, count_to_eight, 1);
  heddle_pipeline_stage(p, second, 0);
}

static int run_pair(heddle_pipeline* p, const heddle_private* one) {
  static heddle_site site = HEDDLE_SITE("pair.c:1", "pipeline", HEDDLE_FORCED);
  int next = 0;
  return heddle_pipeline_run(&site, p, 8, 1, &next, one, one != NULL);
}

static int divide(void* shared, void* t) {
  CHECK(shared && fegetround() == FE_UPWARD);
  volatile double divisor = *(int*)t - 1;
  divisor = 1 / divisor;
  return HEDDLE_NEXT;
}

static void surroundings(void) {
  fesetround(FE_UPWARD);
  for (int flags = 0; flags <= HEDDLE_STAGED; flags++) {
    heddle_pipeline p;
    begin_pair(&p, flags, divide);
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(run_pair(&p, NULL) == 1 && fetestexcept(FE_DIVBYZERO));
  }
}

static void bad_pipelines(void) {
  heddle_pipeline p;
  begin_pair(&p, 0, NULL);
  CHECK(run_pair(&p, &(heddle_private){&p, 0, 8, HEDDLE_KEEP_LAST, 0}) == 0);
  CHECK(run_pair(&p, &(heddle_private){&p, 0, 8, HEDDLE_SNAPSHOT, 1}) == 0);
  heddle_pipeline_sync(&p, 0, 1, 0);
  CHECK(run_pair(&p, NULL) == 0);
  begin_pair(&p, 0, NULL);
  for (int i = 0; i < HEDDLE_MAX_STAGES; i++) heddle_pipeline_stage(&p, NULL, 0);
  CHECK(run_pair(&p, NULL) == 0);
  SITE(loop, HEDDLE_FORCED);
  CHECK(!region(&loop, 8, 1, span_body, NULL, &(heddle_private){&p, 0, 8, HEDDLE_TRAVELS, 0}, 1));
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(dealt),  CASE(staged),       CASE(named_threads),
                                    CASE(phases), CASE(surroundings), CASE(bad_pipelines)};
  return run_case(cases, COUNT(cases), argc, argv);
}
