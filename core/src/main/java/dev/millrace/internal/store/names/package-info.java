/** The directories that go with the names in the catalogue. */
@NullMarked
package dev.millrace.internal.store.names;

import org.jspecify.annotations.NullMarked;
