// The top call of a recursion shares out its halves, and the calls under it do not ask again.
// RUN: %same %s -- --heddle-force=tasks | FileCheck %s --implicit-check-not=parallel=
// RUN: %same --mode races %s -- --heddle-force=tasks
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *left, *right; long value; };
static long visits;

static long fib(int n) {
  if (n < 2) return n + (long)strlen(__func__);
  // CHECK: recursion.c:[[#@LINE+1]] tasks parallel=1 sequential=0
  long a = fib(n - 1);
  long b = fib(n - 2);
  return a + b;
}
static long counted_fib(int n) {
  if (++visits, n < 2) return n;
  long a = counted_fib(n - 1);
  long b = counted_fib(n - 2);
  return a + b;
}
static struct node* grow(int depth, long value) {
  if (depth == 0) return NULL;
  // CHECK: recursion.c:[[#@LINE+1]] tasks parallel=1 sequential=0
  struct node* left = grow(depth - 1, 2 * value);
  struct node* right = grow(depth - 1, 2 * value + 1);
  struct node* made = malloc(sizeof *made);
  *made = (struct node){left, right, value};
  return made;
}
static long sum(const struct node* tree) {
  long left, right;
  if (!tree) return 0;
  // CHECK: recursion.c:[[#@LINE+1]] tasks parallel=1 sequential=0
  left = sum(tree->left);
  right = sum(tree->right);
  return left - 2 * right + tree->value;
}
// Nothing says that the two sides share no node.
static void bump(struct node* tree) {
  if (!tree) return;
  tree->value++;
  bump(tree->left);
  bump(tree->right);
}

static volatile int shown;
static void show(long value) { printf("%d %ld %ld\n", ++shown, value, visits); }

int main(void) {
  struct node* tree;
  show(fib(20));
  show(counted_fib(20));
  show((tree = grow(10, 1))->value);
  tree->right = tree->left;
  bump(tree);
  show(sum(tree));
  return 0;
}
