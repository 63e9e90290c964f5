// What this process may use of the machine.
#pragma once

#include <stddef.h>

unsigned machine_cores(void);

// The least of physical memory and the limits of the process's control groups.
size_t machine_memory_bytes(void);

// The least of `ulimit -v` and `ulimit -d`, or SIZE_MAX.
size_t machine_address_space_bytes(void);

// The tightest memory limit on the groups that the file `membership` lists, or on their ancestors,
// in the hierarchies under `mount`; SIZE_MAX if there is none.
size_t cgroup_memory_bytes(const char *membership, const char *mount);
