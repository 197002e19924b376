/** How threads wait for each other, and hand each other work. */
@NullMarked
package dev.millrace.internal.threads;

import org.jspecify.annotations.NullMarked;
