/* The monitor as one translation unit. Each part uses only those above it. Its functions keep errno. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "heddle_monitor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "heddle_monitor_files.c"
#include "heddle_monitor_charts.c"
#include "heddle_monitor_picture.c"
#include "heddle_monitor_page.c"
#include "heddle_monitor_vtk.c"
#include "heddle_monitor_orders.c"
/* NOLINTEND(bugprone-suspicious-include) */
/* clang-format on */
