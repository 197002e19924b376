/** Consumers: attached ones, the calls that act as one, and the supervisor that relieves them. */
@NullMarked
package dev.millrace.internal.group.consumer;

import org.jspecify.annotations.NullMarked;
