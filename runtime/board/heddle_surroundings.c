/* What a board has in place of environment variables, signals and standard streams. */
#include "../heddle_internal.h"

/* ---- As in heddle_settings.c ---- */

static int thread_limit(void) { return MAX_THREADS; }
static int cpu_count(void) { return MAX_THREADS; }
static bool known_to_be_sequential(void) { return false; }
static bool stats_wanted(void) { return HEDDLE_BOARD_STATS; }

/* ---- Faults ---- */

static void (*fault_delay)(void) SHARED_STATE;

static int port_delay_faults(void (*delay)(void)) {
  fault_delay = delay;
  return true;
}

static void port_release_faults(int caught) {
  if (caught) fault_delay = NULL;
}

PUBLIC void heddle_before_fault(void) {
  if (fault_delay) fault_delay();
}

static int port_write_signals(void) { return 0; }
static void port_adopt_write_signals(int blocked) { (void)blocked; }

/* ---- Streams. Any of them may be a serial line, with somebody at the other end. ---- */

static bool port_input_is_file(void) { return false; }
static bool port_output_is_terminal(void) { return true; }
static void port_unlock_streams(void) {}

static void port_print(const char* format, ...) {
#if HEDDLE_BOARD_STATS
  va_list arguments;
  va_start(arguments, format);
  heddle_board_print(format, arguments);
  va_end(arguments);
#else
  (void)format;
#endif
}
