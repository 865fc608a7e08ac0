-- Conversions between nanoseconds, in which all times are given, and other units.

-- Returns its argument unchanged, because times are already in nanoseconds.
--
-- Example:
--   SELECT time_from_ns(2) AS ns;
CREATE PERFETTO FUNCTION time_from_ns(nanos LONG) RETURNS TIMESTAMP AS SELECT $nanos;

-- Converts microseconds to nanoseconds.
--
-- Example:
--   SELECT time_from_us(2) AS ns;
CREATE PERFETTO FUNCTION time_from_us(micros LONG) RETURNS TIMESTAMP AS SELECT $micros * 1000;

-- Converts milliseconds to nanoseconds.
--
-- Example:
--   SELECT time_from_ms(2) AS ns;
CREATE PERFETTO FUNCTION time_from_ms(millis LONG) RETURNS TIMESTAMP AS SELECT $millis * 1000000;

-- Converts seconds to nanoseconds.
--
-- Example:
--   SELECT time_from_s(2) AS ns;
CREATE PERFETTO FUNCTION time_from_s(seconds LONG) RETURNS TIMESTAMP AS SELECT $seconds * 1000000000;

-- Converts minutes to nanoseconds.
--
-- Example:
--   SELECT time_from_min(2) AS ns;
CREATE PERFETTO FUNCTION time_from_min(minutes LONG) RETURNS TIMESTAMP AS SELECT $minutes * 60000000000;

-- Converts hours to nanoseconds.
--
-- Example:
--   SELECT time_from_hours(2) AS ns;
CREATE PERFETTO FUNCTION time_from_hours(hours LONG) RETURNS TIMESTAMP AS SELECT $hours * 3600000000000;

-- Converts days to nanoseconds.
--
-- Example:
--   SELECT time_from_days(2) AS ns;
CREATE PERFETTO FUNCTION time_from_days(days LONG) RETURNS TIMESTAMP AS SELECT $days * 86400000000000;

-- Returns its argument unchanged, because times are already in nanoseconds.
--
-- Example:
--   SELECT time_to_ns(2) AS nanoseconds;
CREATE PERFETTO FUNCTION time_to_ns(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos;

-- Converts nanoseconds to whole microseconds, rounding towards zero.
--
-- Example:
--   SELECT time_to_us(2500) AS microseconds;
CREATE PERFETTO FUNCTION time_to_us(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos / 1000;

-- Converts nanoseconds to whole milliseconds, rounding towards zero.
--
-- Example:
--   SELECT time_to_ms(2500000) AS milliseconds;
CREATE PERFETTO FUNCTION time_to_ms(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos / 1000000;

-- Converts nanoseconds to whole seconds, rounding towards zero.
--
-- Example:
--   SELECT time_to_s(2500000000) AS seconds;
CREATE PERFETTO FUNCTION time_to_s(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos / 1000000000;

-- Converts nanoseconds to whole minutes, rounding towards zero.
--
-- Example:
--   SELECT time_to_min(150000000000) AS minutes;
CREATE PERFETTO FUNCTION time_to_min(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos / 60000000000;

-- Converts nanoseconds to whole hours, rounding towards zero.
--
-- Example:
--   SELECT time_to_hours(9000000000000) AS hours;
CREATE PERFETTO FUNCTION time_to_hours(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos / 3600000000000;

-- Converts nanoseconds to whole days, rounding towards zero.
--
-- Example:
--   SELECT time_to_days(216000000000000) AS days;
CREATE PERFETTO FUNCTION time_to_days(nanos TIMESTAMP) RETURNS LONG AS SELECT $nanos / 86400000000000;
