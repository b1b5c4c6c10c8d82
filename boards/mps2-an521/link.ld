/* Arm's MPS2 board with the AN521 image, in its secure state. A debugger or QEMU loads every section in place,
 * and newlib's _start clears .bss. */
MEMORY {
  code (rx) : ORIGIN = 0x10000000, LENGTH = 4M
  near (rw) : ORIGIN = 0x30000000, LENGTH = 128K
  sram (rw) : ORIGIN = 0x38000000, LENGTH = 4M
  data (rw) : ORIGIN = 0x80000000, LENGTH = 16M
}

ENTRY(_start)
first_stack_top = ORIGIN(data) + LENGTH(data);
heap_top = first_stack_top - 1M;
second_stack_top = ORIGIN(sram) + LENGTH(sram);

SECTIONS {
  .text : {
    LONG(first_stack_top) LONG(_start | 1)
    . = ALIGN(128);
    *(.text*) *(.rodata*) KEEP(*(.init)) KEEP(*(.fini))
  } > code
  .ARM.exidx : { *(.ARM.exidx*) } > code

  /* These come before .bss, which would take them otherwise. The runtime's state stays there, to be cleared. */
  .fifos (NOLOAD) : { *(.bss.heddle_fifos) } > near
  .arena (NOLOAD) : { *(.bss.heddle_arena) } > sram
  ASSERT(. + 1M <= second_stack_top, "the arena leaves no room for the second core's stack")

  .init_array : { __init_array_start = .; KEEP(*(SORT(.init_array.*) .init_array)) __init_array_end = .; } > data
  .fini_array : { __fini_array_start = .; KEEP(*(SORT(.fini_array.*) .fini_array)) __fini_array_end = .; } > data
  .data : { *(.data*) } > data
  .bss : { __bss_start__ = .; *(.bss*) *(COMMON) __bss_end__ = .; } > data
  end = ALIGN(8);
  __end__ = end;
}
