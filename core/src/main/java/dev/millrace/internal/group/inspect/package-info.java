/** Reports on a group, and passes over its files. Nothing here changes it. */
@NullMarked
package dev.millrace.internal.group.inspect;

import org.jspecify.annotations.NullMarked;
