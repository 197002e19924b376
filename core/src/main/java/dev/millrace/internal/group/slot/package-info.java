/** What the words of a pending list mean. It touches no file. */
@NullMarked
package dev.millrace.internal.group.slot;

import org.jspecify.annotations.NullMarked;
