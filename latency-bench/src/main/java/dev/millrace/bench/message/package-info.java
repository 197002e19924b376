/** What the benchmarks send: each message as a Millrace entry, and at fixed offsets for the peers. */
@NullMarked
package dev.millrace.bench.message;

import org.jspecify.annotations.NullMarked;
