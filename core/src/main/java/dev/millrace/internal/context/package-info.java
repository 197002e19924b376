/** One opening of a store, as every part of the engine sees it. */
@NullMarked
package dev.millrace.internal.context;

import org.jspecify.annotations.NullMarked;
