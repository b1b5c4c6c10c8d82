#include <stdio.h>

static void show(const char* name, const void* data, size_t bytes) {
  unsigned long long hash = 0;
  for (size_t i = 0; i < bytes; i++) hash = hash * 1099511628211u + ((const unsigned char*)data)[i];
  printf("%s %llx\n", name, hash);
}
