/* The floating-point part of the port. It uses the registers where it knows them, because <fenv.h> needs -lm
 * and is much slower. */
#include "heddle_port.h"

#if defined(__x86_64__) || defined(__i386__)

/* MXCSR and the x87 status word keep the flags in the same bits, and fetestexcept reads both. */
enum { FP_FLAG_BITS = 0x3f };

struct port_fp_modes {
  uint32_t sse;
  uint16_t x87;
};

static uint32_t read_mxcsr(void) {
  uint32_t value = 0;
  __asm__ volatile("stmxcsr %0" : "+m"(value));
  return value;
}

static void write_mxcsr(uint32_t value) { __asm__ volatile("ldmxcsr %0" : : "m"(value)); }

static uint32_t x87_flags(void) {
  uint16_t status;
  __asm__ volatile("fnstsw %0" : "=a"(status));
  return status & FP_FLAG_BITS;
}

static void port_fp_capture(port_fp_modes* modes) {
  modes->sse = read_mxcsr() & ~(uint32_t)FP_FLAG_BITS;
  __asm__ volatile("fnstcw %0" : "=m"(modes->x87));
}

static void port_fp_adopt(const port_fp_modes* modes) {
  if (x87_flags()) __asm__ volatile("fnclex");
  __asm__ volatile("fldcw %0" : : "m"(modes->x87));
  write_mxcsr(modes->sse);
}

static uint32_t port_fp_flags(void) { return (read_mxcsr() & FP_FLAG_BITS) | x87_flags(); }

static void port_fp_raise(uint32_t flags) {
  const uint32_t now = read_mxcsr();
  if (flags & ~now) write_mxcsr(now | flags);
}

#elif defined(__aarch64__)

struct port_fp_modes {
  uint64_t fpcr;
};

static void write_fpsr(uint64_t value) { __asm__ volatile("msr fpsr, %0" : : "r"(value)); }

static void port_fp_capture(port_fp_modes* modes) { __asm__ volatile("mrs %0, fpcr" : "=r"(modes->fpcr)); }

static void port_fp_adopt(const port_fp_modes* modes) {
  __asm__ volatile("msr fpcr, %0" : : "r"(modes->fpcr));
  write_fpsr(0);
}

static uint32_t port_fp_flags(void) {
  uint64_t value;
  __asm__ volatile("mrs %0, fpsr" : "=r"(value));
  return (uint32_t)value;
}

static void port_fp_raise(uint32_t flags) { write_fpsr(port_fp_flags() | flags); }

#elif defined(__arm__)

enum { FP_FLAG_BITS = 0x0800009f };

struct port_fp_modes {
  uint32_t fpscr;
};

/* Software floating point has neither modes nor flags. */
static uint32_t read_fpscr(void) {
  uint32_t value = 0;
#ifdef __ARM_FP
  __asm__ volatile("vmrs %0, fpscr" : "=r"(value));
#endif
  return value;
}

static void write_fpscr(uint32_t value) {
#ifdef __ARM_FP
  __asm__ volatile("vmsr fpscr, %0" : : "r"(value));
#else
  (void)value;
#endif
}

static void port_fp_capture(port_fp_modes* modes) { modes->fpscr = read_fpscr() & ~(uint32_t)FP_FLAG_BITS; }
static void port_fp_adopt(const port_fp_modes* modes) { write_fpscr(modes->fpscr); }
static uint32_t port_fp_flags(void) { return read_fpscr() & FP_FLAG_BITS; }
static void port_fp_raise(uint32_t flags) { write_fpscr(read_fpscr() | flags); }

#else

#include <fenv.h>

struct port_fp_modes {
  fenv_t environment;
};

static void port_fp_capture(port_fp_modes* modes) { fegetenv(&modes->environment); }

static void port_fp_adopt(const port_fp_modes* modes) {
  fesetenv(&modes->environment);
  feclearexcept(FE_ALL_EXCEPT);
}

static uint32_t port_fp_flags(void) { return (uint32_t)fetestexcept(FE_ALL_EXCEPT); }
static void port_fp_raise(uint32_t flags) { feraiseexcept((int)flags); }

#endif
