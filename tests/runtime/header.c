/* heddle.h must compile without a warning as C89, under a user's macros, and with pointers to unset memory.
 */
#define site !
#define work !
#define trips !
#define holds !
#define a !
#define unused !
#define aligned !
#define access !
#define none !
#define position !
#define flags !
#include "heddle.h"

int uses_header(int n) {
  static heddle_site here = HEDDLE_SITE("f.c:1", "loop", HEDDLE_DYNAMIC | HEDDLE_GUESSED);
  char x[8], y[8];
  heddle_private copy;
  heddle_rows table;
  heddle_private_range(&copy, x, 0, 8, HEDDLE_SCRATCH, 0);
  heddle_private_allocation(&copy, y + 8, HEDDLE_SCRATCH, 0);
  return heddle_worth(&here, n, n) && heddle_guarded(&here, heddle_apart(x, 0, n, y + 8, -n, 0)) &&
         heddle_rows_at(&table, x, 1, 0, 0, n, 1) && heddle_distinct(x + 8, y) && heddle_mine(x) != y;
}

int uses_pipeline(heddle_step* first, heddle_step* second) {
  static heddle_site here = HEDDLE_SITE("f.c:2", "pipeline", HEDDLE_ALONE);
  heddle_pipeline p;
  heddle_pipeline_begin(&p, 8, HEDDLE_STAGED, 0, 0);
  heddle_pipeline_stage(&p, first, 1);
  heddle_pipeline_stage(&p, second, 0);
  return heddle_pipeline_run(&here, &p, -1, 1, 0, 0, 0);
}
