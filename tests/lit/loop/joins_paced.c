// Unless forced, a team is tried on short sweeps, beside the other way to run them, and never on tiny ones.
// RUN: %same %s | FileCheck %s
#include "Inputs/common.h"

static double u[20 * N], f[20 * N];

static double flux(double left, double right) { return left > right ? 0.5 * left : (left + right) / 4; }

int main(void) {
  const int n = hidden(20 * N), few = hidden(50), steps = hidden(2000);
  double rate = 0.1;
  for (int i = 0; i < n; i++) u[i] = i % 17;
  // CHECK-DAG: :[[@LINE+1]] join parallel={{[1-9].*}} neighbours={{[1-9]}}
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n - 1; i++) f[i] = flux(u[i], u[i + 1]);
    for (int i = 1; i < n - 1; i++) u[i] -= rate * (f[i] - f[i - 1]);
    rate *= 0.999;
  }
  // CHECK-DAG: :[[@LINE+1]] join parallel=0 sequential=1
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < few - 1; i++) f[i] = flux(u[i], u[i + 1]);
    for (int i = 1; i < few - 1; i++) u[i] -= rate * (f[i] - f[i - 1]);
    rate *= 0.999;
  }
  show(u, sizeof u);
}
