/* Joined loops: whether their sweeps go to one team, or each runs apart as any loop does.
 *
 * The two ways race. A lap is about a millisecond of sweeps, from one execution or many, and is timed with
 * all that happens between them. Laps run in the way that has been faster, and ever more rarely in the other.
 */
#include "heddle_internal.h"

enum {
  LAP_TIME = MILLISECOND,
  SHORTEST_SWEEP = 2 * MICROSECOND,
  LONGEST_SWEEP = LONG_REGION, /* beside this, a fork and a join do not show */
  TIME_PER_PIECE = MICROSECOND,
  FIRST_PAUSE = 2,
  LONGEST_PAUSE = 512,
  LAPS_PER_LOSS = 50, /* a trial that loses the time of a lap puts off the next by that many */
  FIRST_BAN = 64,
  LONGEST_BAN = 4096,
  LAP_COST_UNIT = 1 << 16
};

enum { APART, JOINED };

/* The bits of an execution's state. */
enum {
  JOIN_RACES = 1, /* it has the joint to itself */
  JOIN_SEEN = 2,  /* these two are for the statistics */
  JOIN_HAD_TEAM = 4
};

/* ---- The race ---- */

static int faster_way(const heddle_joint* kept) {
  const heddle_int* costs = kept->heddle_costs;
  return costs[JOINED] && costs[JOINED] < costs[APART] - costs[APART] / 32 ? JOINED : APART;
}

static bool lap_is_over(const heddle_joint* kept) {
  const heddle_int cost = kept->heddle_costs[APART];
  return kept->heddle_lap_work >= (heddle_int)LAP_TIME * LAP_COST_UNIT / (cost ? cost : LAP_COST_UNIT / 8);
}

static nanoseconds time_apart(const heddle_joint* kept, heddle_int work) {
  heddle_int scaled;
  if (__builtin_mul_overflow(work, kept->heddle_costs[APART], &scaled)) scaled = INT64_MAX;
  return scaled / LAP_COST_UNIT;
}

/* What a team loses to descheduled threads makes all sites rest, as with any region. */
static void book_team(nanoseconds expected, nanoseconds elapsed) {
  book_gain(stalled(expected, elapsed) ? expected - elapsed : larger(expected - elapsed, 0));
}

/* A team depends on all of its threads all of the time. On a busy machine it therefore stays away for ever
 * more laps. Each lap that goes well takes one off the next ban. */
static void judge_team(heddle_joint* kept, nanoseconds elapsed) {
  book_team(time_apart(kept, kept->heddle_lap_work), elapsed);
  if (resting())
    kept->heddle_banned = kept->heddle_ban =
        (int)clamp(4 * (int64_t)kept->heddle_ban, FIRST_BAN, LONGEST_BAN);
  else if (kept->heddle_ban)
    kept->heddle_ban--;
}

static void schedule_next_trial(heddle_joint* kept) {
  const heddle_int cost = kept->heddle_costs[kept->heddle_joined];
  const heddle_int rival = larger(kept->heddle_costs[!kept->heddle_joined], 1);
  const bool has_won = faster_way(kept) == kept->heddle_joined;
  kept->heddle_pause = has_won ? FIRST_PAUSE : (int)clamp(kept->heddle_pause, 1, LONGEST_PAUSE / 2) * 2;
  /* The first trials also pay for starting threads and for moving the data. */
  const heddle_int loss = kept->heddle_pause > 2 * FIRST_PAUSE ? (cost - rival) * LAPS_PER_LOSS / rival : 0;
  kept->heddle_due = (int)clamp(loss, kept->heddle_pause, LONGEST_PAUSE);
}

static void judge_lap(heddle_site* site, heddle_joint* kept) {
  const nanoseconds time = smaller(kept->heddle_lap_time, (nanoseconds)1 << 40);
  const heddle_int cost = larger(time * LAP_COST_UNIT / kept->heddle_lap_work, 1);
  heddle_int* known = &kept->heddle_costs[kept->heddle_joined];
  /* Noise only ever adds time, so a rise is believed slowly. */
  *known = *known && cost > *known ? *known + (smaller(cost, 3 * *known) - *known + 3) / 4 : cost;
  if (kept->heddle_joined) judge_team(kept, time);
  if (kept->heddle_on_trial) schedule_next_trial(kept);

  kept->heddle_sweep_time = time_apart(kept, kept->heddle_lap_work / kept->heddle_lap_sweeps);
  /* Even asking about such sweeps would show. */
  if (kept->heddle_sweep_time < SHORTEST_SWEEP)
    POKE(site->heddle_least, (int)smaller(kept->heddle_lap_largest * 5 / 4, INT_MAX));
  if (kept->heddle_banned) kept->heddle_banned--;
  const bool may_join = !kept->heddle_banned && kept->heddle_sweep_time >= SHORTEST_SWEEP &&
                        kept->heddle_sweep_time < LONGEST_SWEEP && !resting();
  kept->heddle_on_trial = may_join && --kept->heddle_due < 0;
  kept->heddle_joined = may_join && faster_way(kept) != kept->heddle_on_trial;
  kept->heddle_lap_work = kept->heddle_lap_largest = kept->heddle_lap_sweeps = kept->heddle_lap_time = 0;
}

/* ---- One execution ---- */

static void read_clock(heddle_join* join) {
  const nanoseconds now = port_now();
  join->heddle_kept->heddle_lap_time += now - join->heddle_since;
  join->heddle_since = now;
}

static void part_with_team(heddle_join* join) {
  if (join->heddle_team) team_dismiss(join->heddle_team);
  join->heddle_team = NULL;
}

static void leave_race(heddle_join* join) {
  join->heddle_state &= ~JOIN_RACES;
  port_store(&join->heddle_kept->heddle_busy, 0, __ATOMIC_RELEASE);
}

static void end_lap(heddle_join* join) {
  heddle_join_wait(join);
  read_clock(join);
  judge_lap(join->heddle_at, join->heddle_kept);
  if (!join->heddle_kept->heddle_joined && join->heddle_team) {
    part_with_team(join);
    const nanoseconds now = port_now();
    book_team(0, now - join->heddle_since);
    join->heddle_since = now;
  }
  if (join->heddle_kept->heddle_sweep_time < SHORTEST_SWEEP) leave_race(join);
}

/* Inside another region there is no race, and so no team. */
static bool enter_race(heddle_join* join, double work) {
  heddle_site* site = join->heddle_at;
  const int least = thread_limit() == 1             ? INT_MAX
                    : has_flag(site, HEDDLE_FORCED) ? HEDDLE_OPEN_GATE
                                                    : (int)larger(PEEK(site->heddle_least), LEAST_WORK);
  if (stats_wanted())
    join->heddle_state |= JOIN_SEEN;
  else if (PEEK(site->heddle_gate) != least)
    POKE(site->heddle_gate, least);
  if (work < least || current_frame || !threads_are_free(site) ||
      port_exchange(&join->heddle_kept->heddle_busy, 1, __ATOMIC_ACQUIRE))
    return false;
  join->heddle_state |= JOIN_RACES;
  join->heddle_since = port_now();
  return true;
}

static void enlist_team(heddle_join* join) {
  heddle_site* site = join->heddle_at;
  const int64_t useful =
      larger(smaller(join->heddle_kept->heddle_sweep_time / TIME_PER_PIECE, cpu_count()), 2);
  const int64_t most = has_flag(site, HEDDLE_FORCED) ? MAX_THREADS : useful;
  join->heddle_team = team_gather(site, (int)smaller(thread_limit(), most));
  if (!join->heddle_team) return;
  if (stats_wanted()) join->heddle_state |= JOIN_HAD_TEAM;
  stats_count(site, RAN_PARALLEL);
}

/* Laps end only before the first loop, so that all have the same mix of sweeps. */
static bool lap_is_joined(heddle_join* join, int member, int64_t ops) {
  heddle_joint* kept = join->heddle_kept;
  if (member == 0 && lap_is_over(kept)) end_lap(join);
  if (!(join->heddle_state & JOIN_RACES)) return false;
  kept->heddle_lap_work += ops;
  kept->heddle_lap_largest = larger(kept->heddle_lap_largest, ops);
  kept->heddle_lap_sweeps++;
  return kept->heddle_joined;
}

PUBLIC int heddle_join_consider(heddle_join* join, int member, heddle_int trips, double work) {
  const int saved = errno;
  const bool joins =
      ((join->heddle_state & JOIN_RACES) || enter_race(join, work)) &&
      (has_flag(join->heddle_at, HEDDLE_FORCED) || lap_is_joined(join, member, operations(work))) &&
      trips >= 2;
  if (joins && !join->heddle_team) enlist_team(join);
  errno = saved;
  return joins && join->heddle_team;
}

PUBLIC int heddle_join_post(heddle_join* join, heddle_site* site, const heddle_sweep* asked,
                            heddle_body* body, void* shared, size_t size, heddle_merge* merge) {
  const int saved = errno;
  sweep_team* team = join->heddle_team;
  team_post(team, asked, body, shared, size, merge);
  if (stats_wanted()) {
    stats_count(site, RAN_PARALLEL);
    if (team->posted > 1) stats_count(join->heddle_at, newly_needed(team));
  }
  if (team->known_over == team->posted) team_drain(team);
  errno = saved;
  return 1;
}

PUBLIC void heddle_join_drain(heddle_join* join) {
  const int saved = errno;
  team_drain(join->heddle_team);
  errno = saved;
}

PUBLIC void heddle_join_close(heddle_join* join) {
  const int saved = errno;
  part_with_team(join);
  if (join->heddle_state & JOIN_RACES) {
    heddle_joint* kept = join->heddle_kept;
    read_clock(join);
    if (lap_is_over(kept)) judge_lap(join->heddle_at, kept);
    leave_race(join);
  }
  if (!(join->heddle_state & JOIN_HAD_TEAM)) stats_count(join->heddle_at, RAN_SEQUENTIAL);
  errno = saved;
}
