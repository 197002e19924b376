/** Each system under test behind one small interface. A worker JVM loads only one of them. */
@NullMarked
package dev.millrace.bench.peer;

import org.jspecify.annotations.NullMarked;
