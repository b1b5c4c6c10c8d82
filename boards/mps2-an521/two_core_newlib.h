/* Lets two cores use a newlib that was built for one, as Debian's is. Only board.c includes this.
 *
 * The heap gets a lock. Conversions between numbers and text keep their working memory and their errno in a
 * struct _reent, so each core gets its own, through the linker's --wrap options in the file `wraps`.
 * The errno of a failed stream function, or of sscanf, is still core 0's. */
#ifndef TWO_CORE_NEWLIB_H
#define TWO_CORE_NEWLIB_H

#include "heddle_board.h"

#include <errno.h>
#include <math.h>
#include <reent.h>
#include <stdlib.h>

static struct _reent* own_reent(void) {
  static struct _reent of_second_core = _REENT_INIT(of_second_core);
  return heddle_board_core() ? &of_second_core : _REENT;
}

int* __errno(void) { return heddle_board_errno(); }

/* ---- The heap ---- */

extern char end[], heap_top[];

void __malloc_lock(struct _reent* unused) {
  (void)unused;
  heddle_lock();
}

void __malloc_unlock(struct _reent* unused) {
  (void)unused;
  heddle_unlock();
}

/* newlib's own would take the second core's stack for the end of the heap. */
void* _sbrk(ptrdiff_t bytes) {
  static char* next = end;
  if (bytes > heap_top - next) {
    errno = ENOMEM;
    return (void*)-1; /* NOLINT(performance-no-int-to-ptr) */
  }
  next += bytes;
  return next - bytes;
}

/* ---- Conversions ---- */

char* __real__dtoa_r(struct _reent*, double, int, int, int*, int*, char**);
double __real__strtod_r(struct _reent*, const char*, char**);

char* __wrap__dtoa_r(struct _reent* shared, double value, int mode, int digits, int* point, int* sign,
                     char** last) {
  (void)shared;
  return __real__dtoa_r(own_reent(), value, mode, digits, point, sign, last);
}

double __wrap_strtod(const char* text, char** rest) { return __real__strtod_r(own_reent(), text, rest); }

double __wrap__strtod_r(struct _reent* shared, const char* text, char** rest) {
  (void)shared;
  return __wrap_strtod(text, rest);
}

long double __wrap_strtold(const char* text, char** rest) { return __wrap_strtod(text, rest); }

/* newlib's own rounds twice as well. */
float __wrap_strtof(const char* text, char** rest) {
  const double wide = __wrap_strtod(text, rest);
  if (isinf((float)wide) && !isinf(wide)) errno = ERANGE;
  return (float)wide;
}

#define WRAP_INTEGER(type, name, reentrant)                                                                  \
  type __wrap_##name(const char* text, char** rest, int base) {                                              \
    return reentrant(own_reent(), text, rest, base);                                                         \
  }
WRAP_INTEGER(long, strtol, _strtol_r)
WRAP_INTEGER(unsigned long, strtoul, _strtoul_r)
WRAP_INTEGER(long long, strtoll, _strtoll_r)
WRAP_INTEGER(unsigned long long, strtoull, _strtoull_r)
WRAP_INTEGER(intmax_t, strtoimax, _strtoll_r)
WRAP_INTEGER(uintmax_t, strtoumax, _strtoull_r)

#endif
