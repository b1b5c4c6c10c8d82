// The commands, one to a file. Each returns its exit status, or throws what statusOf() catches.
#pragma once

#include "cli/request.h"

namespace heddle::cli {

int calibrate(const Request& request);
int cc(const Request& request);
int encapsulate(const Request& request);
int explain(const Request& request);
int explore(const Request& request);
int parallelize(const Request& request);
int partitionGraph(const Request& request);
int profile(const Request& request);
int simulate(const Request& request);
int verify(const Request& request);

} // namespace heddle::cli
