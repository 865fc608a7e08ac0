/* The module that serves the tables in a profile's schema. */
#pragma once

#include "ext/core/connection.h"

int profile_module_register(Connection *connection);
