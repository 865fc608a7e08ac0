/* The inner tables that say where samples ran: on which socket, and in which cgroup namespace. */
#pragma once

#include "vtab/engine/table.h"

extern const Table socket_table, namespace_table;
